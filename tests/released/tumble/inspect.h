// Questions about a model's shape.
#ifndef TUMBLE_INSPECT_H
#define TUMBLE_INSPECT_H

#include "model.h"

typedef struct tumble_check_options {
    uint32_t threads; // 0 is all cores. The report does not depend on it.
    uint64_t reserved[4];
} tumble_check_options;

// Corners with equal positions count as one vertex. Counts are over triangles, and degenerate ones
// are left out of all but their own.
typedef struct tumble_check_report {
    size_t boundary_edges;     // Edges with one face.
    size_t holes;              // Connected sets of those.
    size_t non_manifold_edges; // Edges with three faces or more.
    size_t flipped_edges;      // Edges whose two faces run along them the same way.
    size_t degenerate_faces;   // With two corners at one vertex, or no area.
    size_t duplicate_faces;    // Each repeat of the same three vertices.
    size_t components;         // Pieces joined by shared vertices.
    double area;
    bool watertight; // It has no boundary, non-manifold or flipped edges.
    bool inside_out; // It is watertight, and its faces point inward.
    double volume;   // Never negative; 0 unless watertight.
    uint64_t reserved[8];
} tumble_check_report;

// Judges the positions as they were read, in double precision. `options` may be NULL. Fails only
// when memory runs out.
TUMBLE_API tumble_status tumble_model_check(const tumble_model *model,
                                            const tumble_check_options *options,
                                            tumble_check_report *report);

#endif
