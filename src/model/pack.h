// Turns one piece of a mesh into a cluster. It takes two steps, because where a cluster's vertices
// go is known only when all the clusters before it have counted theirs.
#pragma once

#include "model/model.h"

// The mesh's elements that make one cluster.
typedef struct piece {
    const mesh *mesh;
    const uint32_t *elements;
    uint32_t first_surface; // The surface of the first run of elements of this kind.
} piece;

// Writes the cluster's elements and surfaces, and counts its vertices.
void pack_elements(tumble_model *model, cluster *cluster, const piece *piece);

// Writes its vertices and its bounds.
void pack_vertices(tumble_model *model, const cluster *cluster, const piece *piece);
