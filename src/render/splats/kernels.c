// The loops over splats and their pixels, which are compiled once for each instruction set.
// docs/splatting.md derives the projection.
#include "render/passes/stages.h"
#include "render/shading/color.h"
#include "render/splats/slab.h"

// Projecting, a splat in each lane

// The variance, in square pixels, that is added to each splat so that none slips between pixels.
#define DILATION 0.3f

// The square root of half of log2(e), which turns exp(-x^2 / 2) into a power of 2.
#define TO_BASE_TWO 0.8493218f

INLINE ints load_column(const splat_table *table, uint32_t column, size_t first)
{
    const uint32_t *words = splat_word(table, column, first);
    __builtin_prefetch(words + SPLAT_WORDS_AHEAD);
    return load_ints(words);
}

// The short float in the low or the high half of each word.
INLINE floats short_float(ints words, uint32_t half)
{
    return (floats)(((uints)words >> 16 * half & 0xffff) << SHORT_FLOAT_SHIFT);
}

INLINE floats apply(const float row[4], vec3 point)
{
    return dot(splat_vec3(row), point) + row[3];
}

// A splat's covariance in the picture, in square pixels and with the dilation.
typedef struct covariance {
    floats xx, xy, yy, determinant;
    floats bare_determinant; // Without the dilation.
} covariance;

// `to_x` and `to_y` are the rows of the projection's Jacobian.
INLINE covariance project_shape(const splat_table *table, size_t first, vec3 to_x, vec3 to_y)
{
    // With the quaternion scaled by the root of 2, its matrix needs no other factor.
    const float unit = (float)M_SQRT2 / INT16_MAX;
    const ints wx = load_column(table, SPLAT_ROTATION_WX, first),
               yz = load_column(table, SPLAT_ROTATION_YZ, first);
    const floats w = bit_field(wx, 0, 16) * unit, x = bit_field(wx, 16, 16) * unit,
                 y = bit_field(yz, 0, 16) * unit, z = bit_field(yz, 16, 16) * unit;
    const vec3 axes[3] = {{1 - y * y - z * z, x * y + w * z, x * z - w * y},
                          {x * y - w * z, 1 - x * x - z * z, y * z + w * x},
                          {x * z + w * y, y * z - w * x, 1 - x * x - y * y}};
    floats across[3], down[3];
#pragma GCC unroll 3
    for (uint32_t i = 0; i < 3; i++) {
        const floats size = short_float(load_column(table, SPLAT_SCALE_XY + i / 2, first), i % 2);
        across[i] = dot(to_x, axes[i]) * size;
        down[i] = dot(to_y, axes[i]) * size;
    }
    const vec3 u = {across[0], across[1], across[2]}, v = {down[0], down[1], down[2]};
    // The determinant is the squared cross product, which cancels nothing in a thin splat.
    const vec3 area = exact_cross(u, v);
    const floats xx = dot(u, u), yy = dot(v, v), bare = dot(area, area);
    return (covariance){xx + DILATION, dot(u, v), yy + DILATION,
                        bare + DILATION * (xx + yy + DILATION), bare};
}

// Sums the harmonics above degree 0. `view` runs from the eye to the splat.
INLINE vec3 sum_harmonics(const splat_table *table, size_t first, vec3 view, uint32_t degree)
{
    view = scale(view, rough_inverse_sqrt(dot(view, view)));
    const floats x = view.x, y = view.y, z = view.z, xx = x * x, yy = y * y, zz = z * z;
    const floats basis[SPLAT_MAX_HARMONICS - 1] = {
        -0.4886025f * y,
        0.4886025f * z,
        -0.4886025f * x,
        1.0925484f * x * y,
        -1.0925484f * y * z,
        0.3153916f * (3 * zz - 1),
        -1.0925484f * x * z,
        0.5462742f * (xx - yy),
        -0.5900436f * y * (3 * xx - yy),
        2.8906114f * x * y * z,
        -0.4570458f * y * (5 * zz - 1),
        0.3731763f * z * (5 * zz - 3),
        -0.4570458f * x * (5 * zz - 1),
        1.4453057f * z * (xx - yy),
        -0.5900436f * x * (xx - 3 * yy),
    };
    floats sums[3] = {0};
    ints bytes = {0};
#pragma GCC unroll 45
    for (uint32_t i = 0; i < 3 * degree * (degree + 2); i++) {
        if (i % 4 == 0)
            bytes = load_column(table, SPLAT_HARMONICS + i / 4, first);
        sums[i % 3] = mul_add(bit_field(bytes, i % 4 * 8, 8), basis[i / 3], sums[i % 3]);
    }
    return scale((vec3){sums[0], sums[1], sums[2]},
                 short_float(load_column(table, SPLAT_SCALE_Z_STEP, first), 1));
}

