#include "viewer/state.h"

#include "base/error.h"
#include "options/command.h"
#include "os/memory.h"
#include "os/path.h"
#include "viewer/picture.h"
#include "write/png.h"

#include <stdio.h>
#include <string.h>

// A terminal's cells stand for too few pixels to make a picture of.
static double enlargement(const viewer *viewer)
{
    const frames *frames = &viewer->frames;
    const double longest = fmax(frames->width, frames->height);
    return metric_has_cells(&frames->metric) ? ceil(settings_default().width / longest) : 1;
}

void share_command(viewer *viewer, int unused)
{
    (void)unused;
    const tumble_camera *camera = motion_take_camera(viewer);
    const rectangle area = viewer_pane(viewer)->area;
    settings settings = viewer->settings;
    settings.view.is_quad = false;
    settings.has_size = true;
    settings.width = (uint32_t)(area.width * enlargement(viewer));
    settings.height = (uint32_t)(area.height * enlargement(viewer));

    char *command = command_for_view(&settings, camera, viewer->model, viewer->stage.hidden_parts);
    if (!command) {
        viewer_announce(viewer, "Out of memory");
        return;
    }
    viewer_announce(viewer, "Copied the command for this view");
    viewer->front_end.share_command(viewer->front_end.context, command);
    free(command);
}

enum { MAX_STEM = 200, NAME_SIZE = MAX_STEM + 32 };

// ship.obj gives ship-001.png, or the next number that is free, in the current folder.
static void choose_name(const viewer *viewer, char name[NAME_SIZE])
{
    const text_list files = viewer->settings.files;
    const char *model = files.count > 0 ? path_file_name(files.items[0]) : "tumble";
    const size_t length = (size_t)(path_extension(model) - model);
    const int stem = length < MAX_STEM ? (int)length : MAX_STEM;
    unsigned number = 1;
    do
        snprintf(name, NAME_SIZE, "%.*s-%03u.png", stem, model, number++);
    while (disk_has(name));
}

static bool save_picture(viewer *viewer, char name[NAME_SIZE], tumble_error *error)
{
    tumble_image image = {
        .width = (uint32_t)(viewer->frames.width * enlargement(viewer)),
        .height = (uint32_t)(viewer->frames.height * enlargement(viewer)),
    };
    pane panes[PANE_COUNT];
    memcpy(panes, viewer->panes, sizeof panes);
    panes_arrange(panes, viewer->settings.view.is_quad, image.width, image.height);

    image.pixels = memory_allocate((size_t)image.width * image.height, sizeof *image.pixels);
    picture_maker *maker = picture_maker_create(viewer->renderer);
    bool is_done = image.pixels && maker
                       ? picture_draw_panes(maker, &viewer->stage, panes, &image, error)
                       : error_out_of_memory(error);
    frames_restart_refinement(&viewer->frames);
    choose_name(viewer, name);
    is_done = is_done && save_png(&image, name, error);
    picture_maker_destroy(maker);
    free(image.pixels);
    return is_done;
}

void share_picture(viewer *viewer, int unused)
{
    (void)unused;
    motion_take_camera(viewer);
    char name[NAME_SIZE];
    tumble_error error;
    if (save_picture(viewer, name, &error))
        viewer_announce(viewer, "Saved %s", name);
    else
        panels_show_error(viewer, &error, "; saved no picture");
}
