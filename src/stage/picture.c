#include "stage/picture.h"

#include "base/error.h"
#include "render/image.h"
#include "stage/compose.h"

void picture_maker_free(picture_maker *maker)
{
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

static bool draw_without_text(picture_maker *maker, const stage *stage,
                              const pane panes[PANE_COUNT], const tumble_image *image,
                              const text_metric *metric, tumble_error *error)
{
    composition composition = composition_of(stage, panes, maker->renderer);
    composition.render_pane = render_pane;
    composition.context = maker->renderer;
    tumble_image frame = *image;
    if (!frame.depth && composition.needs_depth) {
        if (!LIST_RESERVE(maker->depth, image_stride(image) * image->height))
            return error_out_of_memory(error);
        frame.depth = maker->depth.items;
    }
    overlay_begin(&maker->overlay, &frame, metric);
    return compose_frame(&composition, &maker->overlay, error);
}

static void lay_out(pane panes[PANE_COUNT], const stage *stage, const tumble_camera *camera,
                    const tumble_image *image)
{
    for (int i = 0; i < PANE_COUNT; i++)
        panes[i].camera = *camera;
    panes_arrange(panes, stage_pane_count(stage), image->width, image->height);
    if (stage_is_quad(stage))
        panes_aim_sides(panes, stage->subject);
}

bool picture_draw_with_items(picture_maker *maker, const stage *stage, const tumble_camera *camera,
                             const tumble_image *image, const text_metric *metric,
                             tumble_error *error)
{
    pane panes[PANE_COUNT];
    lay_out(panes, stage, camera, image);
    return draw_without_text(maker, stage, panes, image, metric, error);
}

bool picture_draw_panes(picture_maker *maker, const stage *stage, const pane panes[PANE_COUNT],
                        const tumble_image *image, tumble_error *error)
{
    if (!maker->font && !(maker->font = font_create()))
        return error_out_of_memory(error);
    // Text keeps its share of a large picture, which will be seen shrunk.
    const double scale = fmax(1, floor(fmin(image->width, image->height) / 360.0) / 2);
    const text_metric metric = font_metric(maker->font, scale);
    if (!draw_without_text(maker, stage, panes, image, &metric, error))
        return false;
    // Captions can be spared, but labels and a ruler's length are what was asked for.
    const bool needs_text =
        stage->settings.label_count > 0 || stage->settings.ruler.point_count > 0;
    if (!font_paint(maker->font, &maker->overlay) && needs_text)
        return error_set(error, TUMBLE_ERROR_UNSUPPORTED, "cannot draw text: %s", FONT_ABSENCE);
    return true;
}

bool picture_draw(picture_maker *maker, const stage *stage, const tumble_camera *camera,
                  const tumble_image *image, tumble_error *error)
{
    pane panes[PANE_COUNT];
    lay_out(panes, stage, camera, image);
    return picture_draw_panes(maker, stage, panes, image, error);
}