// The result is in units of 1 / SPLAT_UNIT.
INLINE vec3 find_color(const splat_table *table, size_t first, const float eye[4], vec3 point)
{
    const ints red_green = load_column(table, SPLAT_RED_GREEN, first);
    const vec3 base = {bit_field(red_green, 0, 16), bit_field(red_green, 16, 16),
                       bit_field(load_column(table, SPLAT_BLUE_LOG_OPACITY, first), 0, 16)};
    if (table->degree == 0)
        return base;
    const vec3 view = subtract(scale(point, splat(eye[3])), splat_vec3(eye));
    const vec3 rest = table->degree == 1   ? sum_harmonics(table, first, view, 1)
                      : table->degree == 2 ? sum_harmonics(table, first, view, 2)
                                           : sum_harmonics(table, first, view, 3);
    return scale_add(rest, splat(SPLAT_UNIT), base);
}

INLINE ints bin_of(floats x, floats y)
{
    return to_ints(x) >> BIN_BITS | to_ints(y) >> BIN_BITS << 8;
}

// Writes the lanes in `bits` as consecutive footprints.
INLINE void store_footprints(footprint *to, floats fields[8], uint32_t bits)
{
    for (int i = 0; bits != ALL_LANES && i < 8; i++) {
        int32_t selected[LANES] = {0};
        store_selected(selected, (ints)fields[i], bits);
        fields[i] = load_floats(selected);
    }
    store_rows(&to->x, sizeof *to, (columns){fields[0], fields[1], fields[2], fields[3]});
    store_rows(&to->c, sizeof *to, (columns){fields[4], fields[5], fields[6], fields[7]});
}

// Projects a vector of the splats from `first` to `end`. Returns how many footprints it wrote from
// `next` on.
INLINE uint32_t project_lanes(const splat_pass *pass, const splat_batch *batch, uint32_t first,
                              uint32_t end, uint32_t next)
{
    const splat_instance *instance = batch->instance;
    const draw_instance *drawn = &instance->drawn;
    const splat_table *table = &batch->geometry->splats;
    lane_array rows;
    store_ints(rows.at, lane_numbers() * ROW_OFFSET);
    const columns stored = load_rows_at(batch->geometry->vertices + first, &rows);
    const vec3 position = {stored.x, stored.y, stored.z};
    const vec3 point = subtract(position, splat_vec3(drawn->pivot));
    const floats distance = apply(instance->distance, point);
    mask is_live = first_lanes(end - first) & less(splat(instance->near), distance);
    if (pass->frame->has_section)
        is_live &= less(apply(drawn->section, position), splat(0));

    const float width = (float)pass->frame->width, height = (float)pass->frame->height;
    const floats per_w = 1 / apply(drawn->w, point);
    const floats u = apply(drawn->x, point) * per_w, v = apply(drawn->y, point) * per_w;
    const floats slant_x = clamp(u, -WIDEST_SLANT / 2 * width, WIDEST_SLANT / 2 * width),
                 slant_y = clamp(v, -WIDEST_SLANT / 2 * height, WIDEST_SLANT / 2 * height);
    const vec3 of_w = splat_vec3(drawn->w);
    const covariance shape =
        project_shape(table, first, scale(scale_add(of_w, -slant_x, splat_vec3(drawn->x)), per_w),
                      scale(scale_add(of_w, -slant_y, splat_vec3(drawn->y)), per_w));
    floats log_opacity =
        bit_field(load_column(table, SPLAT_BLUE_LOG_OPACITY, first), 16, 16) * (1.0f / SPLAT_UNIT);
    if (table->is_antialiased)
        log_opacity += 0.5f * rough_log2(shape.bare_determinant / shape.determinant);

    // This is the square of how many standard deviations out the alpha falls to the least.
    const floats reach = (log_opacity - SPLAT_LEAST_LOG_ALPHA) * (2 * (float)M_LN2);
    const floats x = u + (width - 1) / 2, y = v + (height - 1) / 2;
    const floats wide = rough_sqrt(maximum(reach * shape.xx, splat(LEAST_SQUARE))),
                 high = rough_sqrt(maximum(reach * shape.yy, splat(LEAST_SQUARE)));
    is_live &= less(splat(0), reach) & less(absolute(u), wide + width / 2) &
               less(absolute(v), high + height / 2) & less(shape.determinant, splat(1e36f));
    const uint32_t bits = mask_bits(is_live);
    if (!bits)
        return 0;

    vec3 color = find_color(table, first, drawn->eye, point);
    if (table->is_linear && !pass->is_linear)
        color = scale(encode_srgb(scale(color, splat(1.0f / SPLAT_UNIT))), splat(SPLAT_UNIT));
    const floats per_height = inverse_sqrt(shape.yy);
    const floats a = TO_BASE_TWO * inverse_sqrt(shape.determinant) * shape.yy * per_height;
    const ints red_green = round_to_ints(clamp(color.x, 0, INT16_MAX)) |
                           round_to_ints(clamp(color.y, 0, INT16_MAX)) << 16;
    store_footprints(pass->footprints.items + next,
                     (floats[]){x, y, a, -a * (shape.xy * per_height * per_height),
                                TO_BASE_TWO * per_height, log_opacity, (floats)red_green,
                                clamp(color.z, 0, INT16_MAX)},
                     bits);
    const uints low = (uints)bin_of(clamp(x - wide, 0, width - 1), clamp(y - high, 0, height - 1));
    const uints top = (uints)bin_of(clamp(x + wide, 0, width - 1), clamp(y + high, 0, height - 1));
    store_selected(pass->bin_boxes.items + next, (ints)(low | top << 16), bits);
    return store_selected(pass->distances.items + next, (ints)distance, bits);
}

