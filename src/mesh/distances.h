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
    // It is 0 for a point that was found to be within `enough`, whose triangle is then unknown.
    double distances[PACKET_SIZE];
    uint32_t triangles[PACKET_SIZE];
} packet;

void packet_measure(packet *packet, const box_tree *surface);

// Whether one of the surface's triangles has all of `face` within `distance`. `*guess` is as in a
// packet.
bool face_is_near(const triangle_frame *face, const box_tree *surface, double distance,
                  uint32_t *guess);

// What is measured to a surface.
typedef struct surface_sample {
    box_tree faces;
    uint32_t *vertices, vertex_count; // The positions of the faces' corners, neighbours together.
    double *distances;                // For each of the mesh's positions, or NULL.
} surface_sample;

// Sets the distance of each of the sample's vertices. The threads do not change the result.
void distances_measure(const surface_sample *sample, const box_tree *surface, pool *pool);

// Finds the signed distance of the point on the sample's faces that is farthest from the surface.
// No vertex is missed. Inside a face, a peak within 0.2% of the diagonal from a point that was
// tried may be. The sample's distances are used if it has any. The threads do not change the
// result. Returns false when out of memory.
bool distances_find_farthest(double *farthest, const surface_sample *sample,
                             const box_tree *surface, pool *pool);
