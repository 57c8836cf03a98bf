// Gaussian splats: what each point of a cloud needs, beside its position, to be drawn as a soft
// ellipsoid whose colour depends on the direction of view.
#pragma once

#include "math/vector.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SPLAT_MAX_DEGREE = 3, SPLAT_MAX_HARMONICS = 16 };

// The spherical harmonic of degree 0, which is the same in every direction.
#define CONSTANT_HARMONIC 0.28209479f

// A splat adds nothing where its alpha is below 1/255, and never covers a pixel entirely.
#define SPLAT_LEAST_LOG_ALPHA (-7.9943534f) // Of base 2.
#define SPLAT_MOST_ALPHA 0.99f

// A splat that stands for several may have an opacity up to this, which widens its opaque core.
#define SPLAT_MOST_OPACITY 1.5f

// The trainers leave out splats that are nearer to the eye than this, in the capture's own unit.
#define SPLAT_NEAR_DISTANCE 0.2

// One splat, as a reader decodes it.
typedef struct gaussian {
    float position[3];
    float scale[3];    // The standard deviation along each of its own axes.
    float rotation[4]; // A quaternion of any length but 0, as w, x, y, z.
    float opacity;     // From 0 to SPLAT_MOST_OPACITY.
    // The colour is 0.5 plus the sum of each harmonic times its red, green and blue here.
    float harmonics[SPLAT_MAX_HARMONICS][3];
} gaussian;

// Splats are stored in columns of 32-bit words, so that one load fills a vector's lanes. A column
// that is named for two numbers holds each in 16 bits, the first number lowest.
typedef enum splat_column {
    SPLAT_ROTATION_WX, // A unit quaternion, in units of 1 / INT16_MAX.
    SPLAT_ROTATION_YZ,
    SPLAT_SCALE_XY, // Short floats, as are both numbers of the next column.
    SPLAT_SCALE_Z_STEP,
    SPLAT_RED_GREEN,        // The colour at degree 0, in units of 1 / SPLAT_UNIT.
    SPLAT_BLUE_LOG_OPACITY, // In the same unit. The logarithm is of base 2.
    // Above degree 0 there follow columns of four signed bytes. The bytes are the other harmonics'
    // red, green and blue, in units of the splat's step.
    SPLAT_HARMONICS,
} splat_column;

// A short float is a positive float without this many of its low bits. It is good to 0.2%.
enum { SHORT_FLOAT_SHIFT = 15 };

enum { SPLAT_UNIT = 4096, SPLAT_GROUP_SIZE = 64 };

// The kernels prefetch this far along each column, so the last column has this much after it.
enum { SPLAT_WORDS_AHEAD = 2 * SPLAT_GROUP_SIZE };

// Zero is a cloud of plain points.
typedef struct splat_table {
    uint32_t *words;
    size_t stride; // From one column to the next. Each column has room for whole groups.
    uint32_t degree;
    bool is_antialiased; // The training dimmed each splat as much as the pixel filter widened it.
    bool is_linear;      // The colours are linear light, and not sRGB.
    // In a geometry, a centre and a radius around all that each group of splats covers.
    float (*spheres)[4];
} splat_table;

// The coefficient of degree 0 that gives a channel this value, from 0 to 1.
static inline float harmonic_of_color(float channel)
{
    return (channel - 0.5f) / CONSTANT_HARMONIC;
}

static inline uint32_t harmonic_count(uint32_t degree)
{
    return (degree + 1) * (degree + 1);
}

static inline uint32_t splat_column_count(uint32_t degree)
{
    return SPLAT_HARMONICS + 3 * harmonic_count(degree) / 4;
}

static inline uint32_t *splat_word(const splat_table *table, uint32_t column, size_t index)
{
    return table->words + column * table->stride + index;
}

// Returns false when out of memory.
bool splats_allocate(splat_table *table, size_t count, uint32_t degree);

// Stores all but the position. Returns false, and stores nothing, if the splat is meaningless.
bool splats_store(const splat_table *table, size_t index, const gaussian *splat);

// Gives the splat's three axes as unit vectors with its scale along each, and returns its opacity.
double splats_shape(const splat_table *table, size_t index, vector axes[3], double scales[3]);

// Returns the area that the splat hides when seen face on. `size` gets the mean of its two largest
// scales.
double splats_face(const splat_table *table, size_t index, double *size);

// The greatest of the splat's three scales.
float splats_size(const splat_table *table, size_t index);

// The colour of the splat's centre when that is drawn as a point, as 0xffRRGGBB.
uint32_t splats_point_color(const splat_table *table, const gaussian *splat);

// Sums over the splats that are to be merged, each weighted by how much it hides. Zero is empty.
typedef struct splat_sum {
    vector origin; // The first splat's position, from which the others are measured.
    double weight;
    vector offset;
    vector moments[3]; // The rows of the second moments about the origin.
    float harmonics[SPLAT_MAX_HARMONICS][3];
} splat_sum;

// `blur` is the standard deviation, above 0, by which the pixel filter will widen each splat.
void splat_sum_add(splat_sum *sum, const splat_table *table, size_t index, vector position,
                   double blur);

// Gives the splat that has the sum's mean, covariance and colour, and hides as much.
gaussian splat_sum_merge(const splat_sum *sum, double blur);

// Sets the spheres of the groups. Each position is the first three of four floats.
void splats_bound(const splat_table *table, const float (*positions)[4], size_t count);

void splats_free(splat_table *table);