static void project_batch(const splat_pass *pass, splat_batch *batch)
{
    uint32_t next = batch->first;
    for (uint32_t first = batch->begin; first < batch->end;) {
        const uint32_t group = first / SPLAT_GROUP_SIZE;
        const uint32_t end = MIN((group + 1) * SPLAT_GROUP_SIZE, batch->end);
        if (splat_instance_sees(batch->instance, batch->geometry->splats.spheres[group]))
            for (; first < end; first += LANES)
                next += project_lanes(pass, batch, first, end, next);
        first = end;
    }
    batch->count = next - batch->first;
}

// Blending, a pixel in each lane

// A strip is the pixels of one vector, and a patch is four strips, one below the other. A patch's
// sums stay in registers while its splats are blended.
enum {
    PATCH_WIDTH = LANES == 16 ? LANES / 2 : LANES,
    STRIP_HEIGHT = LANES / PATCH_WIDTH,
    STRIPS = 4,
    PATCH_HEIGHT = STRIPS * STRIP_HEIGHT,
    PATCH_COLUMNS = BIN_SIZE / PATCH_WIDTH,
    PATCH_ROWS = BIN_SIZE / PATCH_HEIGHT,
};

// A bin takes its splats a handful at a time, so that it can stop once it is opaque.
enum { HANDFUL = 512 };

// A patch is finished when each of its pixels lets less than this share of the light through.
#define OPAQUE_ENOUGH (1.0f / 512)

// Logarithms of alpha are kept as (log2(alpha / least alpha) + 1) * 2^23. As an integer, that has
// its whole part where a float has its exponent, and the exponent is 0 below the least alpha.
#define LOG_SCALE 0x1p23f
#define ROOT_OF_LOG_SCALE 2896.3093f

// alpha_from_log() gives alpha in this unit, and the sums of colour keep the same factor.
#define ALPHA_UNIT (0x1p30f / (3.0022f * 255))

typedef struct patch_sums {
    floats clear[STRIPS]; // The share of the light that the splats so far let through.
    floats red[STRIPS], green[STRIPS], blue[STRIPS];
} patch_sums;

// At the bin's pixel (x, y), a splat's logarithm of alpha is PEAK - u^2 - v^2, where
// u = U + U_PER_X x + U_PER_Y y and v = V + V_PER_Y y.
enum {
    U,
    U_PER_X,
    U_PER_Y,
    V,
    V_PER_Y,
    PEAK,
    BEND,
    TWICE_BEND,
    RED_OF,
    GREEN_OF,
    BLUE_OF,
    TERM_COUNT
};

// Which of a pixel's splats count: all, those before its limit, or those of its slab.
typedef enum splat_range { ANY_DISTANCE, UP_TO_LIMIT, WITHIN_SLAB } splat_range;

typedef struct bin {
    patch_sums sums[PATCH_ROWS][PATCH_COLUMNS];
    // These two serve only a bin that needs depth. They hold the distance of what is behind the
    // splats, and the last key that was blended while over half of the light was left.
    floats limits[PATCH_ROWS][PATCH_COLUMNS][STRIPS];
    ints medians[PATCH_ROWS][PATCH_COLUMNS][STRIPS];
    floats starts[PATCH_ROWS][PATCH_COLUMNS][STRIPS]; // Only for a slab: its near distances.

    float terms[TERM_COUNT][HANDFUL + MAX_LANES]; // For each splat of the handful.
    // For each row, the splats that touch it: a bit for each patch, and the splat's number above.
    int32_t touches[PATCH_ROWS][HANDFUL + MAX_LANES];
    uint32_t touch_counts[PATCH_ROWS];
    uint32_t open_patches[PATCH_ROWS]; // A bit for each patch that is not finished.
    const splat_key *keys;
    int32_t x, y, width, height; // In the picture's pixels.
} bin;

