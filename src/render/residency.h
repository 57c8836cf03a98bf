// Decides which mip levels of the lazy textures a frame uses, and decodes them: before the frame is
// drawn again, or on a background thread while frames go on. The choice depends on the frame alone,
// so a texture that earlier frames had decoded more finely is held back to the chosen level.
#pragma once

#include "os/pool.h"
#include "render/materials.h"

#include <tumble/render.h>

typedef struct residency residency;

// The background thread, and a pool of `worker_count` for it, start when they are first needed.
// Returns NULL when out of memory.
residency *residency_create(uint32_t worker_count);

// Waits for what is being decoded, and drops what has not begun. NULL is allowed.
void residency_destroy(residency *residency);

// Forgets the levels that were chosen, so that the next frame samples all that is decoded. Only
// a frame that `has_colors` counts as having shown the textures that arrived in the background.
void residency_begin_frame(residency *residency, bool has_colors);

// Holds a freshly filled table's samplers to the chosen levels, and starts their counts.
void residency_prepare(const residency *residency, material_table *table);

// What a drawn frame still needs.
typedef enum residency_verdict {
    RESIDENCY_SETTLED,
    RESIDENCY_OVERSHOT, // Some pixels were drawn from a finer level than the chosen one.
    RESIDENCY_DECODED,  // The frame missed some levels, which are now there.
    RESIDENCY_OUT_OF_MEMORY,
} residency_verdict;

// Chooses the levels from a drawn frame's counts, and decodes the missing ones on the caller's
// pool. With `streams` they go to the background thread if it can start, and the frame is settled.
residency_verdict residency_settle(residency *residency, const material_table *table,
                                   size_t frame_pixels, bool streams, pool *pool);

tumble_texture_state residency_state(residency *residency);
