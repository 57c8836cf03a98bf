#include "mesh/splats.h"

#include "math/bounds.h"
#include "math/color.h"
#include "math/quaternion.h"
#include "os/memory.h"

#include <assert.h>
#include <string.h>

// In standard deviations: where the alpha of the most opaque splat falls below the least.
static const double REACH = 3.46;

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

static uint32_t to_short_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ((bits & INT32_MAX) + (1u << (SHORT_FLOAT_SHIFT - 1))) >> SHORT_FLOAT_SHIFT;
}

static float from_short_float(uint32_t half)
{
    const uint32_t bits = (half & 0xffff) << SHORT_FLOAT_SHIFT;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void store_harmonics(const splat_table *table, size_t index, const float *values, float step)
{
    const float per_step = 1 / step;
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
    // Rounding the step moves the largest byte by at most a quarter, so that byte still fits.
    const uint32_t step = to_short_float(MAX(largest, 1e-6f) / INT8_MAX);
    *splat_word(table, SPLAT_SCALE_XY, index) =
        to_short_float(splat->scale[0]) | to_short_float(splat->scale[1]) << 16;
    *splat_word(table, SPLAT_SCALE_Z_STEP, index) = to_short_float(splat->scale[2]) | step << 16;
    *splat_word(table, SPLAT_RED_GREEN, index) = pack_pair(color[0], color[1], SPLAT_UNIT);
    *splat_word(table, SPLAT_BLUE_LOG_OPACITY, index) =
        pack_pair(color[2], log2f(CLAMP(splat->opacity, 1e-3f, SPLAT_MOST_OPACITY)), SPLAT_UNIT);
    store_harmonics(table, index, values + 3, from_short_float(step));
    return true;
}

static float scale_of(const splat_table *table, size_t index, uint32_t axis)
{
    return from_short_float(*splat_word(table, SPLAT_SCALE_XY + axis / 2, index) >> axis % 2 * 16);
}

static double opacity_of(const splat_table *table, size_t index)
{
    return exp2((int16_t)(*splat_word(table, SPLAT_BLUE_LOG_OPACITY, index) >> 16) /
                (double)SPLAT_UNIT);
}

double splats_face(const splat_table *table, size_t index, double *size)
{
    const double x = scale_of(table, index, 0), y = scale_of(table, index, 1),
                 z = scale_of(table, index, 2), product = MAX(x * MAX(y, z), y * z);
    *size = sqrt(product);
    return 2 * M_PI * product * opacity_of(table, index);
}

float splats_size(const splat_table *table, size_t index)
{
    const float x = scale_of(table, index, 0), y = scale_of(table, index, 1),
                z = scale_of(table, index, 2);
    return MAX(x, MAX(y, z));
}

uint32_t splats_point_color(const splat_table *table, const gaussian *splat)
{
    float color[3];
    for (int i = 0; i < 3; i++)
        color[i] = 0.5f + CONSTANT_HARMONIC * splat->harmonics[0][i];
    return table->is_linear ? color_pack_linear(color) : color_pack(color);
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
    return opacity_of(table, index);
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
            radius = MAX(radius, gap + REACH * splats_size(table, i));
        }
        float *sphere = table->spheres[first / SPLAT_GROUP_SIZE];
        vector_store_floats(sphere, center);
        sphere[3] = (float)radius;
    }
}

// Merging, for levels of detail

// In proportion to the area that a splat with these variances covers, from an average direction.
static double covered_area(const double variances[3], double blur)
{
    const double x = variances[0] + blur * blur, y = variances[1] + blur * blur,
                 z = variances[2] + blur * blur;
    return sqrt(x * y + y * z + z * x);
}

static void add_outer_product(vector rows[3], vector v, double weight)
{
    rows[0] = vector_add(rows[0], vector_scale(v, weight * v.x));
    rows[1] = vector_add(rows[1], vector_scale(v, weight * v.y));
    rows[2] = vector_add(rows[2], vector_scale(v, weight * v.z));
}