// The root of 1 - t^2, or NaN from t = 1 on.
INLINE floats circle_at(floats t)
{
    return rough_sqrt(mul_add(-t, t, splat(1)));
}

// Finds the patches that each ellipse touches. The ellipse is where (a dx + b dy)^2 + (c dy)^2 is
// under `room`, and `shape` has its centre in the bin, and then a and b.
INLINE void list_touches(bin *bin, columns shape, floats c, floats room, ints numbers, mask is_real)
{
    // At t times its half height from its centre, the ellipse spans slope t +- wide sqrt(1 - t^2),
    // in patches. It reaches farthest to the right where t is `widest`, and to the left at -widest.
    const floats radius = rough_sqrt(maximum(room, splat(LEAST_SQUARE))),
                 per_a = (1.0f / PATCH_WIDTH) / shape.z;
    const floats per_high = c / radius, wide = radius * per_a, slope = -shape.w * per_a / per_high;
    const floats widest = -0.999f * shape.w * rough_inverse_sqrt(shape.w * shape.w + c * c);
    const floats first_top = choose(is_real, -shape.y * per_high, splat(2));
    const floats left_x = (shape.x + 0.99f) / PATCH_WIDTH, right_x = shape.x / PATCH_WIDTH + 1;
    for (int32_t row = 0; row < PATCH_ROWS; row++) {
        if (!bin->open_patches[row])
            continue;
        const floats top = mul_add(per_high, splat((float)(row * PATCH_HEIGHT)), first_top);
        const floats bottom = mul_add(per_high, splat(PATCH_HEIGHT - 1), top);
        const floats at_left = minimum(maximum(-widest, top), bottom),
                     at_right = minimum(maximum(widest, top), bottom);
        // In a row that the ellipse misses these are NaN, which clamp() makes an empty span.
        const floats left = mul_add(-wide, circle_at(at_left), mul_add(slope, at_left, left_x));
        const floats right = mul_add(wide, circle_at(at_right), mul_add(slope, at_right, right_x));
        const uints all_bits = (uints)splat_int(-1);
        const ints patches = (ints)(all_bits << (uints)to_ints(clamp(left, 0, PATCH_COLUMNS)) &
                                    ~(all_bits << (uints)to_ints(clamp(right, 0, PATCH_COLUMNS))) &
                                    bin->open_patches[row]);
        bin->touch_counts[row] +=
            store_selected(bin->touches[row] + bin->touch_counts[row], patches | numbers << 16,
                           mask_bits(less(splat_int(0), patches)));
    }
}

// Fills the bin's terms and touches, from `count` keys. `remaining` more keys follow those.
NOINLINE void take_handful(bin *bin, const footprint *footprints, const splat_key *keys,
                           uint32_t count, uint32_t remaining)
{
    enum { KEYS_AHEAD = 32 };
    memset(bin->touch_counts, 0, sizeof bin->touch_counts);
    const uint32_t last = count + remaining - 1;
    for (uint32_t first = 0; first < count; first += LANES) {
        lane_array offsets;
        for (uint32_t lane = 0; lane < LANES; lane++) {
            offsets.at[lane] = keys[MIN(first + lane, last)].footprint * 2 * ROW_OFFSET;
            __builtin_prefetch(footprints + keys[MIN(first + lane + KEYS_AHEAD, last)].footprint);
        }
        columns shape = load_rows_at(&footprints->x, &offsets);
        const columns rest = load_rows_at(&footprints->c, &offsets);
        shape.x -= (float)bin->x;
        shape.y -= (float)bin->y;
        const floats a = shape.z * ROOT_OF_LOG_SCALE, b = shape.w * ROOT_OF_LOG_SCALE,
                     c = rest.x * ROOT_OF_LOG_SCALE;
        const floats bend = (b * b + c * c) * (float)-(STRIP_HEIGHT * STRIP_HEIGHT);
        const floats terms[TERM_COUNT] = {
            [U] = -(a * shape.x + b * shape.y),
            [U_PER_X] = a,
            [U_PER_Y] = b,
            [V] = -c * shape.y,
            [V_PER_Y] = c,
            [PEAK] = (rest.y + (1 - SPLAT_LEAST_LOG_ALPHA)) * LOG_SCALE,
            [BEND] = bend,
            [TWICE_BEND] = bend + bend,
            [RED_OF] = bit_field((ints)rest.z, 0, 16),
            [GREEN_OF] = bit_field((ints)rest.z, 16, 16),
            [BLUE_OF] = rest.w,
        };
#pragma GCC unroll 16
        for (int term = 0; term < TERM_COUNT; term++)
            store_floats(bin->terms[term] + first, terms[term]);
        list_touches(bin, shape, rest.x, rest.y - SPLAT_LEAST_LOG_ALPHA,
                     lane_numbers() + (int32_t)first, first_lanes(count - first));
    }
}

