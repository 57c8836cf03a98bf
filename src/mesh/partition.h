// Cuts a mesh's elements into small pieces that are compact in space.
#pragma once

#include "base/list.h"
#include "mesh/mesh.h"
#include "os/pool.h"

// A run of `order`, which is one piece or is cut in two.
typedef struct partition_node {
    uint32_t begin, end, piece_count;
} partition_node;

typedef struct partition {
    uint32_t *order;               // The elements' numbers, piece after piece.
    LIST_OF(partition_node) nodes; // The tree of cuts, in depth-first order.
    uint32_t piece_count;
} partition;

// A piece has at most `piece_size` elements, whose runs are all of one class. Elements at
// the same place keep their order. False is out of memory.
bool partition_elements(partition *result, const mesh *mesh, element_kind kind,
                        const uint32_t *run_classes, uint32_t piece_size, pool *pool);

// The same for points that are four floats each, of which the last is not read.
bool partition_points(partition *result, const float *points, uint32_t count, uint32_t piece_size,
                      pool *pool);

void partition_free(partition *partition);
