// A frame's shadows: the sky's on the ground, and in a still the key light's and the lamps'.
#pragma once

#include "render/lighting/ground.h"
#include "render/lighting/lamps.h"
#include "render/pipeline.h"

// A still's first step has to give smooth shadows by itself. The later steps shade only edges, and
// share the work.
enum { MOST_SEARCH_TAPS = 48, MOST_FILTER_TAPS = 48, MOST_NARROW_TAPS = 8 };

// A point of the unit disc.
typedef struct shadow_tap {
    float x, y, radius;
} shadow_tap;

// The model's depth as the key light sees it, from Williams, "Casting Curved Shadows on Curved
// Surfaces" (1978).
typedef struct shadow_map {
    float *distances; // As tumble_image's `depth`.
    size_t capacity;
    int32_t size;
    float texels_per_unit;
    // These take a point, in the camera's axes and measured from the eye, to its column and row in
    // the map and its distance from the light, all in texels.
    float rows[3][4];
    float spread; // A penumbra's radius for each texel between the blocker and the surface.
    float widest; // The greatest radius of a penumbra, in texels.
    shadow_tap search_taps[MOST_SEARCH_TAPS], filter_taps[MOST_FILTER_TAPS];
    shadow_tap narrow_taps[MOST_NARROW_TAPS];
    uint32_t search_count, filter_count, narrow_count;
} shadow_map;

// Zeroed shadows have no memory yet.
typedef struct shadows {
    shadow_map map;
    ground *ground;
    bool has_map, has_ground;
} shadows;

// Finds whether the frame is a still from indoors, and where its sun is, in passes of their own.
// Returns false when a pass fails.
bool shadows_find_room(room *room, pipeline *pipeline, const frame *frame);

// Draws the shadows that the frame's look asks for, in passes of their own. Returns false as a
// pass does.
bool shadows_draw(shadows *shadows, pipeline *pipeline, const frame *frame);

// The same for the lamps that matter most, in a still.
bool shadows_draw_for_lamps(lamps *lamps, pipeline *pipeline, const frame *frame);

// Lends the shadows to the lighting of one step, with that step's taps.
void shadows_apply(shadows *shadows, lighting *lighting, uint32_t step, uint32_t step_count);