// With m as 1 plus the logarithm's fraction, m^2 + 2 is 3.0022 times 2 to the power of the
// fraction, within 0.3%. The whole part alone is a float that is a tiny power of 2, or 0. So m is
// made 2^48 times as large, with an exponent that has every bit that the whole part may have.
INLINE floats alpha_from_log(floats scaled_log)
{
    const ints bits = to_ints(maximum(scaled_log, splat(0)));
    const floats m = (floats)(bits | (ints)splat(0x1p48f));
    return minimum(mul_add(m, m, splat(0x1p97f)) * (floats)(bits & 0x7f800000),
                   splat(SPLAT_MOST_ALPHA / ALPHA_UNIT));
}

// Blends the listed splats of the handful that starts at key `first_key`. Returns whether the patch
// is finished.
INLINE bool blend_patch(bin *bin, int32_t row, int32_t column, const int32_t *numbers,
                        uint32_t count, uint32_t first_key, splat_range range)
{
    enum { SPLATS_PER_CHECK = 8 };
    const floats x = to_floats(lane_numbers() % PATCH_WIDTH + column * PATCH_WIDTH);
    const floats y = to_floats(lane_numbers() / PATCH_WIDTH + row * PATCH_HEIGHT);
    patch_sums *stored = &bin->sums[row][column];
    floats clear[STRIPS], red[STRIPS], green[STRIPS], blue[STRIPS];
#pragma GCC unroll 4
    for (int k = 0; k < STRIPS; k++) {
        clear[k] = stored->clear[k];
        red[k] = stored->red[k];
        green[k] = stored->green[k];
        blue[k] = stored->blue[k];
    }
    bool is_finished = false;
    for (uint32_t i = 0; i < count && !is_finished;) {
        for (const uint32_t end = MIN(i + SPLATS_PER_CHECK, count); i < end; i++) {
            const uint32_t number = (uint32_t)numbers[i];
#define TERM(name) splat(bin->terms[name][number])
            const floats u = mul_add(TERM(U_PER_X), x, mul_add(TERM(U_PER_Y), y, TERM(U)));
            const floats v = mul_add(TERM(V_PER_Y), y, TERM(V));
            // The logarithm is a parabola down the patch, so each strip is two additions away.
            floats log_alpha = mul_add(-u, u, mul_add(-v, v, TERM(PEAK)));
            floats step = mul_add(mul_add(TERM(U_PER_Y), u, TERM(V_PER_Y) * v),
                                  splat(-2 * STRIP_HEIGHT), TERM(BEND));
            const uint32_t key = first_key + number;
#pragma GCC unroll 4
            for (int k = 0; k < STRIPS; k++) {
                floats weight = alpha_from_log(log_alpha) * clear[k];
                const floats distance = (floats)splat_int((int32_t)bin->keys[key].distance);
                if (range != ANY_DISTANCE)
                    weight = choose(less(distance, bin->limits[row][column][k]), weight, splat(0));
                if (range == WITHIN_SLAB)
                    weight = choose(less(distance, bin->starts[row][column][k]), splat(0), weight);
                if (range == UP_TO_LIMIT) {
                    ints *median = &bin->medians[row][column][k];
                    *median = choose(less(splat(0), weight) & less(splat(0.5f), clear[k]),
                                     splat_int((int32_t)key), *median);
                }
                red[k] = mul_add(weight, TERM(RED_OF), red[k]);
                green[k] = mul_add(weight, TERM(GREEN_OF), green[k]);
                blue[k] = mul_add(weight, TERM(BLUE_OF), blue[k]);
                clear[k] = mul_add(weight, splat(-ALPHA_UNIT), clear[k]);
                log_alpha += step;
                step += TERM(TWICE_BEND);
            }
#undef TERM
        }
        floats clearest = splat(0);
#pragma GCC unroll 4
        for (int k = 0; k < STRIPS; k++) {
            clear[k] = maximum(clear[k], splat(1e-6f)); // Subnormal floats would be slow.
            clearest = maximum(clearest, clear[k]);
        }
        is_finished = !any(less(splat(OPAQUE_ENOUGH), clearest));
    }
#pragma GCC unroll 4
    for (int k = 0; k < STRIPS; k++) {
        stored->clear[k] = clear[k];
        stored->red[k] = red[k];
        stored->green[k] = green[k];
        stored->blue[k] = blue[k];
    }
    return is_finished;
}

