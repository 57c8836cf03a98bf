#include "mesh/splats.h"

#include "math/bounds.h"
#include "math/quaternion.h"
#include "os/memory.h"

#include <assert.h>
#include <string.h>

// In standard deviations: where the alpha of an opaque splat falls below the least.
static const double REACH = 3.33;

// Keeps squares within a float.
static const float LARGEST_NUMBER = 1e15f;

bool splats_allocate(splat_table *table, size_t count, uint32_t degree)
{
    assert(degree <= SPLAT_MAX_DEGREE);
    const size_t group_count = (count + SPLAT_GROUP_SIZE - 1) / SPLAT_GROUP_SIZE;
    // An odd number of cache lines keeps the columns in different sets of the cache.
    table->stride = group_count * SPLAT_GROUP_SIZE + CACHE_LINE / sizeof(uint32_t);
    table->degree = degree;
    table->words = memory_zeroed(table->stride + SPLAT_WORDS_AHEAD,
                                 splat_column_count(degree) * sizeof(uint32_t));
    table->spheres = memory_allocate(group_count, sizeof *table->spheres);
    return table->words && table->spheres;
}

// Rounds to 16 signed bits. Adding first makes the number positive, so that truncation rounds.
static uint32_t to_fixed(float value)
{
    return ((uint32_t)(CLAMP(value, -INT16_MAX, INT16_MAX) + 32768.5f) ^ 0x8000) & 0xffff;
}

static uint32_t pack_pair(float low, float high, float unit)
{
    return to_fixed(low * unit) | to_fixed(high * unit) << 16;
}

static void store_harmonics(const splat_table *table, size_t index, const float *values,
                            float largest)
{
    const float step = MAX(largest, 1e-6f) / INT8_MAX, per_step = 1 / step;
    memcpy(splat_word(table, SPLAT_HARMONIC_STEP, index), &step, sizeof step);
    const uint32_t count = 3 * (harmonic_count(table->degree) - 1);
    for (uint32_t first = 0; first < count; first += 4) {
        uint32_t word = 0;
        for (uint32_t i = first; i < MIN(first + 4, count); i++)
            word |= ((uint32_t)(values[i] * per_step + 128.5f) ^ 0x80) << i % 4 * 8;
        *splat_word(table, SPLAT_HARMONICS + first / 4, index) = word;
    }
}

bool splats_store(const splat_table *table, size_t index, const gaussian *splat)
{
    float values[3 * SPLAT_MAX_HARMONICS], sum = 0, largest = 0, color[3];
    memcpy(values, splat->harmonics, sizeof values);
    for (uint32_t i = 3; i < 3 * harmonic_count(table->degree); i++) {
        sum += fabsf(values[i]);
        largest = MAX(largest, fabsf(values[i]));
    }
    for (int i = 0; i < 3; i++) {
        sum += fabsf(splat->position[i]) + fabsf(splat->scale[i]) + fabsf(values[i]);
        color[i] = 0.5f + CONSTANT_HARMONIC * values[i];
    }
    const float *q = splat->rotation;
    const float length = sqrtf(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    if (!(sum < LARGEST_NUMBER && length > 0 && length < INFINITY) || isnan(splat->opacity))
        return false;
    *splat_word(table, SPLAT_ROTATION_WX, index) = pack_pair(q[0], q[1], INT16_MAX / length);
    *splat_word(table, SPLAT_ROTATION_YZ, index) = pack_pair(q[2], q[3], INT16_MAX / length);
    for (uint32_t i = 0; i < 3; i++)
        memcpy(splat_word(table, SPLAT_SCALE + i, index), &splat->scale[i], sizeof(float));
    *splat_word(table, SPLAT_RED_GREEN, index) = pack_pair(color[0], color[1], SPLAT_UNIT);
    *splat_word(table, SPLAT_BLUE_LOG_OPACITY, index) =
        pack_pair(color[2], log2f(CLAMP(splat->opacity, 1e-3f, 1)), SPLAT_UNIT);
    if (table->degree > 0)
        store_harmonics(table, index, values + 3, largest);
    return true;
}

static double scale_of(const splat_table *table, size_t index, uint32_t axis)
{
    float scale;
    memcpy(&scale, splat_word(table, SPLAT_SCALE + axis, index), sizeof scale);
    return fabsf(scale);
}

double splats_shape(const splat_table *table, size_t index, vector axes[3], double scales[3])
{
    const uint32_t wx = *splat_word(table, SPLAT_ROTATION_WX, index),
                   yz = *splat_word(table, SPLAT_ROTATION_YZ, index);
    const vector xyz = {(int16_t)(wx >> 16), (int16_t)yz, (int16_t)(yz >> 16)};
    const quaternion turn = {vector_scale(xyz, 1.0 / INT16_MAX), (int16_t)wx / (double)INT16_MAX};
    for (uint32_t i = 0; i < 3; i++) {
        axes[i] = quaternion_rotate(turn, (vector){i == 0, i == 1, i == 2});
        scales[i] = scale_of(table, index, i);
    }
    return exp2((int16_t)(*splat_word(table, SPLAT_BLUE_LOG_OPACITY, index) >> 16) /
                (double)SPLAT_UNIT);
}

void splats_bound(const splat_table *table, const float (*positions)[4], size_t count)
{
    for (size_t first = 0; first < count; first += SPLAT_GROUP_SIZE) {
        const size_t end = MIN(first + SPLAT_GROUP_SIZE, count);
        tumble_bounds box = bounds_empty();
        for (size_t i = first; i < end; i++)
            bounds_add_vector(&box, vector_from_floats(positions[i]));
        const vector center = vector_round_to_floats(bounds_center(box));
        double radius = 0;
        for (size_t i = first; i < end; i++) {
            const double gap =
                vector_length(vector_subtract(vector_from_floats(positions[i]), center));
            for (uint32_t axis = 0; axis < 3; axis++)
                radius = MAX(radius, gap + REACH * scale_of(table, i, axis));
        }
        float *sphere = table->spheres[first / SPLAT_GROUP_SIZE];
        vector_store_floats(sphere, center);
        sphere[3] = (float)radius;
    }
}

void splats_free(splat_table *table)
{
    free(table->words);
    free(table->spheres);
    *table = (splat_table){0};
}
