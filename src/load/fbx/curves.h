// An FBX's clips as the file has them: a curve for each axis of each animated property, in layers.
#pragma once

#include "load/bake.h"
#include "load/fbx/document.h"

// How a curve goes on from a key to the next.
typedef enum fbx_key_mode { KEY_HOLD, KEY_HOLD_NEXT, KEY_LINEAR, KEY_CUBIC } fbx_key_mode;

// Each pair is for the side before the key, and then the side after it.
typedef struct fbx_key {
    double seconds;
    float value;
    float slopes[2];  // For each second.
    float weights[2]; // How far each Bezier handle reaches toward the neighbour, from 0 to 1.
    fbx_key_mode mode;
} fbx_key;

// How a curve goes on past its first or its last key.
typedef struct fbx_extrapolation {
    char mode;           // The file's letter: see extrapolate().
    double repeat_limit; // May be infinite.
} fbx_extrapolation;

typedef struct fbx_curve {
    uint32_t first_key, key_count; // With no keys, the curve is `constant`.
    double constant;               // NaN stands for the value beneath this layer.
    fbx_extrapolation before, after;
    bool has_steps;
} fbx_curve;

typedef struct fbx_layer {
    fbx_curve weight; // In percent.
    bool is_additive; // Otherwise it replaces the layers beneath, as far as its weight goes.
    bool composes_rotation, multiplies_scale; // Otherwise each axis is blended by itself.
} fbx_layer;

// The curves that drive one property of one object, in one layer of one clip.
typedef struct fbx_channel {
    const fbx_object *target;
    fbx_string property;
    fbx_layer layer;
    fbx_curve curves[3];
    uint32_t above; // The channel of the same property in the next layer, or NO_VALUE.
    bool is_lowest;
} fbx_channel;

typedef struct fbx_clip {
    fbx_string name;
    double start, stop; // In seconds.
    uint32_t first_channel, channel_count;
    bool has_keys; // Exporters write a clip even where nothing is animated.
} fbx_clip;

typedef struct fbx_animation {
    const fbx_document *document;
    double ticks_per_second;
    ARENA_LIST(fbx_key) keys;
    ARENA_LIST(fbx_channel) channels;
    ARENA_LIST(fbx_clip) clips;
    key_table lowest_channels;
} fbx_animation;

bool fbx_animation_read(fbx_animation *animation, const fbx_document *document);

// Returns the property's channel in the clip's lowest layer that has one, or NULL.
const fbx_channel *fbx_find_channel(const fbx_animation *animation, const fbx_clip *clip,
                                    const fbx_object *target, fbx_string property);

static inline const fbx_channel *fbx_channel_above(const fbx_animation *animation,
                                                   const fbx_channel *channel)
{
    return channel->above == NO_VALUE ? NULL : &animation->channels.items[channel->above];
}

// From 0 to 1, at a time of the file's.
double fbx_layer_weight(const fbx_animation *animation, const fbx_layer *layer, double seconds);

// One layer's three values at a time of the file's. An axis with no curve has that of `beneath`.
vector fbx_channel_at(const fbx_animation *animation, const fbx_channel *channel, double seconds,
                      vector beneath);

// Blends the layers from `channel` upward over the value at rest. `channel` may be NULL.
vector fbx_blend_at(const fbx_animation *animation, const fbx_channel *channel, double seconds,
                    vector rest, bool is_scale);

// Gives the baker the key times of the layers from `channel` upward, counted from the clip's start.
// `channel` may be NULL.
void fbx_add_key_times(const fbx_animation *animation, const fbx_clip *clip,
                       const fbx_channel *channel, baker *baker);

// As bake_track(), with the clip's two ends among the key times.
bool fbx_bake(const fbx_clip *clip, track track, bake_sampler *sampler, const void *context,
              baker *baker);