NOINLINE bool blend_colors(bin *bin, int32_t row, int32_t column, const int32_t *numbers,
                           uint32_t count)
{
    return blend_patch(bin, row, column, numbers, count, 0, ANY_DISTANCE);
}

NOINLINE bool blend_in_range(bin *bin, int32_t row, int32_t column, const int32_t *numbers,
                             uint32_t count, uint32_t first_key, splat_range range)
{
    return range == WITHIN_SLAB
               ? blend_patch(bin, row, column, numbers, count, first_key, WITHIN_SLAB)
               : blend_patch(bin, row, column, numbers, count, first_key, UP_TO_LIMIT);
}

// A row's lists are all made first, so that blending never waits for their stores.
NOINLINE void blend_row(bin *bin, int32_t row, uint32_t first_key, splat_range range)
{
    int32_t numbers[PATCH_COLUMNS][HANDFUL + MAX_LANES];
    uint32_t counts[PATCH_COLUMNS] = {0};
    const uint32_t count = bin->touch_counts[row];
    store_ints(bin->touches[row] + count, splat_int(0));
    for (uint32_t i = 0; i < count; i += LANES) {
        const ints touches = load_ints(bin->touches[row] + i);
#pragma GCC unroll 16
        for (int32_t column = 0; column < PATCH_COLUMNS; column++)
            counts[column] += store_selected(numbers[column] + counts[column], touches >> 16,
                                             mask_bits(has_bits(touches, 1 << column)));
    }
    for (int32_t column = 0; column < PATCH_COLUMNS; column++) {
        const int32_t *list = numbers[column];
        if (counts[column] &&
            (range != ANY_DISTANCE
                 ? blend_in_range(bin, row, column, list, counts[column], first_key, range)
                 : blend_colors(bin, row, column, list, counts[column])))
            bin->open_patches[row] &= ~(1u << column);
    }
}

// One of the target's arrays of 32 bits, within a bin.
typedef uint32_t bin_pixels[BIN_SIZE][BIN_SIZE];

INLINE ints load_strip(bin_pixels from, int32_t row, int32_t column, int32_t strip)
{
    static const uint32_t quads[MAX_LANES] = {
        [4] = ROW_OFFSET, [8] = BIN_SIZE / 2, [12] = BIN_SIZE / 2 + ROW_OFFSET};
    return (ints)join_quads(&from[row * PATCH_HEIGHT + strip * STRIP_HEIGHT][column * PATCH_WIDTH],
                            quads);
}

INLINE void store_strip(bin_pixels to, int32_t row, int32_t column, int32_t strip, ints value)
{
    for (int32_t line = 0; line < STRIP_HEIGHT; line++)
        memcpy(&to[row * PATCH_HEIGHT + strip * STRIP_HEIGHT + line][column * PATCH_WIDTH],
               (const int32_t *)&value + line * PATCH_WIDTH, PATCH_WIDTH * sizeof(int32_t));
}

// The place in the target's arrays where a line of the bin starts.
static size_t line_start(const splat_pass *pass, const bin *bin, int32_t line)
{
    return (size_t)(bin->y + line) * pass->target->stride + (size_t)bin->x;
}

// Copies the bin's part of an array of the underlay, or gives `value` where there is no such part.
static void read_underlay(bin_pixels to, const splat_pass *pass, const bin *bin, const void *array,
                          uint32_t value)
{
    for (int32_t line = 0; line < BIN_SIZE; line++) {
        for (int32_t x = 0; x < BIN_SIZE; x += LANES)
            store_ints(&to[line][x], splat_int((int32_t)value));
        if (pass->underlay && line < bin->height)
            memcpy(to[line], (const uint32_t *)array + line_start(pass, bin, line),
                   (size_t)bin->width * sizeof value);
    }
}

static void write_lines(void *array, const splat_pass *pass, const bin *bin, bin_pixels from)
{
    for (int32_t line = 0; line < bin->height; line++) {
        uint32_t *to = (uint32_t *)array + line_start(pass, bin, line);
        if (bin->width == BIN_SIZE) // A constant size makes the copy a few vector moves.
            memcpy(to, from[line], sizeof from[line]);
        else
            memcpy(to, from[line], (size_t)bin->width * sizeof *to);
    }
}

