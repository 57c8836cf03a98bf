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
    SCOPED_FREE bool *hidden = memory_zeroed(tumble_model_part_count(reference), sizeof(bool));
    if (!hidden)
        return error_out_of_memory(error);
    settings_hidden_parts(&stage->settings, reference, hidden);
    if (look->hidden_parts)
        stage_hide_alike(hidden, reference, stage);
    tumble_look own = *look;
    own.hidden_parts = hidden;
    own.attribute = analysis->comparison.reference_map;
    tumble_renderer *renderer = tumble_renderer_create(
        &(tumble_renderer_options){.threads = analysis->request.threads}, error);
    const bool is_drawn =
        renderer && tumble_render_removed(renderer, analysis->request.model, reference,
                                          &overlay->pane->camera, &own, &frame, error) == TUMBLE_OK;
    tumble_renderer_destroy(renderer);
    return is_drawn;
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

// Pictures for files.

bool picture_maker_create(picture_maker *maker, const tumble_renderer_options *options,
                          tumble_error *error)
{
    *maker = (picture_maker){tumble_renderer_create(options, error), .font = font_create()};
    return maker->renderer && (maker->font || error_out_of_memory(error));
}

void picture_maker_free(picture_maker *maker)
{
    tumble_renderer_destroy(maker->renderer);
    font_destroy(maker->font);
    overlay_free(&maker->overlay);
    free(maker->depth.items);
}

static bool render_pane(void *renderer, int pane, const render_request *request,
                        const tumble_image *frame, tumble_error *error)
{
    (void)pane;
    const tumble_image image = pane_image(&request->pane, frame);
    const tumble_status status =
        tumble_render(renderer, request->model, &request->pane.camera, &request->look, &image);
    return compose_check_render(renderer, status, error);
}

bool picture_draw_panes(picture_maker *maker, const stage *stage, const pane panes[PANE_COUNT],
                        const tumble_image *image, tumble_error *error)
{
    const composition composition =
        composition_of(stage, panes, maker->renderer, render_pane, maker->renderer);
    tumble_image frame = *image;
    if (!frame.depth && composition.needs_depth) {
        if (!LIST_RESERVE(maker->depth, image_stride(image) * image->height))
            return error_out_of_memory(error);
        frame.depth = maker->depth.items;
    }
    // Text keeps its share of a large picture, which will be seen shrunk.
    const double scale = fmax(1, floor(fmin(image->width, image->height) / 360.0) / 2);
    const text_metric metric = maker->metric ? *maker->metric : font_metric(maker->font, scale);
    overlay_begin(&maker->overlay, &frame, &metric);
    if (!compose_frame(&composition, &maker->overlay, error))
        return false;
    // Captions can be spared, but labels and a ruler's length are what was asked for.
    const bool needs_text =
        stage->settings.label_count > 0 || stage->settings.ruler.point_count > 0;
    return maker->metric || font_paint(maker->font, &maker->overlay) || !needs_text ||
           error_set(error, TUMBLE_ERROR_UNSUPPORTED, "cannot draw text: %s", FONT_ABSENCE);
}

bool picture_draw(picture_maker *maker, const stage *stage, const tumble_camera *camera,
                  const tumble_image *image, tumble_error *error)
{
    pane panes[PANE_COUNT];
    for (int i = 0; i < PANE_COUNT; i++)
        panes[i].camera = *camera;
    panes_arrange(panes, stage_pane_count(stage), image->width, image->height);
    if (stage_is_quad(stage))
        panes_aim_sides(panes, stage->subject);
    return picture_draw_panes(maker, stage, panes, image, error);
}
