// What shows where nothing is drawn: the background or the environment, under the ground's shadow.
#include "render/shading/studio.h"

// Follows each line of sight down to the ground, and returns the darkness there.
INLINE floats find_ground_shadow(const view *view, const ground *ground, pixel_centers seen)
{
    floats from[3], along[3];
    for (int i = 0; i < 3; i++) {
        const float *row = ground->rows[i];
        const floats aside = seen.x * row[0] + seen.y * row[1];
        from[i] = view->is_orthographic ? aside + row[3] : splat(row[3]);
        along[i] = view->is_orthographic ? splat(-row[2]) : aside - row[2];
    }
    const float last = (float)ground->size - 1.5f;
    const floats distance = -from[2] / along[2];
    const floats column = clamp(from[0] + distance * along[0], 0, last),
                 row = clamp(from[1] + distance * along[1], 0, last);
    const mask is_inside = less(along[2], splat(0)) & less(splat(0), minimum(column, row)) &
                           less(maximum(column, row), splat(last));
    if (!any(is_inside))
        return splat(0);
    lane_array at;
    spill_into(&at, to_ints(row) * GROUND_SIZE + to_ints(column));
    const floats across = column - round_down(column), down = row - round_down(row);
    floats sides[2];
    for (int i = 0; i < 2; i++) {
        const texel_pair pair = fetch_row((const uint32_t *)ground->darkness[i], &at);
        sides[i] = mul_add((floats)pair.right - (floats)pair.left, across, (floats)pair.left);
    }
    return choose(is_inside, mul_add(sides[1] - sides[0], down, sides[0]), splat(0));
}

// The ground's shadow fades out over this share of the picture's shorter side, so that the picture
// has no visible edge on a page of its background's colour.
#define BORDER_FADE 0.15f

INLINE floats fade_from_ends(floats position, int32_t size, float width)
{
    const floats inward = ramp(minimum(position, (float)(size - 1) - position), 0, width);
    return inward * inward * (3 - 2 * inward);
}

// The ground's darkness at points of the tile, which are in pixels from its first centre.
INLINE floats shadow_at(const frame *frame, const tile *tile, pixel_centers at)
{
    const float width = BORDER_FADE * (float)MIN(frame->width, frame->height);
    return find_ground_shadow(&frame->view, frame->lighting.ground,
                              place_of_centers(&frame->view, tile, at)) *
           fade_from_ends(at.x + (float)tile->x, frame->width, width) *
           fade_from_ends(at.y + (float)tile->y, frame->height, width);
}

// The angle from +x toward +y, in turns from -0.5 to 0.5, to within two millionths of a turn.
INLINE floats turns_of(floats x, floats y)
{
    const floats wide = absolute(x), high = absolute(y);
    const floats slope = minimum(wide, high) / maximum(maximum(wide, high), splat(1e-30f));
    const floats square = slope * slope;
    floats turns =
        ((((0.0208351f * square - 0.085133f) * square + 0.180141f) * square - 0.3302995f) * square +
         0.999866f) *
        slope * (float)(0.5 / M_PI);
    turns = choose(less(wide, high), 0.25f - turns, turns);
    return flip_sign(choose(less(x, splat(0)), 0.5f - turns, turns), (ints)y);
}

INLINE vec3 add_rgbe(vec3 sum, ints pixel, floats weight)
{
    const floats scale = (floats)RGBE_SCALE_BITS(pixel >> 24 & 255);
    return scale_add(unpack_color(pixel), scale * (255 * weight), sum);
}

// Blends the four pixels of the panorama that are nearest to a direction.
INLINE vec3 read_panorama(const image *panorama, vec3 toward)
{
    const int32_t width = (int32_t)panorama->width, height = (int32_t)panorama->height;
    const floats level = square_root(toward.x * toward.x + toward.z * toward.z);
    const floats x = (turns_of(toward.x, toward.z) + 0.5f) * (float)width - 0.5f;
    const floats y = turns_of(toward.y, level) * (float)(2 * height) - 0.5f;
    const floats across = x - round_down(x), down = y - round_down(y);
    const ints column = clamp(to_ints(round_down(x)), -1, width - 1);
    const ints left = choose(less(column, splat_int(0)), splat_int(width - 1), column);
    const ints right = choose(less(column, splat_int(width - 1)), column + 1, splat_int(0));
    vec3 sum = gray(splat(0));
    for (int32_t i = 0; i < 2; i++) {
        const ints row = clamp(to_ints(round_down(y)) + i, 0, height - 1) * width;
        const floats weight = i ? down : 1 - down;
        sum = add_rgbe(sum, gather(panorama->pixels, row + left), weight * (1 - across));
        sum = add_rgbe(sum, gather(panorama->pixels, row + right), weight * across);
    }
    return sum;
}

