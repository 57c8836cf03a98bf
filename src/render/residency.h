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

// Chooses the levels from a drawn frame's counts. Returns false when out of memory.
bool residency_choose(residency *residency, const material_table *table, size_t frame_pixels);

// Whether some chosen level is yet to be decoded.
bool residency_has_missed(const residency *residency);

// Whether some pixels of the frame were drawn from a finer level than the chosen one.
bool residency_has_overshot(const residency *residency);

// Decodes what the frame missed, on the caller's pool. Returns false when out of memory.
bool residency_decode_now(residency *residency, pool *pool);

// Hands what the frame missed to the background thread, in place of what earlier frames did, and
// forgets the chosen levels. Returns false if the frame missed nothing, or that thread cannot
// start.
bool residency_decode_later(residency *residency);

tumble_texture_state residency_state(residency *residency);