static void start_bin(bin *bin, bin_pixels distances, bool has_depth)
{
    const uint32_t columns = (1u << job_count_for((size_t)bin->width, PATCH_WIDTH)) - 1;
    for (int32_t row = 0; row < PATCH_ROWS; row++) {
        bin->open_patches[row] = row * PATCH_HEIGHT < bin->height ? columns : 0;
        for (int32_t column = 0; column < PATCH_COLUMNS; column++)
            for (int32_t k = 0; k < STRIPS; k++) {
                patch_sums *sums = &bin->sums[row][column];
                sums->clear[k] = splat(1);
                sums->red[k] = sums->green[k] = sums->blue[k] = splat(0);
                if (!has_depth)
                    continue;
                const floats behind = (floats)load_strip(distances, row, column, k);
                bin->limits[row][column][k] =
                    choose(less(splat(0), behind), behind, splat(INFINITY));
                bin->medians[row][column][k] = splat_int(0);
            }
    }
}

// Splats are blended as they were trained, which is nearly always on sRGB values.
static void lay_over(bin_pixels pixels, const bin *bin, bool is_linear)
{
    for (int32_t row = 0; row < PATCH_ROWS; row++)
        for (int32_t column = 0; column < PATCH_COLUMNS; column++)
            for (int32_t k = 0; k < STRIPS; k++) {
                const patch_sums *sums = &bin->sums[row][column];
                const mask is_covered = less(sums->clear[k], splat(1));
                if (!any(is_covered))
                    continue;
                const ints behind = load_strip(pixels, row, column, k);
                const floats shown = sums->clear[k] * unpack_channel(behind, ALPHA);
                const floats alpha = 1 - sums->clear[k] + shown;
                const vec3 under = unpack_color(behind);
                const vec3 sum = scale_add((vec3){sums->red[k], sums->green[k], sums->blue[k]},
                                           splat(ALPHA_UNIT / SPLAT_UNIT),
                                           scale(is_linear ? decode_srgb(under) : under, shown));
                const vec3 color = scale(sum, 1 / alpha);
                store_strip(pixels, row, column, k,
                            choose(is_covered,
                                   pack_color(is_linear ? encode_srgb(color) : color, alpha),
                                   behind));
            }
}

// A pixel's distance is that of the splat at which half of its light is gone.
static void take_distances(bin_pixels distances, const bin *bin)
{
    for (int32_t row = 0; row < PATCH_ROWS; row++)
        for (int32_t column = 0; column < PATCH_COLUMNS; column++)
            for (int32_t k = 0; k < STRIPS; k++) {
                const mask is_clear = less(splat(0.5f), bin->sums[row][column].clear[k]);
                if (!all(is_clear))
                    store_strip(distances, row, column, k,
                                choose(is_clear, load_strip(distances, row, column, k),
                                       gather(bin->keys, 2 * bin->medians[row][column][k])));
            }
}

// The maps show that same splat. Like a point, it faces the camera.
static void write_maps(const splat_pass *pass, const bin *bin)
{
    const target *target = pass->target;
    for (int32_t y = 0; y < bin->height; y++)
        for (int32_t x = 0; x < bin->width; x++) {
            const int32_t row = y / PATCH_HEIGHT, column = x / PATCH_WIDTH;
            const int32_t strip = y / STRIP_HEIGHT % STRIPS;
            const int32_t lane = y % STRIP_HEIGHT * PATCH_WIDTH + x % PATCH_WIDTH;
            if (bin->sums[row][column].clear[strip][lane] > 0.5f)
                continue;
            const splat_key key = bin->keys[bin->medians[row][column][strip][lane]];
            const size_t index = line_start(pass, bin, y) + (size_t)x;
            if (target->parts)
                target->parts[index] = (int32_t)splat_pass_part(pass, key.footprint);
            if (target->faces)
                target->faces[index] = -1;
            if (target->normals)
                vector_store_floats(target->normals + 3 * index, pass->frame->view.back);
        }
}

static void place_bin(bin *bin, const splat_pass *pass, int32_t x, int32_t y)
{
    bin->x = x;
    bin->y = y;
    bin->width = MIN(pass->frame->width - x, BIN_SIZE);
    bin->height = MIN(pass->frame->height - y, BIN_SIZE);
}

static void blend_keys(bin *bin, const splat_pass *pass, const splat_key *keys, uint32_t count,
                       splat_range range)
{
    bin->keys = keys;
    for (uint32_t first = 0, open = 1; first < count && open; first += HANDFUL) {
        const uint32_t taken = MIN(count - first, HANDFUL);
        take_handful(bin, pass->footprints.items, keys + first, taken, count - first - taken);
        open = 0;
        for (int32_t row = 0; row < PATCH_ROWS; row++) {
            if (bin->touch_counts[row])
                blend_row(bin, row, first, range);
            open |= bin->open_patches[row];
        }
    }
}