// A backdrop is blurred as a mirror of that roughness would blur it. Up to this much blur the
// environment's maps are too coarse, and are mixed with its panorama.
#define SHARP_BLUR 0.05f

// An orthographic camera would see one direction only, so its backdrop is that of a lens of 45
// degrees, whose picture is this tall at a distance of 1.
#define ORTHOGRAPHIC_BACKDROP_HEIGHT 0.828f

INLINE ints show_environment(const frame *frame, pixel_centers seen)
{
    const lighting *lighting = &frame->lighting;
    const view *view = &frame->view;
    const float zoom = view->is_orthographic ? ORTHOGRAPHIC_BACKDROP_HEIGHT /
                                                   (view->pixel_height * (float)frame->height)
                                             : 1;
    const vec3 toward = {seen.x * zoom, seen.y * zoom, splat(-1)};
    const float blur = frame->look.backdrop_blur, softness = MIN(blur / SHARP_BLUR, 1);
    vec3 light = gray(splat(0));
    if (softness < 1)
        light = read_panorama(&lighting->environment->panorama, to_environment(lighting, toward));
    if (softness > 0) {
        reflection reflection;
        locate_reflection(&reflection, lighting, toward, splat(blur), true);
        light = mix(light, radiance(lighting, &reflection), splat(softness));
    }
    return pack_light(
        at_most(tone_map(scale(light, splat(lighting->gain)), splat(1)), gray(splat(1))));
}

// The shadow is black laid over sRGB values, so it looks the same if the background is added later.
INLINE ints darken(ints colors, floats shadow)
{
    const mask is_shaded = less(splat(0), shadow);
    if (!any(is_shaded))
        return colors;
    const floats kept = unpack_channel(colors, ALPHA) * (1 - shadow), alpha = kept + shadow;
    const vec3 color = scale(unpack_color(colors), kept / maximum(alpha, splat(LEAST_DIVISOR)));
    return choose(is_shaded, pack_color(color, alpha), colors);
}

INLINE ints unshadowed_backdrop(const frame *frame, const tile *tile, size_t index)
{
    return frame->look.backdrop ? show_environment(frame, place_in_view(&frame->view, tile, index))
                                : splat_int((int32_t)frame->look.background);
}

void find_backdrop(ints *colors, const frame *frame, const tile *tile, size_t index)
{
    *colors = unshadowed_backdrop(frame, tile, index);
    if (frame->lighting.ground)
        *colors = darken(*colors, shadow_at(frame, tile, centers_of(tile, index)));
}

// In a picture of at least this many pixels a side, the ground's shadow is so smooth that it is
// found only at the corners of square cells, and interpolated between them.
enum { LEAST_SMOOTH_SIDE = 400 };
enum { CELL_SIZE = 8, CELLS = TILE_WIDTH / CELL_SIZE, CORNERS = CELLS + 1 };

_Static_assert(TILE_WIDTH == TILE_HEIGHT, "a tile has as many rows of cells as columns");

// A fainter shadow than this changes no pixel.
#define FAINTEST_SHADOW 0.0019f

// Finds the shadow at the corners, row after row, and returns whether there is any.
INLINE bool shade_corners(float *corners, const frame *frame, const tile *tile)
{
    floats darkest = splat(0);
    for (int32_t i = 0; i < CORNERS * CORNERS; i += LANES) {
        const floats number = to_floats(lane_numbers() + i);
        const floats row = round_down((number + 0.5f) * (1.0f / CORNERS));
        const floats shadow = shadow_at(
            frame, tile, (pixel_centers){(number - row * CORNERS) * CELL_SIZE, row * CELL_SIZE});
        store_floats(corners + i, shadow);
        darkest = maximum(shadow, darkest);
    }
    return any(less(splat(FAINTEST_SHADOW), darkest));
}

