#include "load/bake.h"

#include "base/sort.h"
#include "load/rigging.h"
#include "math/quaternion.h"

#include <assert.h>

// Keys that are no further apart than this many seconds were sampled by the exporter, one for each
// frame. Slerp between those is safer than their Euler angles, which may flip from frame to frame.
#define FRAME_SECONDS (1 / 23.0)

// The shortest piece, in seconds, that is cut in two.
#define LEAST_SECONDS (1 / 100.0)

// How far a track may stray: as a share of the movement between two keys, or of a unit quaternion.
#define TOLERANCE 5e-4

enum { MAX_HALVINGS = 10, FREE_SAMPLES = 1 << 22, SAMPLES_PER_BYTE = 64 };

typedef struct sample {
    double seconds, values[BAKE_MAX_WIDTH];
} sample;

typedef struct baking {
    baker *baker;
    bake_sampler *sampler;
    const void *context;
    uint32_t width;
    bool is_rotation;
    uint64_t sample_limit;
} baking;

// Values that a float cannot hold become 0.
static sample take_sample(const baking *baking, double seconds)
{
    sample taken = {.seconds = seconds};
    baking->baker->sample_count++;
    baking->sampler(baking->context, seconds, taken.values);
    for (uint32_t i = 0; i < baking->width; i++)
        taken.values[i] = fabs(taken.values[i]) < 1e30 ? taken.values[i] : 0;
    return taken;
}

// The largest difference in any value. A quaternion and its negative are the same rotation.
static double distance(const baking *baking, const double *a, const double *b)
{
    double apart = 0, opposed = 0;
    for (uint32_t i = 0; i < baking->width; i++) {
        apart = MAX(apart, fabs(a[i] - b[i]));
        opposed = MAX(opposed, fabs(a[i] + b[i]));
    }
    return baking->is_rotation ? MIN(apart, opposed) : apart;
}

// How far the function is from the track's interpolation, at a fraction of the way between keys.
static double error_at(const baking *baking, const sample *from, const sample *to, double fraction)
{
    double blend[BAKE_MAX_WIDTH];
    if (baking->is_rotation)
        quaternion_store(blend, quaternion_slerp(quaternion_from(from->values),
                                                 quaternion_from(to->values), fraction));
    else
        for (uint32_t i = 0; i < baking->width; i++)
            blend[i] = from->values[i] + fraction * (to->values[i] - from->values[i]);
    const double seconds = from->seconds + fraction * (to->seconds - from->seconds);
    return distance(baking, blend, take_sample(baking, seconds).values);
}

static void add_key(const baking *baking, const sample *key)
{
    baker *baker = baking->baker;
    ARENA_ADD(baker->reader->arena, baker->times, (float)key->seconds);
    for (uint32_t i = 0; i < baking->width; i++)
        ARENA_ADD(baker->reader->arena, baker->outputs, (float)key->values[i]);
}

// Adds the keys that are needed between two samples. `movement` is the most that the function is
// known to move between the two key times around them. The two probes are off centre and unevenly
// spaced, so that neither an S-curve nor whole turns can pass for a straight line.
// NOLINTNEXTLINE(misc-no-recursion): MAX_HALVINGS bounds the depth.
static void refine(const baking *baking, const sample *from, const sample *to, double movement,
                   uint32_t depth)
{
    if (depth == MAX_HALVINGS || to->seconds - from->seconds < LEAST_SECONDS ||
        baking->baker->sample_count > baking->sample_limit / 2)
        return;
    const double error = fmax(error_at(baking, from, to, 0.293), error_at(baking, from, to, 0.737));
    movement = baking->is_rotation ? 1 : fmax(movement, error);
    if (error <= TOLERANCE * movement + 1e-9)
        return;
    const sample middle = take_sample(baking, (from->seconds + to->seconds) / 2);
    refine(baking, from, &middle, movement, depth + 1);
    add_key(baking, &middle);
    refine(baking, &middle, to, movement, depth + 1);
}

