// How far points and faces are from a surface. The surface is a tree of triangles, among which a
// line or a point is a triangle with repeated corners.
#pragma once

#include "mesh/box_tree.h"

enum { PACKET_SIZE = 16 };

// Points that are searched for together, which is quickest when they are near each other.
typedef struct packet {
    uint32_t count;
    vector points[PACKET_SIZE];
    // A point's search stops once the surface is found to be this near. 0 finds the nearest.
    double enough[PACKET_SIZE];
    // A triangle to try first. Each search leaves a good guess for the next, and 0 will do at
    // first.
    uint32_t guess;

    // The results. A distance is positive in front of the nearest triangle, and negative behind it.
    // One that is within `enough` may be too long, and has no sign.
    double distances[PACKET_SIZE];
    uint32_t triangles[PACKET_SIZE];
} packet;

void packet_measure(packet *packet, const box_tree *surface);

// Sets distances[i] for each i in `positions`, which lists some of the mesh's positions with
// neighbours together. The threads do not change the result.
void distances_measure(double *distances, const mesh *mesh, const uint32_t *positions,
                       uint32_t count, const box_tree *surface, pool *pool);

// Raises `*farthest` to the distance of the point on `faces` that is farthest from `surface`, and
// gives it that point's sign. No corner is missed. Inside a face, a peak that is narrower than a
// thousandth of the faces' diagonal may be. The threads do not change the result. Returns false
// when out of memory.
bool distances_find_farthest(double *farthest, const box_tree *faces, const box_tree *surface,
                             pool *pool);
