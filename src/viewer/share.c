// Takes the view elsewhere, as a command or as a picture.
#include "viewer/state.h"

#include "base/arena.h"
#include "base/error.h"
#include "options/command.h"
#include "os/memory.h"

void share_command(viewer *viewer)
{
    workspace *workspace = &viewer->workspace;
    const stage *stage = &workspace->stage;
    motion_take_camera(&workspace->motion);
    const motion whole = motion_without_dock(&workspace->motion), *motion = &whole;
    const tumble_camera *camera = &motion_active_pane(motion)->camera;
    const rectangle area = stage_is_quad(stage) ? motion_active_pane(motion)->area
                                                : (rectangle){0, 0, motion->width, motion->height};
    arguments now = *viewer->arguments;
    now.variant = viewer->files.variant;
    now.files = (text_list){(const char **)viewer->files.shown.items, viewer->files.shown.count};
    now.settings = stage->settings;
    now.scene = viewer->files.scene;
    now.transform.spreads = viewer->files.is_spread;
    now.environment_path = stage->settings.look.environment ? viewer->files.light_path : NULL;
    // Once the view has left the file's camera, the command gives the view by its numbers.
    char camera_number[CLIP_NUMBER_SIZE];
    snprintf(camera_number, sizeof camera_number, "#%zu", stage->camera);
    const bool is_at_home = camera_hash(camera) == camera_hash(&motion->homes[PANE_MAIN]);
    now.settings.view.camera = stage->camera && is_at_home ? camera_number : NULL;
    now.settings.is_side_by_side = stage_is_side_by_side(stage);
    char clip_number[CLIP_NUMBER_SIZE];
    stage_note_clip(stage, &now.settings, clip_number);
    now.width = (uint32_t)area.width * export_enlargement(workspace);
    now.height = (uint32_t)area.height * export_enlargement(workspace);

    SCOPED(string_list_free) string_list morphs = {0};
    const bool has_morphs = stage_note_morphs(stage, &morphs);
    now.settings.morphs = (text_list){(const char **)morphs.items, morphs.count};
    SCOPED_FREE char *command =
        has_morphs ? command_for_view(&now, camera, stage->model, stage->hidden_parts) : NULL;
    if (!command) {
        notices_announce(&workspace->notices, "Out of memory");
        return;
    }
    notices_announce(&workspace->notices, "Copied the command for this view");
    viewer->front_end.share_command(viewer->front_end.context, command);
}

static bool save_picture(viewer *viewer, char name[PATH_SIZE], tumble_error *error)
{
    workspace *workspace = &viewer->workspace;
    tumble_image image = {
        .width = workspace->motion.width * export_enlargement(workspace),
        .height = workspace->motion.height * export_enlargement(workspace),
    };
    pane panes[PANE_COUNT];
    const motion whole = motion_without_dock(&workspace->motion);
    memcpy(panes, whole.panes, sizeof panes);
    panes_arrange(panes, stage_pane_count(&workspace->stage), image.width, image.height);

    SCOPED_FREE uint32_t *pixels = image.pixels =
        memory_allocate((size_t)image.width * image.height, sizeof *pixels);
    export_choose_path(name, "", &viewer->files, ".png");
    SCOPED(picture_maker_free) picture_maker maker = {0};
    return (pixels || error_out_of_memory(error)) &&
           picture_maker_create(&maker, &viewer->arguments->renderer, error) &&
           picture_draw_panes(&maker, &workspace->stage, panes, &image, error) &&
           picture_save(&image, FORMAT_PNG, name, error);
}

void share_picture(viewer *viewer)
{
    workspace *workspace = &viewer->workspace;
    motion_take_camera(&workspace->motion);
    char name[PATH_SIZE];
    tumble_error error;
    if (save_picture(viewer, name, &error))
        notices_announce(&workspace->notices, "Saved %s", name);
    else
        notices_warn(&workspace->notices, "%s; saved no picture", error.message);
}