// Darkens opaque colours, two channels with each multiplication.
INLINE ints darken_opaque(ints colors, floats shadow)
{
    const words kept = repeat_low_word(round_to_ints(256 - 256 * shadow));
    const channel_pairs pairs = split_channels(colors);
    return join_channels((channel_pairs){(shorts)(((words)pairs.red_blue * kept + 128) >> 8),
                                         (shorts)(((words)pairs.alpha_green * kept + 128) >> 8)}) |
           (int32_t)0xff000000;
}

// Darkens the `colors` of one cell, where nothing is drawn.
INLINE void darken_cell(tile *tile, int32_t column, int32_t row, const float *corners,
                        bool is_empty, bool is_opaque)
{
    const float *upper = corners + row * CORNERS + column, *lower = upper + CORNERS;
    if (MAX(MAX(upper[0], upper[1]), MAX(lower[0], lower[1])) <= FAINTEST_SHADOW)
        return;
    const float first_corner = upper[0], upper_slope = upper[1] - upper[0];
    const float left_slope = lower[0] - upper[0], twist = lower[1] - lower[0] - upper_slope;
    const size_t first = (size_t)PIXEL_INDEX(column * CELL_SIZE, row * CELL_SIZE);
#pragma GCC unroll 4
    for (size_t i = 0; i < CELL_SIZE * CELL_SIZE; i += LANES) {
        // A cell is two blocks in each of two rows of blocks.
        enum { HALF = CELL_SIZE * BLOCK_SIZE };
        const size_t offset = i / HALF * BLOCK_SIZE * TILE_WIDTH + i % HALF, index = first + offset;
        const mask is_seen =
            is_empty ? mask_from_bits(0) : is_drawn(load_floats(tile->depths + index));
        const ints place = lane_numbers() + (int32_t)offset;
        const floats across = to_floats(PIXEL_X(place)) / CELL_SIZE;
        const floats down = to_floats(PIXEL_Y(place)) / CELL_SIZE;
        const floats above = mul_add(across, splat(upper_slope), splat(first_corner));
        const floats change = mul_add(across, splat(twist), splat(left_slope));
        const floats shadow = mul_add(change, down, above);
        const ints colors = load_ints(tile->colors + index);
        store_ints(tile->colors + index,
                   choose(is_seen, colors,
                          is_opaque ? darken_opaque(colors, shadow) : darken(colors, shadow)));
    }
}

INLINE void darken_cells(tile *tile, const float *corners, bool is_empty, bool is_opaque)
{
    for (int32_t row = 0; row < CELLS; row++)
        for (int32_t column = 0; column < CELLS; column++)
            darken_cell(tile, column, row, corners, is_empty, is_opaque);
}

bool lay_backdrop(const frame *frame, tile *tile, bool is_empty)
{
    const bool has_ground = frame->lighting.ground;
    const bool is_smooth = MIN(frame->width, frame->height) >= LEAST_SMOOTH_SIDE;
    float corners[CORNERS * CORNERS + LANES];
    const bool has_cells = has_ground && is_smooth && shade_corners(corners, frame, tile);
    const bool is_exact = has_ground && !is_smooth;
    if (!frame->look.backdrop && !has_cells && !is_exact)
        return false;
    // A tile that is not empty already has the background.
    for (size_t i = 0; (is_empty || is_exact || frame->look.backdrop) && i < TILE_PIXELS;
         i += LANES) {
        const mask is_seen = is_empty ? mask_from_bits(0) : is_drawn(load_floats(tile->depths + i));
        if (all(is_seen))
            continue;
        ints colors;
        if (is_exact)
            find_backdrop(&colors, frame, tile, i);
        else
            colors = unshadowed_backdrop(frame, tile, i);
        store_ints(tile->colors + i, choose(is_seen, load_ints(tile->colors + i), colors));
    }
    const bool is_opaque = frame->look.backdrop || frame->look.background >> ALPHA == 255;
    // With constant flags, each loop has no branches.
    if (has_cells && is_opaque && is_empty)
        darken_cells(tile, corners, true, true);
    else if (has_cells && is_opaque)
        darken_cells(tile, corners, false, true);
    else if (has_cells)
        darken_cells(tile, corners, is_empty, false);
    return true;
}
