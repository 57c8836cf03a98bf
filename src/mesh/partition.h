// Cuts a mesh's elements into small pieces that are compact in space.
#pragma once

#include "mesh/mesh.h"
#include "os/pool.h"

#include <stdbool.h>
#include <tumble/model.h>

enum { PARTITION_CLASS_COUNT = 4 };

typedef struct partition {
    uint32_t *order;      // The elements' numbers, piece after piece.
    uint32_t *piece_ends; // Where in `order` each piece ends.
    size_t piece_count;
    tumble_bounds bounds; // Of all the elements' corners.
} partition;

// A piece has at most `piece_size` elements, whose materials are all of one class. Elements at
// the same place keep their order. False is out of memory.
bool partition_elements(partition *result, const mesh *mesh, element_kind kind,
                        const uint8_t *material_classes, uint32_t piece_size, pool *pool);

void partition_free(partition *partition);