void splat_sum_add(splat_sum *sum, const splat_table *table, size_t index, vector position,
                   double blur)
{
    vector axes[3];
    double scales[3];
    const double opacity = splats_shape(table, index, axes, scales);
    const double variances[3] = {scales[0] * scales[0], scales[1] * scales[1],
                                 scales[2] * scales[2]};
    const double weight = opacity * covered_area(variances, blur), before = sum->weight;
    if (before == 0)
        sum->origin = position;
    const vector offset = vector_subtract(position, sum->origin);
    sum->weight += weight;
    sum->offset = vector_add(sum->offset, vector_scale(offset, weight));
    add_outer_product(sum->moments, offset, weight);
    for (int i = 0; i < 3; i++)
        add_outer_product(sum->moments, axes[i], weight * variances[i]);

    // The harmonics are a running mean, since a weight may be beyond a float's range.
    const float share = (float)(weight / sum->weight);
    const float step = from_short_float(*splat_word(table, SPLAT_SCALE_Z_STEP, index) >> 16);
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t word = *splat_word(table, SPLAT_RED_GREEN + i / 2, index);
        const float color = (float)(int16_t)(word >> i % 2 * 16) / SPLAT_UNIT;
        sum->harmonics[0][i] += share * (harmonic_of_color(color) - sum->harmonics[0][i]);
    }
    for (uint32_t i = 0; i < 3 * (harmonic_count(table->degree) - 1); i++) {
        const uint32_t word = *splat_word(table, SPLAT_HARMONICS + i / 4, index);
        float *mean = &sum->harmonics[1 + i / 3][i % 3];
        *mean += share * (step * (float)(int8_t)(word >> i % 4 * 8) - *mean);
    }
}

// Jacobi's method: turns the axes in pairs until the symmetric matrix is diagonal along them.
static void diagonalize(double matrix[3][3], vector axes[3])
{
    enum { SWEEPS = 4 };
    for (int turn = 0; turn < 3 * SWEEPS; turn++) {
        const int p = turn % 3, q = (p + 1) % 3, r = (p + 2) % 3;
        const double across = matrix[p][q];
        if (fabs(across) <= 1e-6 * (fabs(matrix[p][p]) + fabs(matrix[q][q])))
            continue;
        const double cotangent = (matrix[q][q] - matrix[p][p]) / (2 * across); // Of twice the turn.
        const double tangent =
            1 / (cotangent + copysign(sqrt(cotangent * cotangent + 1), cotangent));
        const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
        const double rp = matrix[r][p], rq = matrix[r][q];
        matrix[p][p] -= tangent * across;
        matrix[q][q] += tangent * across;
        matrix[p][q] = matrix[q][p] = 0;
        matrix[r][p] = matrix[p][r] = cosine * rp - sine * rq;
        matrix[r][q] = matrix[q][r] = sine * rp + cosine * rq;
        const vector first = axes[p];
        axes[p] = vector_subtract(vector_scale(first, cosine), vector_scale(axes[q], sine));
        axes[q] = vector_add(vector_scale(first, sine), vector_scale(axes[q], cosine));
    }
}

gaussian splat_sum_merge(const splat_sum *sum, double blur)
{
    assert(sum->weight > 0);
    const vector mean = vector_scale(sum->offset, 1 / sum->weight);
    vector rows[3] = {sum->moments[0], sum->moments[1], sum->moments[2]};
    add_outer_product(rows, mean, -sum->weight);
    double covariance[3][3], variances[3];
    for (int i = 0; i < 3; i++)
        vector_store(covariance[i], vector_scale(rows[i], 1 / sum->weight));
    vector axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    diagonalize(covariance, axes);
    const quaternion turn = quaternion_from_axes(axes[0], axes[1], axes[2]);
    gaussian merged = {.rotation = {(float)turn.w}};
    vector_store_floats(merged.rotation + 1, turn.v);
    vector_store_floats(merged.position, vector_add(sum->origin, mean));
    for (int i = 0; i < 3; i++) {
        variances[i] = MAX(covariance[i][i], 0);
        merged.scale[i] = (float)sqrt(variances[i]);
    }
    merged.opacity = (float)MIN(sum->weight / covered_area(variances, blur), SPLAT_MOST_OPACITY);
    memcpy(merged.harmonics, sum->harmonics, sizeof merged.harmonics);
    return merged;
}

void splats_free(splat_table *table)
{
    free(table->words);
    free(table->spheres);
    *table = (splat_table){0};
}
