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
    const float last = GROUND_SIZE - 1.5f;
    const floats distance = -from[2] / along[2];
    const floats column = clamp(from[0] + distance * along[0], 0, last),
                 row = clamp(from[1] + distance * along[1], 0, last);
    const mask is_inside = less(along[2], splat(0)) & less(splat(0), minimum(column, row)) &
                           less(maximum(column, row), splat(last));
    if (!any(is_inside))
        return splat(0);
    const ints at = to_ints(row) * GROUND_SIZE + to_ints(column);
    const floats across = column - round_down(column), down = row - round_down(row);
    floats sides[2];
    for (int i = 0; i < 2; i++) {
        const floats left = (floats)gather(ground->darkness[i], at);
        sides[i] = mul_add((floats)gather(ground->darkness[i] + 1, at) - left, across, left);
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

INLINE floats fade_to_border(const frame *frame, const tile *tile, size_t index)
{
    const pixel_centers at = centers_of(tile, index);
    const float width = BORDER_FADE * (float)MIN(frame->width, frame->height);
    return fade_from_ends(at.x + (float)tile->x, frame->width, width) *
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
    return with_sign_of(choose(less(x, splat(0)), 0.5f - turns, turns), y);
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

void find_backdrop(ints *colors, const frame *frame, const tile *tile, size_t index)
{
    const pixel_centers seen = place_in_view(&frame->view, tile, index);
    *colors = frame->look.backdrop ? show_environment(frame, seen)
                                   : splat_int((int32_t)frame->look.background);
    if (frame->lighting.ground)
        *colors = darken(*colors, find_ground_shadow(&frame->view, frame->lighting.ground, seen) *
                                      fade_to_border(frame, tile, index));
}

void lay_backdrop(const frame *frame, tile *tile, bool is_empty)
{
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_seen = is_empty ? mask_from_bits(0) : is_drawn(load_floats(tile->depths + i));
        if (all(is_seen))
            continue;
        ints colors;
        find_backdrop(&colors, frame, tile, i);
        store_ints(tile->colors + i, choose(is_seen, load_ints(tile->colors + i), colors));
    }
}