// A jump becomes two keys at one time. A curve may jump just before a key or just after it.
static void add_span(const baking *baking, const sample *from, const sample *to)
{
    const double span = to->seconds - from->seconds, instant = span * 1e-6;
    sample start = *from, end = *to;
    bool jumps_last = false;
    if (baking->baker->has_steps) {
        start = take_sample(baking, from->seconds + instant);
        end = take_sample(baking, to->seconds - instant);
        start.seconds = from->seconds;
        end.seconds = to->seconds;
        const double noise = 1e-3 * distance(baking, start.values, end.values);
        if (distance(baking, start.values, from->values) > noise)
            add_key(baking, &start);
        jumps_last = distance(baking, end.values, to->values) > noise;
    }
    if (span > FRAME_SECONDS)
        refine(baking, &start, &end, distance(baking, start.values, end.values), 0);
    if (jumps_last)
        add_key(baking, &end);
    add_key(baking, to);
}

static void add_keys(const baking *baking)
{
    const double *times = baking->baker->key_times.items;
    sample from = take_sample(baking, times[0]);
    add_key(baking, &from);
    for (size_t i = 1; i < baking->baker->key_times.count; i++) {
        if (times[i] == from.seconds)
            continue;
        const sample to = take_sample(baking, times[i]);
        add_span(baking, &from, &to);
        from = to;
    }
}

// Whether every key is within a float's rounding of `values`.
static bool stays_at(const baking *baking, const double *values)
{
    const double zeros[BAKE_MAX_WIDTH] = {0}, noise = 3e-7 * distance(baking, values, zeros);
    const float *outputs = baking->baker->outputs.items;
    for (size_t i = 0; i < baking->baker->times.count; i++) {
        double key[BAKE_MAX_WIDTH];
        for (uint32_t k = 0; k < baking->width; k++)
            key[k] = outputs[i * baking->width + k];
        if (!(distance(baking, key, values) <= noise))
            return false;
    }
    return true;
}

static bool copy_keys(reader *reader, const float *keys, size_t count, uint32_t *first)
{
    float *copy = reader_add_keys(reader, count, first);
    return copy && memcpy(copy, keys, count * sizeof *keys);
}

bool bake_track(baker *baker, track track, bake_sampler *sampler, const void *context)
{
    assert(track.width <= BAKE_MAX_WIDTH && baker->key_times.count > 0);
    reader *reader = baker->reader;
    const baking baking = {
        .baker = baker,
        .sampler = sampler,
        .context = context,
        .width = track.width,
        .is_rotation = track.node != NO_NODE && track.offset == TRS_ROTATION,
        .sample_limit = FREE_SAMPLES + SAMPLES_PER_BYTE * reader->source.size,
    };
    baker->sample_count += baker->key_times.count;
    if (baker->sample_count > baking.sample_limit)
        return reader_fail(reader, TUMBLE_ERROR_LIMIT,
                           "its clips need more than %d keys for each byte of the file",
                           SAMPLES_PER_BYTE);
    // The times are nearly always those of one curve, and so in order already.
    for (size_t i = 1; i < baker->key_times.count; i++)
        if (baker->key_times.items[i] < baker->key_times.items[i - 1])
            sort_doubles(baker->key_times.items, baker->key_times.count);
    baker->times.count = baker->outputs.count = 0;
    add_keys(&baking);
    if (reader->arena->has_failed)
        return false;
    baker->key_times.count = 0;
    baker->has_steps = false;
    if (stays_at(&baking, reader->scene->rig.values.items + track.first_value + track.offset))
        return true;
    track.interpolation = INTERPOLATION_LINEAR;
    track.key_count = (uint32_t)baker->times.count;
    return copy_keys(reader, baker->times.items, baker->times.count, &track.first_time) &&
           copy_keys(reader, baker->outputs.items, baker->outputs.count, &track.first_output) &&
           reader_add_track(reader, track);
}
