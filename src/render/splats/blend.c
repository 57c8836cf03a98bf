// Blends a bin's splats from near to far, a pixel in each lane.
#include "render/shading/color.h"
#include "render/splats/splats.h"

// A strip is the pixels of one vector, and a patch is four strips, one below the other. A patch's
// sums stay in registers while its splats are blended.
enum {
    PATCH_WIDTH = LANES == 16 ? LANES / 2 : LANES,
    STRIP_HEIGHT = LANES / PATCH_WIDTH,
    STRIPS = 4,
    PATCH_HEIGHT = STRIPS * STRIP_HEIGHT,
    PATCH_COLUMNS = BIN_SIZE / PATCH_WIDTH,
    PATCH_ROWS = BIN_SIZE / PATCH_HEIGHT,
    BIN_STRIPS = PATCH_ROWS * PATCH_COLUMNS * STRIPS, // These are numbered patch by patch.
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
#define COLOR_UNIT (ALPHA_UNIT / SPLAT_UNIT)

typedef struct strip_sums {
    vec3 color;
    floats clear; // The share of the light that the splats so far let through.
} strip_sums;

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
    strip_sums sums[BIN_STRIPS];
    // These two serve only a bin that needs depth. They hold the distance of what is behind the
    // splats, and the last key that was blended while over half of the light was left.
    floats limits[BIN_STRIPS];
    ints medians[BIN_STRIPS];
    floats starts[BIN_STRIPS]; // Only for a slab: its near distances.

