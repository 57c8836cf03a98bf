#include "stage/compose.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"
#include "math/blend.h"
#include "render/image.h"
#include "render/workers.h"
#include "stage/annotations.h"

#include <assert.h>

#define HASH_FIELD(hash, field) hash_bytes(hash, &(field), sizeof(field))

// The look has padding, so its fields are hashed one by one. A pane is all doubles, and has none.
uint64_t render_request_hash(const render_request *request)
{
    const tumble_look *look = &request->look;
    const uint64_t integers[] = {
        request->revision,
        (uintptr_t)request->model,
        (uintptr_t)look->environment,
        (uintptr_t)look->detail,
        (uintptr_t)look->attribute,
        look->shading,
        look->style,
        look->channel,
        look->cull,
        look->lights,
        look->background,
        look->draft,
        look->no_shadows,
        look->ground_shadow,
        look->preset,
        look->backdrop,
    };
    const float floats[] = {look->line_width, look->point_size, look->exposure, look->light_angle,
                            look->backdrop_blur};
    uint64_t hash = HASH_FIELD(HASH_FIELD(HASH_START, integers), floats);
    hash = HASH_FIELD(HASH_FIELD(hash, look->section), look->height_range);
    hash = HASH_FIELD(hash, request->pane);
    if (look->hidden_classes)
        hash = hash_bytes(hash, look->hidden_classes, TUMBLE_CLASS_COUNT);
    const bool *hidden = look->hidden_parts;
    return hidden ? hash_bytes(hash, hidden, tumble_model_part_count(request->model)) : hash;
}

static_assert(sizeof(void *) != 8 || sizeof(tumble_look) == 152,
              "render_request_hash() must cover each field of the look");

uint32_t compose_background(uint32_t color, background_rule rule)
{
    return rule == BACKGROUND_CLEAR ? 0 : rule == BACKGROUND_OPAQUE ? color | 0xff000000 : color;
}

bool compose_check_render(const tumble_renderer *renderer, tumble_status status,
                          tumble_error *error)
{
    return status == TUMBLE_OK ||
           error_set(error, status, "%s", tumble_renderer_error(renderer)->message);
}

// What a comparison's reference has and the model lacks shows as a blue veil over the picture.
// The reference is drawn by itself, from pale grey where the model still has its surface to blue
// where that is far away. Its blue is then laid over the frame, wherever the reference is in front.

#define MOST_OPACITY 0.7

// The reference keeps its own unit, so the camera and the section go to its coordinates. A
// conversion only scales and moves.
static bool render_reference(const analysis *analysis, tumble_camera camera, tumble_look look,
                             const tumble_image *image, tumble_error *error)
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
        return false;
    const tumble_status status =
        tumble_render(renderer, analysis->request.reference, &camera, &look, image);
    const bool is_drawn = compose_check_render(renderer, status, error);
    tumble_renderer_destroy(renderer);
    return is_drawn;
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

// Draws in the overlay's pane, whose frame has depths. `look` is the one that drew the model there.
// It does nothing unless the stage shows a comparison in which something was removed.
static bool draw_removed(const stage *stage, const tumble_look *look, overlay *overlay,
                         tumble_error *error)
{
    const analysis *analysis = stage_shown_analysis(stage, ANALYSIS_COMPARISON);
    const tumble_image frame = pane_image(overlay->pane, &overlay->frame);
    if (!analysis || !analysis->comparison.reference_map || !frame.pixels ||
        look->channel != TUMBLE_CHANNEL_DEVIATION)
        return true;
    const tumble_model *reference = analysis->request.reference;
    const size_t count = (size_t)frame.width * frame.height;
    SCOPED_FREE uint32_t *pixels = memory_allocate(count, sizeof *pixels);
    SCOPED_FREE float *depth = memory_allocate(count, sizeof *depth);
    SCOPED_FREE bool *hidden = memory_zeroed(tumble_model_part_count(reference), sizeof(bool));
    if (!pixels || !depth || !hidden)
        return error_out_of_memory(error);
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
    const tumble_image veil = {pixels, depth, frame.width, .height = frame.height};
    if (!render_reference(analysis, overlay->pane->camera, own, &veil, error))
        return false;
    find_opacities(&veil, &frame, analysis->comparison.conversion.z.z);
    lay_over(&frame, &veil);
    return true;
}

// The whole frame.

composition composition_of(const stage *stage, const pane panes[PANE_COUNT],
                           tumble_renderer *renderer, pane_renderer *render_pane, void *context)
{
    const settings *settings = &stage->settings;
    return (composition){
        .stage = stage,
        .panes = panes,
        .ruler = settings->ruler,
        .needs_depth = settings->shows_grid || settings->shows_defects || settings->reference ||
                       settings->ruler.point_count > 0,
        .workers = renderer_workers(renderer),
        .render_pane = render_pane,
        .context = context,
    };
}

static render_request request_for_pane(const composition *composition, const stage *stage,
                                       const overlay *overlay)
{
    tumble_look look = stage_look(stage);
    look.detail = stage->settings.detail == DETAIL_AUTO ? stage->detail : NULL;
    look.background = compose_background(look.background, composition->background);
    look.ground_shadow &= composition->background != BACKGROUND_CLEAR;
    look.backdrop &= composition->background != BACKGROUND_CLEAR;
    if (look.channel == TUMBLE_CHANNEL_HEIGHT)
        annotations_height_range(stage, look.height_range);
    // Lines go by the picture's size and not the display's scale, so a file matches the window.
    const double width = overlay->metric.line_width;
    look.line_width = (float)(width > 0 ? width : floor(overlay->pane->area.height / 1000));
    const tumble_model *model = stage_drawn_model(stage, &look);
    return (render_request){model, stage->revision, *overlay->pane, look};
}

bool compose_frame(const composition *composition, overlay *overlay, tumble_error *error)
{
    assert(composition->render_pane && (overlay->frame.depth || !composition->needs_depth));
    const stage *stage = composition->stage;
    overlay->workers = composition->workers;
    for (int i = stage_first_pane(stage); i < PANE_COUNT; i++) {
        overlay->pane = &composition->panes[i];
        const struct stage shown = stage_in_pane(stage, i);
        const render_request request = request_for_pane(composition, &shown, overlay);
        if (!composition->render_pane(composition->context, i, &request, &overlay->frame, error) ||
            !draw_removed(&shown, &request.look, overlay, error))
            return false;
        annotations_draw(&shown, i, &composition->ruler, overlay);
    }
    overlay->pane = NULL;
    for (int i = stage_first_pane(stage); i < PANE_COUNT; i++)
        annotations_draw_dividers(overlay, composition->panes[i].area);
    annotations_draw_legends(stage, &composition->ruler, overlay);
    return !overlay->is_out_of_memory || error_out_of_memory(error);
}
