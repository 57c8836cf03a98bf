// What a comparison's reference has and the model lacks shows as a blue veil over the picture.
// The reference is drawn by itself, from pale grey where the model still has its surface to blue
// where that is far away. Its blue is then laid over the frame, wherever the reference is in front.
#include "base/arena.h"
#include "base/error.h"
#include "inspect/compare.h"
#include "math/blend.h"
#include "os/memory.h"
#include "render/image.h"

#include <string.h>

#define MOST_OPACITY 0.7

// The reference keeps its own unit, so the camera and the section go to its coordinates. The
// conversion only scales and moves.
static tumble_status render_reference(tumble_renderer *renderer, const tumble_model *reference,
                                      const affine *conversion, tumble_camera camera,
                                      const tumble_look *look, const tumble_image *veil)
{
    const double scale = conversion->z.z;
    vector_store(
        camera.target,
        vector_scale(vector_subtract(vector_from(camera.target), conversion->origin), 1 / scale));
    camera.distance /= scale;
    camera.orthographic_height /= scale;
    tumble_look own = {.shading = TUMBLE_HEADLIGHT,
                       .draft = true,
                       .line_width = look->line_width,
                       .point_size = look->point_size,
                       .hidden_parts = look->hidden_parts,
                       .hidden_classes = look->hidden_classes,
                       .attribute = look->attribute,
                       .channel = TUMBLE_CHANNEL_DEVIATION};
    memcpy(own.section, look->section, sizeof own.section);
    own.section[3] =
        (own.section[3] - vector_dot(vector_from(own.section), conversion->origin)) / scale;
    return tumble_render(renderer, reference, &camera, &own, veil);
}

// Leaves in each pixel of `veil` its opacity in the low half, and that times its brightness in the
// high half, each up to 255. The light scales red and blue alike, so their ratio gives the tint.
static void find_opacities(const tumble_image *veil, const tumble_image *frame, double scale)
{
    const uint32_t blue = tumble_channel_color(TUMBLE_CHANNEL_DEVIATION, -1);
    const double full_tint = 1 - (double)(blue >> 16) / (blue & 255);
    for (size_t y = 0; y < veil->height; y++)
        for (size_t x = 0; x < veil->width; x++) {
            uint32_t *pixel = &veil->pixels[y * veil->width + x];
            const uint32_t red = *pixel >> 16 & 255, bright = *pixel & 255;
            const float behind = frame->depth[y * image_stride(frame) + x];
            if (red >= bright ||
                (behind > 0 && veil->depth[y * veil->width + x] * scale >= behind)) {
                *pixel = 0;
                continue;
            }
            const double opacity =
                MOST_OPACITY * sqrt(fmin((1 - (double)red / bright) / full_tint, 1));
            *pixel = (uint32_t)(255 * opacity) |
                     (uint32_t)(255 * opacity * fmin((double)bright / (blue & 255), 1)) << 16;
        }
}

// The veil has one sample a pixel, so a small tent filter softens its edges.
static void lay_over(const tumble_image *frame, const tumble_image *veil)
{
    const uint32_t blue = tumble_channel_color(TUMBLE_CHANNEL_DEVIATION, -1);
    const size_t width = veil->width;
    const bool is_rgba = frame->format == TUMBLE_PIXELS_RGBA8; // In little-endian order.
    for (size_t y = 0; y < veil->height; y++) {
        const uint32_t *row = veil->pixels + y * width, *above = y > 0 ? row - width : row,
                       *below = y + 1 < veil->height ? row + width : row;
        for (size_t x = 0; x < width; x++) {
            const uint32_t sum =
                4 * row[x] + row[x - (x > 0)] + row[x + (x + 1 < width)] + above[x] + below[x];
            if (sum == 0)
                continue;
            const uint32_t opacity = sum & 0xffff;
            uint32_t color = 0xff000000;
            for (int shift = 0; shift < 24; shift += 8)
                color |= (blue >> shift & 255) * (sum >> 16) / opacity
                         << (is_rgba ? 16 - shift : shift);
            blend_pixel(&frame->pixels[y * image_stride(frame) + x], color, opacity / 8);
        }
    }
}

tumble_status tumble_render_removed(tumble_renderer *renderer, const tumble_model *model,
                                    const tumble_model *reference, const tumble_camera *camera,
                                    const tumble_look *look, const tumble_image *image,
                                    tumble_error *error)
{
    tumble_error own;
    error = error ? error : &own;
    if (!model || !reference || !camera || !look || !image || !image->pixels || !image->depth)
        return error_refuse(error,
                            "an argument is NULL, or the image lacks its pixels or its depth");
    if (!image_check(image, error))
        return error->status;
    if (!look->attribute)
        return TUMBLE_OK;
    const size_t count = (size_t)image->width * image->height;
    SCOPED_FREE uint32_t *pixels = memory_allocate(count, sizeof *pixels);
    SCOPED_FREE float *depth = memory_allocate(count, sizeof *depth);
    if (!pixels || !depth)
        return error_refuse(error, NULL);
    const tumble_image veil = {pixels, depth, image->width, .height = image->height};
    const affine conversion = comparison_conversion(model, reference);
    if (render_reference(renderer, reference, &conversion, *camera, look, &veil) != TUMBLE_OK) {
        *error = *tumble_renderer_error(renderer);
        return error->status;
    }
    find_opacities(&veil, image, conversion.z.z);
    lay_over(image, &veil);
    return TUMBLE_OK;
}