    float terms[TERM_COUNT][HANDFUL + MAX_LANES]; // For each splat of the handful.
    // For each row, the splats that touch it: a bit for each patch, and the splat's number above.
    int32_t touches[PATCH_ROWS][HANDFUL + MAX_LANES];
    uint32_t touch_counts[PATCH_ROWS];
    uint32_t open_patches[PATCH_ROWS]; // A bit for each patch that is not finished.
    const splat_key *keys;
    const tile *tile; // Placed on the bin.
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
        shape.x -= (float)bin->tile->x;
        shape.y -= (float)bin->tile->y;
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
    const int32_t first_strip = (row * PATCH_COLUMNS + column) * STRIPS;
    strip_sums *stored = &bin->sums[first_strip];
    vec3 colors[STRIPS];
    floats clear[STRIPS];
#pragma GCC unroll 4
    for (int k = 0; k < STRIPS; k++) {
        store_vec3(&colors[k], stored[k].color);
        clear[k] = stored[k].clear;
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
                    weight = choose(less(distance, bin->limits[first_strip + k]), weight, splat(0));
                if (range == WITHIN_SLAB)
                    weight = choose(less(distance, bin->starts[first_strip + k]), splat(0), weight);
                if (range == UP_TO_LIMIT) {
                    ints *median = &bin->medians[first_strip + k];
                    *median = choose(less(splat(0), weight) & less(splat(0.5f), clear[k]),
                                     splat_int((int32_t)key), *median);
                }
                colors[k] = scale_add((vec3){TERM(RED_OF), TERM(GREEN_OF), TERM(BLUE_OF)}, weight,
                                      colors[k]);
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
        store_vec3(&stored[k].color, colors[k]);
        stored[k].clear = clear[k];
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

// Where a strip's first pixel is in an array of the bin's pixels.
INLINE size_t strip_start(size_t strip)
{
    const size_t patch = strip / STRIPS;
    return (patch / PATCH_COLUMNS * PATCH_HEIGHT + strip % STRIPS * STRIP_HEIGHT) * BIN_SIZE +
           patch % PATCH_COLUMNS * PATCH_WIDTH;
}

INLINE floats load_strip(const void *pixels, size_t strip)
{
    static const uint32_t quads[MAX_LANES] = {
        [4] = ROW_OFFSET, [8] = BIN_SIZE / 2, [12] = BIN_SIZE / 2 + ROW_OFFSET};
    return join_quads((const float *)pixels + strip_start(strip), quads);
}

INLINE void store_strip(void *pixels, size_t strip, floats value)
{
    for (size_t line = 0; line < STRIP_HEIGHT; line++)
        memcpy((float *)pixels + strip_start(strip) + line * BIN_SIZE,
               (const float *)&value + line * PATCH_WIDTH, PATCH_WIDTH * sizeof(float));
}

// The place in the target's arrays where a line of the bin starts.
static size_t line_start(const splat_pass *pass, const bin *bin, int32_t line)
{
    return (size_t)(bin->tile->y + line) * pass->target->stride + (size_t)bin->tile->x;
}

// Copies the bin's part of an array of the underlay, or gives `value` where there is no such part.
static void read_underlay(bin_pixels to, const splat_pass *pass, const bin *bin, const void *array,
                          uint32_t value)
{
    for (int32_t line = 0; line < BIN_SIZE; line++) {
        for (int32_t x = 0; x < BIN_SIZE; x += LANES)
            store_ints(&to[line][x], splat_int((int32_t)value));
        if (pass->underlay && line < bin->tile->height)
            memcpy(to[line], (const uint32_t *)array + line_start(pass, bin, line),
                   (size_t)bin->tile->width * sizeof value);
    }
}

static void write_lines(void *array, const splat_pass *pass, const bin *bin, bin_pixels from)
{
    for (int32_t line = 0; line < bin->tile->height; line++) {
        uint32_t *to = (uint32_t *)array + line_start(pass, bin, line);
        if (bin->tile->width == BIN_SIZE) // A constant size makes the copy a few vector moves.
            memcpy(to, from[line], sizeof from[line]);
        else
            memcpy(to, from[line], (size_t)bin->tile->width * sizeof *to);
    }
}

// `distances` is NULL for a bin that needs no depth.
static void start_bin(bin *bin, const void *distances)
{
    const uint32_t columns = (1u << job_count_for((size_t)bin->tile->width, PATCH_WIDTH)) - 1;
    for (int32_t row = 0; row < PATCH_ROWS; row++)
        bin->open_patches[row] = row * PATCH_HEIGHT < bin->tile->height ? columns : 0;
    for (size_t i = 0; i < BIN_STRIPS; i++) {
        store_vec3(&bin->sums[i].color, gray(splat(0)));
        bin->sums[i].clear = splat(1);
        if (!distances)
            continue;
        const floats behind = load_strip(distances, i);
        bin->limits[i] = choose(less(splat(0), behind), behind, splat(INFINITY));
        bin->medians[i] = splat_int(0);
    }
}

// Lays the splats' sums over the target's pixels, or over its background if it has no underlay.
// Splats are blended as they were trained, which is nearly always on sRGB values.
static void lay_over(const splat_pass *pass, const bin *bin, bool has_sums)
{
    const bool is_linear = pass->is_linear;
    alignas(CACHE_LINE) bin_pixels pixels;
    read_underlay(pixels, pass, bin, pass->target->pixels, pass->frame->look.background);
    for (size_t i = 0; has_sums && i < BIN_STRIPS; i++) {
        const strip_sums *sums = &bin->sums[i];
        const mask is_covered = less(sums->clear, splat(1));
        if (!any(is_covered))
            continue;
        const ints behind = (ints)load_strip(pixels, i);
        const floats shown = sums->clear * unpack_channel(behind, ALPHA);
        const floats alpha = 1 - sums->clear + shown;
        const vec3 under = unpack_color(behind);
        const vec3 sum = scale_add(sums->color, splat(COLOR_UNIT),
                                   scale(is_linear ? decode_srgb(under) : under, shown));
        const vec3 color = scale(sum, 1 / alpha);
        const ints packed = pack_color(is_linear ? encode_srgb(color) : color, alpha);
        store_strip(pixels, i, (floats)choose(is_covered, packed, behind));
    }
    write_lines(pass->target->pixels, pass, bin, pixels);
}

// A pixel's distance is that of the splat at which half of its light is gone.
static void take_distances(bin_pixels distances, const bin *bin)
{
    for (size_t i = 0; i < BIN_STRIPS; i++) {
        const mask is_clear = less(splat(0.5f), bin->sums[i].clear);
        if (!all(is_clear))
            store_strip(distances, i,
                        choose(is_clear, load_strip(distances, i),
                               (floats)gather(bin->keys, 2 * bin->medians[i])));
    }
}

// The maps show that same splat. Like a point, it faces the camera.
static void write_maps(const splat_pass *pass, const bin *bin)
{
    const target *target = pass->target;
    for (int32_t y = 0; y < bin->tile->height; y++)
        for (int32_t x = 0; x < bin->tile->width; x++) {
            const int32_t patch = y / PATCH_HEIGHT * PATCH_COLUMNS + x / PATCH_WIDTH;
            const int32_t strip = patch * STRIPS + y / STRIP_HEIGHT % STRIPS;
            const int32_t lane = y % STRIP_HEIGHT * PATCH_WIDTH + x % PATCH_WIDTH;
            if (bin->sums[strip].clear[lane] > 0.5f)
                continue;
            const splat_key key = bin->keys[bin->medians[strip][lane]];
            const size_t index = line_start(pass, bin, y) + (size_t)x;
            if (target->parts)
                target->parts[index] = (int32_t)splat_pass_part(pass, key.footprint);
            if (target->faces)
                target->faces[index] = -1;
            if (target->normals)
                vector_store_floats(target->normals + 3 * index, pass->frame->view.back);
        }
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

// Splats that lie behind translucent meshes. The layers of those meshes cut each pixel's line of
// sight into slabs. The splats of a slab are blended as usual, and their colour is then replaced by
// what it looks like through the layers in front of the slab. What the slabs leave clear shows the
// meshes' own finished pixel, so a mesh that is perfectly clear changes nothing.

// What splats make of a bin's pixels: a premultiplied colour, and the share of light that passes.
typedef float bin_floats[BIN_SIZE][BIN_SIZE];
typedef struct splat_sums {
    alignas(CACHE_LINE) bin_floats colors[3];
    bin_floats clear;
} splat_sums;

// At each pixel of a bin, the splats from the near distance up to, but not including, the far.
typedef struct splat_slab {
    alignas(CACHE_LINE) bin_floats nears;
    bin_floats fars;
    splat_sums sums;
} splat_slab;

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

// Fills the slab's sums, where its near distance is less than its far. Returns false, and fills
// nothing, if no splat lies within the slab.
static bool blend_slab(const splat_pass *pass, const tile *tile, const splat_key *keys,
                       uint32_t count, splat_slab *slab)
{
    bin bin;
    bin.tile = tile;
    start_bin(&bin, slab->fars);
    floats nearest = splat(INFINITY), farthest = splat(0);
    for (size_t i = 0; i < BIN_STRIPS; i++) {
        const floats near = load_strip(slab->nears, i), far = load_strip(slab->fars, i);
        const mask has_room = less(near, far);
        bin.starts[i] = near;
        // A pixel with an empty slab must not keep its patch open.
        bin.sums[i].clear = choose(has_room, splat(1), splat(0));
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
    for (size_t i = 0; i < BIN_STRIPS; i++) {
        store_strip(slab->sums.colors[0], i, bin.sums[i].color.x * COLOR_UNIT);
        store_strip(slab->sums.colors[1], i, bin.sums[i].color.y * COLOR_UNIT);
        store_strip(slab->sums.colors[2], i, bin.sums[i].color.z * COLOR_UNIT);
        store_strip(slab->sums.clear, i, bin.sums[i].clear);
    }
    return true;
}

// Lays the sums over the target's pixels.
static void lay_sums_over(const splat_pass *pass, const tile *tile, const splat_sums *sums)
{
    bin bin;
    bin.tile = tile;
    for (size_t i = 0; i < BIN_STRIPS; i++) {
        const vec3 color = {load_strip(sums->colors[0], i), load_strip(sums->colors[1], i),
                            load_strip(sums->colors[2], i)};
        bin.sums[i] = (strip_sums){scale(color, splat(1 / COLOR_UNIT)), load_strip(sums->clear, i)};
    }
    lay_over(pass, &bin, true);
}

typedef struct veiled_bin {
    const splat_pass *pass;
    tile *tile; // Placed on the bin.
    const splat_key *keys;
    uint32_t count;
    splat_slab slab;       // A pixel's near distance is infinite until its first layer.
    splat_sums behind_all; // The slabs so far, as they look through their layers.
} veiled_bin;

INLINE void store_stamp(bin_floats to, size_t index, floats value)
{
    for (size_t row = 0; row < STAMP_HEIGHT; row++)
        memcpy(&to[PIXEL_Y(index) + row][PIXEL_X(index)], (const float *)&value + row * STAMP_WIDTH,
               sizeof(quad));
}

INLINE vec3 load_color(splat_sums *from, size_t index)
{
    return (vec3){load_stamp(from->colors[0], BIN_SIZE, index),
                  load_stamp(from->colors[1], BIN_SIZE, index),
                  load_stamp(from->colors[2], BIN_SIZE, index)};
}

// Splats and stacks each hold either linear light or stored values.
INLINE vec3 convert(vec3 color, bool is_linear, bool wants_linear)
{
    if (is_linear == wants_linear)
        return color;
    return is_linear ? encode_srgb(color) : decode_srgb(at_most(color, gray(splat(1))));
}

INLINE vec3 look_through_stack(const veiled_bin *bin, size_t index, vec3 color)
{
    const bool is_physical = look_is_physical(&bin->pass->frame->look);
    const layer_stack *stack = layer_stack_at(bin->tile, index);
    vec3 light = multiply_add(convert(color, bin->pass->is_linear, is_physical), stack->passing,
                              stack->light.total);
    if (is_physical)
        light = tone_map(light, stack->light.tone);
    return convert(light, is_physical, bin->pass->is_linear);
}

// Adds the slab that ends at the tile's `depths`, in the pixels of the listed stamps that have an
// id.
static void add_slab(void *context)
{
    veiled_bin *bin = context;
    const tile *tile = bin->tile;
    const uint16_t *first = tile->layers.stamps, *end = first + tile->layers.stamp_count;
    splat_slab *slab = &bin->slab;
    memset(slab->fars, 0, sizeof slab->fars);
    for (const uint16_t *index = first; index < end; index++) {
        const floats depth = load_floats(tile->depths + *index);
        const floats far = choose(
            is_drawn(depth), distance_at_depth(&bin->pass->frame->view, depth), splat(INFINITY));
        store_stamp(slab->fars, *index, choose(is_covered(tile, *index), far, splat(0)));
    }
    const bool has_splats = blend_slab(bin->pass, tile, bin->keys, bin->count, slab);
    for (const uint16_t *index = first; index < end; index++) {
        const floats near = load_stamp(slab->nears, BIN_SIZE, *index),
                     far = load_stamp(slab->fars, BIN_SIZE, *index);
        store_stamp(slab->nears, *index, choose(is_covered(tile, *index), far, near));
        if (!has_splats)
            continue;
        const floats alpha =
            choose(less(near, far), 1 - load_stamp(slab->sums.clear, BIN_SIZE, *index), splat(0));
        const vec3 own =
            scale(load_color(&slab->sums, *index), 1 / maximum(alpha, splat(LEAST_DIVISOR)));
        const floats clear = load_stamp(bin->behind_all.clear, BIN_SIZE, *index);
        const vec3 sum = scale_add(look_through_stack(bin, *index, own), clear * alpha,
                                   load_color(&bin->behind_all, *index));
        store_stamp(bin->behind_all.colors[0], *index, sum.x);
        store_stamp(bin->behind_all.colors[1], *index, sum.y);
        store_stamp(bin->behind_all.colors[2], *index, sum.z);
        store_stamp(bin->behind_all.clear, *index, clear * (1 - alpha));
    }
}

// The last slab ends at the opaque surfaces.
static void add_last_slab(veiled_bin *bin)
{
    tile *tile = bin->tile;
    layers *layers = &tile->layers;
    memcpy(tile->depths, layers->opaque_depths, sizeof layers->opaque_depths);
    layers->stamp_count = 0;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        if (has_stack(tile, i)) {
            layers->stamps[layers->stamp_count++] = (uint16_t)i;
            store_ints(tile->ids + i, splat_int(0));
        }
    }
    add_slab(bin);
}

NOINLINE void draw_veiled(const splat_pass *pass, tile *tile, const splat_key *keys, uint32_t count)
{
    const frame *frame = &pass->meshes;
    bin_clusters(frame, tile);
    if (!has_translucent_draws(tile))
        return;
    veiled_bin bin = {pass, tile, keys, .count = count};
    for (int32_t y = 0; y < BIN_SIZE; y++)
        for (int32_t x = 0; x < BIN_SIZE; x++) {
            bin.slab.nears[y][x] = INFINITY;
            bin.behind_all.clear[y][x] = 1;
        }
    find_opaque_surfaces(frame, tile);
    tile->layers.keeps_emitted = false;
    find_translucent_layers(frame, tile);
    stack_translucent_layers(frame, tile, add_slab, &bin);
    add_last_slab(&bin);
    lay_sums_over(pass, tile, &bin.behind_all);
}

void blend_splats(const splat_pass *pass, tile *tile, const splat_key *keys, uint32_t count)
{
    if (pass->has_veils && count > 0)
        draw_veiled(pass, tile, keys, count);
    const target *target = pass->target;
    const bool has_depth = pass->underlay || target->distances;
    bin bin;
    bin.tile = tile;
    alignas(CACHE_LINE) bin_pixels distances;
    if (has_depth)
        read_underlay(distances, pass, &bin, pass->underlay, 0);
    if (count)
        start_bin(&bin, has_depth ? distances : NULL);
    blend_keys(&bin, pass, keys, count, has_depth ? UP_TO_LIMIT : ANY_DISTANCE);
    if (count && (target->parts || target->faces || target->normals))
        write_maps(pass, &bin);
    if (count && target->distances)
        take_distances(distances, &bin);
    if (target->distances)
        write_lines(target->distances, pass, &bin, distances);
    if (target->pixels)
        lay_over(pass, &bin, count > 0);
}
