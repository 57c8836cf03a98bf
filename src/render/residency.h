// Decides which mip levels of which textures to decode, from what a frame went without, and decodes
// them: before the frame is drawn again, or on a background thread while frames go on.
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

// Call this before a frame looks at its textures.
void residency_begin_frame(residency *residency);

// Call this once it is drawn. It reorders the table's demands. Returns false when out of memory.
bool residency_note_demands(residency *residency, material_table *table, size_t frame_pixels);

// Decodes what the frame missed, on the caller's pool, and sets whether to draw the frame again.
// Returns false when out of memory.
bool residency_decode_now(residency *residency, pool *pool, bool *must_redraw);

// Hands what the frame missed to the background thread, in place of what earlier frames did.
// Returns false if that thread cannot start.
bool residency_decode_later(residency *residency);

tumble_texture_state residency_state(residency *residency);
