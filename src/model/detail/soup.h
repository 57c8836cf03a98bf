// The triangles of some patches, taken out of their clusters and joined up again.
#pragma once

#include "base/list.h"
#include "model/detail/cells.h"
#include "model/detail/patch.h"

// A place where there are vertices.
typedef struct site {
    float position[3];
    float normal[3]; // The sum of its triangles' normals, each as long as twice its area.
    float area;      // The sum of those lengths.
    uint32_t first_wedge, group;
    // Each edge that leaves it adds a hash of the other end, and each that arrives takes one away.
    // So this is 0 when its triangles close around it.
    uint64_t rim;
} site;

// A vertex with its normal and attributes. A site has several along a crease or a seam.
typedef struct wedge {
    uint32_t normal;
    vertex_attributes attributes;
    float second_texcoord[2];
    uint32_t site, next_at_site;
    uint32_t parent; // In a union-find forest of those that merge.
    uint32_t output; // Its number in the coarser mesh.
} wedge;

typedef struct face {
    uint32_t wedges[3];
    uint32_t material, part;
    bool has_texcoords;
} face;

// Zero is empty.
typedef struct soup {
    LIST_OF(site) sites;
    LIST_OF(wedge) wedges;
    LIST_OF(face) faces;
    slots slots;    // Spare, once the soup is gathered.
    double spacing; // The usual distance between neighbouring sites.
} soup;

// Replaces what the soup held. False is out of memory.
bool soup_gather(soup *soup, const patch *patches, uint32_t count);
void soup_free(soup *soup);
