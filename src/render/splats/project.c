// Projects splats into the picture, one a lane. docs/splatting.md derives the projection.
#include "render/shading/color.h"
#include "render/splats/splats.h"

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

void project_splats(const splat_pass *pass, splat_batch *batch)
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
