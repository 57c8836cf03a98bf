// Turns any function of time into a track of linear keys. It is for the formats whose curves the
// rig cannot hold as they are: Euler angles, Bezier handles, pivots, or a curve for each axis.
#pragma once

#include "load/reader.h"

enum { BAKE_MAX_WIDTH = 4 };

// Writes the track's `width` values at a time in seconds. A rotation is a unit quaternion.
typedef void bake_sampler(const void *context, double seconds, double values[BAKE_MAX_WIDTH]);

// One for a whole file. Set `reader`, and zero the rest.
typedef struct baker {
    reader *reader;
    // For the next track: the times, in any order, where the function may jump or turn a corner.
    ARENA_LIST(double) key_times;
    bool has_steps; // The next track's function may jump at those times.

    ARENA_LIST(float) times, outputs;
    uint64_t sample_count;
} baker;

// Adds a track to the latest clip, unless the function never leaves the rig's values at rest. The
// caller gives the track's node, first value, offset and width, and at least one key time, which
// this uses up. More keys are put wherever the function bends between the key times. Fails for want
// of memory, or when the file asks for more samples than its size can explain.
bool bake_track(baker *baker, track track, bake_sampler *sampler, const void *context);
