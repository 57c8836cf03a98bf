#include "stage/picture.h"

#include "base/error.h"
#include "render/image.h"
#include "stage/compose.h"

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
