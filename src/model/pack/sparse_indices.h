// The indices of a mesh's normals or texture coordinates, one for each corner. In a scan nearly all
// are the same as the position's, so only the blocks of corners where some differ are kept.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPARSE_BLOCK = 32 };

typedef struct sparse_indices {
    uint32_t *blocks; // For each block, 0 or one more than its place among those that are kept.
    uint32_t *kept;
} sparse_indices;

// Takes `*indices`, which may be NULL, and then `blocks` is too. False is out of memory.
bool sparse_indices_take(sparse_indices *sparse, uint32_t **indices, const uint32_t *positions,
                         size_t count);

static inline uint32_t sparse_indices_get(const sparse_indices *sparse, size_t corner,
                                          uint32_t position)
{
    const size_t block = sparse->blocks[corner / SPARSE_BLOCK];
    return block ? sparse->kept[(block - 1) * SPARSE_BLOCK + corner % SPARSE_BLOCK] : position;
}

// Leaves it empty.
void sparse_indices_free(sparse_indices *sparse);