static void blend_bin(const splat_pass *pass, int32_t x, int32_t y, const splat_key *keys,
                      uint32_t count)
{
    const target *target = pass->target;
    const bool has_depth = pass->underlay || target->distances;
    bin bin;
    place_bin(&bin, pass, x, y);
    alignas(CACHE_LINE) bin_pixels pixels;
    if (has_depth)
        read_underlay(pixels, pass, &bin, pass->underlay, 0);
    if (count)
        start_bin(&bin, pixels, has_depth);
    blend_keys(&bin, pass, keys, count, has_depth ? UP_TO_LIMIT : ANY_DISTANCE);
    if (count && (target->parts || target->faces || target->normals))
        write_maps(pass, &bin);
    if (count && target->distances)
        take_distances(pixels, &bin);
    if (target->distances)
        write_lines(target->distances, pass, &bin, pixels);
    if (!target->pixels)
        return;
    read_underlay(pixels, pass, &bin, target->pixels, pass->frame->look.background);
    if (count)
        lay_over(pixels, &bin, pass->is_linear);
    write_lines(target->pixels, pass, &bin, pixels);
}

// Slabs

// Returns how many keys come before the first at this distance, moved by `slack`.
static uint32_t count_before(const splat_key *keys, uint32_t count, float distance, int32_t slack)
{
    const int64_t bits = (int64_t)((ints)splat(MAX(distance, 0)))[0] + slack;
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        if (keys[middle].distance < bits)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

// Copies between the bin's patches and rows of pixels.
INLINE void copy_sums(bin *bin, splat_sums *rows, bool is_to_rows)
{
    const float unit = ALPHA_UNIT / SPLAT_UNIT;
    for (int32_t row = 0; row < PATCH_ROWS; row++)
        for (int32_t column = 0; column < PATCH_COLUMNS; column++) {
            patch_sums *sums = &bin->sums[row][column];
            floats *const strips[4] = {sums->red, sums->green, sums->blue, sums->clear};
            for (int32_t i = 0; i < 4 * STRIPS; i++) {
                const int32_t field = i / STRIPS, k = i % STRIPS;
                void *array = field < 3 ? rows->colors[field] : rows->clear;
                const float scale = field < 3 ? unit : 1;
                if (is_to_rows)
                    store_strip(array, row, column, k, (ints)(strips[field][k] * scale));
                else
                    strips[field][k] = (floats)load_strip(array, row, column, k) * (1 / scale);
            }
        }
}

bool blend_slab(const splat_pass *pass, int32_t x, int32_t y, const splat_key *keys, uint32_t count,
                splat_slab *slab)
{
    bin bin;
    place_bin(&bin, pass, x, y);
    start_bin(&bin, (void *)slab->fars, true);
    floats nearest = splat(INFINITY), farthest = splat(0);
    for (int32_t row = 0; row < PATCH_ROWS; row++)
        for (int32_t column = 0; column < PATCH_COLUMNS; column++)
            for (int32_t k = 0; k < STRIPS; k++) {
                const floats near = (floats)load_strip((void *)slab->nears, row, column, k),
                             far = (floats)load_strip((void *)slab->fars, row, column, k);
                const mask has_room = less(near, far);
                bin.starts[row][column][k] = near;
                // A pixel with an empty slab must not keep its patch open.
                bin.sums[row][column].clear[k] = choose(has_room, splat(1), splat(0));
                nearest = choose(has_room, minimum(near, nearest), nearest);
                farthest = choose(has_room, maximum(far, farthest), farthest);
            }
    float least = INFINITY, most = 0;
    for (int32_t lane = 0; lane < LANES; lane++) {
        least = MIN(nearest[lane], least);
        most = MAX(farthest[lane], most);
    }
    const uint32_t begin = count_before(keys, count, least, -SPLAT_SORT_SLACK),
                   end = count_before(keys, count, most, SPLAT_SORT_SLACK);
    if (end <= begin)
        return false;
    blend_keys(&bin, pass, keys + begin, end - begin, WITHIN_SLAB);
    copy_sums(&bin, &slab->sums, true);
    return true;
}

void lay_sums_over(const splat_pass *pass, int32_t x, int32_t y, splat_sums *sums)
{
    bin bin;
    place_bin(&bin, pass, x, y);
    copy_sums(&bin, sums, false);
    alignas(CACHE_LINE) bin_pixels pixels;
    read_underlay(pixels, pass, &bin, pass->target->pixels, 0);
    lay_over(pixels, &bin, pass->is_linear);
    write_lines(pass->target->pixels, pass, &bin, pixels);
}

const splat_kernels KERNEL(splat_kernels) = {project_batch, blend_bin, draw_veiled};
