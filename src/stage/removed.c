// The reference is drawn by itself, from pale grey where the model still has its surface to blue
// where that is far away. Its blue is then laid over the frame, wherever the reference is in front.
#include "stage/removed.h"

#include "base/error.h"
#include "os/memory.h"
#include "overlay/blend.h"
#include "render/image.h"

#define MOST_OPACITY 0.7

// The reference keeps its own unit, so the camera and the section go to its coordinates. A
// conversion only scales and moves.
static tumble_status render_reference(const analysis *analysis, tumble_camera camera,
                                      tumble_look look, const tumble_image *image,
                                      tumble_error *error)
{
    const affine *map = &analysis->comparison.conversion;
    const double scale = map->z.z;
    vector_store(camera.target,
                 vector_scale(vector_subtract(vector_from(camera.target), map->origin), 1 / scale));
    camera.distance /= scale;
    camera.orthographic_height /= scale;
    look.section[3] =
        (look.section[3] - vector_dot(vector_from(look.section), map->origin)) / scale;
    tumble_renderer *renderer = tumble_renderer_create(
        &(tumble_renderer_options){.threads = analysis->request.threads}, error);
    if (!renderer)
        return TUMBLE_ERROR_MEMORY;
    const tumble_status status =
        tumble_render(renderer, analysis->request.reference, &camera, &look, image);
    if (status != TUMBLE_OK)
        error_set(error, status, "%s", tumble_renderer_error(renderer)->message);
    tumble_renderer_destroy(renderer);
    return status;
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
                color |= (blue >> shift & 255) * (sum >> 16) / opacity << shift;

            blend_pixel(&frame->pixels[y * image_stride(frame) + x], color, opacity / 8);
        }
    }
}

bool removed_draw(const stage *stage, const tumble_look *look, overlay *overlay,
                  tumble_error *error)
{
    const analysis *analysis = stage_shown_analysis(stage, ANALYSIS_COMPARISON);
    const tumble_image frame = pane_image(overlay->pane, &overlay->frame);
    if (!analysis || !analysis->comparison.reference_map || !frame.pixels ||
        look->channel != TUMBLE_CHANNEL_DEVIATION)
        return true;
    const tumble_model *reference = analysis->request.reference;
    const size_t count = (size_t)frame.width * frame.height;
    const tumble_image veil = {memory_allocate(count, sizeof(uint32_t)),
                               memory_allocate(count, sizeof(float)), frame.width,
                               .height = frame.height};
    bool *hidden = memory_zeroed(tumble_model_part_count(reference), sizeof(bool));
    bool is_done = veil.pixels && veil.depth && hidden;
    if (!is_done) {
        error_out_of_memory(error);
    } else {
        settings_hidden_parts(&stage->settings, reference, hidden);
        if (look->hidden_parts)
            stage_hide_alike(hidden, reference, stage);
        tumble_look own = {.shading = TUMBLE_HEADLIGHT,
                           .draft = true,
                           .line_width = look->line_width,
                           .point_size = look->point_size,
                           .hidden_parts = hidden,
                           .hidden_classes = look->hidden_classes,
                           .attribute = analysis->comparison.reference_map,
                           .channel = TUMBLE_CHANNEL_DEVIATION};
        memcpy(own.section, look->section, sizeof own.section);
        is_done = render_reference(analysis, overlay->pane->camera, own, &veil, error) == TUMBLE_OK;
    }
    if (is_done) {
        find_opacities(&veil, &frame, analysis->comparison.conversion.z.z);
        lay_over(&frame, &veil);
    }
    free(veil.pixels);
    free(veil.depth);
    free(hidden);
    return is_done;
}
