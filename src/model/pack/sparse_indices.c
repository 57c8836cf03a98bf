#include "model/pack/sparse_indices.h"

#include "os/memory.h"

#include <string.h>

bool sparse_indices_take(sparse_indices *sparse, uint32_t **indices, const uint32_t *positions,
                         size_t count)
{
    *sparse = (sparse_indices){.kept = *indices};
    *indices = NULL;
    if (!sparse->kept)
        return true;
    sparse->blocks = memory_allocate(count / SPARSE_BLOCK + 1, sizeof *sparse->blocks);
    if (!sparse->blocks)
        return false;
    size_t kept_count = 0;
    for (size_t first = 0; first < count; first += SPARSE_BLOCK) {
        const size_t length = count - first < SPARSE_BLOCK ? count - first : SPARSE_BLOCK;
        const bool differs =
            memcmp(sparse->kept + first, positions + first, length * sizeof *positions) != 0;
        sparse->blocks[first / SPARSE_BLOCK] =
            differs ? (uint32_t)(kept_count / SPARSE_BLOCK + 1) : 0;
        if (differs && kept_count < first)
            memcpy(sparse->kept + kept_count, sparse->kept + first, length * sizeof *positions);
        kept_count += differs ? length : 0;
    }
    sparse->kept = memory_trim(sparse->kept, kept_count ? kept_count : 1, sizeof *sparse->kept);
    return true;
}

void sparse_indices_free(sparse_indices *sparse)
{
    free(sparse->blocks);
    free(sparse->kept);
    *sparse = (sparse_indices){0};
}
