#include "viewer/state.h"

#include "base/error.h"
#include "base/name_table.h"
#include "base/text.h"
#include "options/part_glob.h"
#include "os/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// In seconds.
static const double LOAD_POLL = 0.01, DISK_POLL = 0.25;
static const double PROGRESS_DELAY = 0.15; // A quicker load shows no progress, and so no flicker.

static bool copy_paths(string_list *list, const char *const *paths, size_t count)
{
    string_list_free(list);
    for (size_t i = 0; i < count; i++) {
        if (!string_list_add(list, paths[i], strlen(paths[i]))) {
            string_list_free(list);
            return false;
        }
    }
    return true;
}

static void set_title(files *files, const string_list *paths)
{
    enum { ROOM_FOR_COUNT = 32 };
    text_printable(files->title, sizeof files->title - ROOM_FOR_COUNT,
                   path_file_name(paths->items[0]));
    if (paths->count > 1)
        snprintf(strchr(files->title, '\0'), ROOM_FOR_COUNT, " and %zu more", paths->count - 1);
}

const char *viewer_title(const viewer *viewer)
{
    return viewer->files.title;
}

static bool load_waiting(viewer *viewer, const tumble_memory_file *sample, size_t sample_count,
                         tumble_error *error)
{
    files *files = &viewer->files;
    if (!viewer->model)
        set_title(files, &files->waiting);
    files->is_sample = sample != NULL;
    files->percent = -1;
    files->load_start = viewer->now;
    files->load_start_on_disk = disk_clock();
    files->loader = loader_start(&files->waiting, &viewer->settings, sample, sample_count, error);
    return files->loader != NULL;
}

bool files_start(viewer *viewer, const tumble_memory_file *sample, size_t sample_count,
                 tumble_error *error)
{
    const text_list given = viewer->settings.files;
    string_list *waiting = &viewer->files.waiting;
    if (given.count > 0)
        return copy_paths(waiting, given.items, given.count) ? load_waiting(viewer, NULL, 0, error)
                                                             : error_out_of_memory(error);
    viewer->settings.is_spinning = true;
    return copy_paths(waiting, &sample->name, 1) ? load_waiting(viewer, sample, sample_count, error)
                                                 : error_out_of_memory(error);
}

void files_free(files *files)
{
    if (files->loader) {
        string_list paths;
        loader_cancel(files->loader);
        tumble_model_destroy(loader_finish(files->loader, &paths, &(tumble_error){0}));
        string_list_free(&paths);
    }
    string_list_free(&files->shown);
    string_list_free(&files->waiting);
    free(files->last_asked);
}

static void ask_for(viewer *viewer, const char *const *paths, size_t path_count, bool is_reload)
{
    files *files = &viewer->files;
    if (!copy_paths(&files->waiting, paths, path_count)) {
        viewer_announce(viewer, "Out of memory");
        return;
    }
    files->is_reload = is_reload;
    if (files->loader)
        loader_cancel(files->loader);
}

void viewer_open(viewer *viewer, const char *const *paths, size_t path_count)
{
    if (path_count > 0)
        ask_for(viewer, paths, path_count, false);
}

void files_step(viewer *viewer, int step)
{
    files *files = &viewer->files;
    const text_list shown = viewer->settings.files;
    const char *from = files->last_asked ? files->last_asked : shown.count ? shown.items[0] : "";
    char *path = disk_next_model(from, step);
    if (!path) {
        viewer_announce(viewer, "No other model in this folder");
        return;
    }
    free(files->last_asked);
    files->last_asked = path;
    viewer_open(viewer, (const char *[]){path}, 1);
}

// Parts go by name, since an edit may have added some or changed their order.
// A new one is as --hide and --only say, and so is any whose name there is no memory to keep.
static void keep_hidden_parts(const stage *before, stage *after)
{
    name_table hidden = {0}, shown = {0};
    char path[PART_PATH_SIZE];
    for (size_t part = 0; part < tumble_model_part_count(before->model); part++)
        name_table_add(before->hidden_parts[part] ? &hidden : &shown,
                       part_path(path, before->model, part));
    for (size_t part = 0; part < tumble_model_part_count(after->model); part++) {
        const char *name = part_path(path, after->model, part);
        if (name_table_find(&hidden, name) != NO_NAME)
            after->hidden_parts[part] = true;
        else if (name_table_find(&shown, name) != NO_NAME)
            after->hidden_parts[part] = false;
    }
    name_table_free(&hidden);
    name_table_free(&shown);
}

// Places and names mean nothing in another model. The look and the direction of view carry over.
static void forget_model(settings *settings)
{
    view_settings *view = &settings->view;
    view->eye.is_set = view->target.is_set = view->orthographic_height.is_set = false;
    settings->hide.count = settings->only.count = settings->label_count = 0;
    settings->has_ruler = false;
    memset(settings->look.section, 0, sizeof settings->look.section);
    if (settings->files.count == 0)
        settings->is_spinning = false;
}

static void show_paths(viewer *viewer, string_list *paths)
{
    files *files = &viewer->files;
    set_title(files, paths);
    free(files->last_asked);
    files->last_asked = NULL;
    if (files->is_sample)
        return;
    string_list_free(&files->shown);
    files->shown = *paths;
    *paths = (string_list){0};
    viewer->settings.files = (text_list){(const char **)files->shown.items, files->shown.count};

    // A file that changed while it was being read may be newer than the model.
    const disk_stamp stamp = disk_stamp_of(&viewer->model->catalog.source_paths);
    const bool is_stale =
        stamp.last_changed > files->load_start_on_disk && stamp.last_changed <= disk_clock();
    files->loaded_stamp = files->polled_stamp = is_stale ? 0 : stamp.hash;
}

static bool show_model(viewer *viewer, tumble_model *model, string_list *paths, tumble_error *error)
{
    const bool is_reload = viewer->files.is_reload;
    const bool is_first_choice = !viewer->model && !viewer->files.has_changed_choice;
    if (!is_reload && !is_first_choice)
        forget_model(&viewer->settings);
    stage stage;
    if (!stage_open(&stage, model, &viewer->settings)) {
        tumble_model_destroy(model);
        return error_out_of_memory(error);
    }
    if (is_reload)
        keep_hidden_parts(&viewer->stage, &stage);
    stage_close(&viewer->stage);
    tumble_model_destroy(viewer->model);
    viewer->stage = stage;
    viewer->model = model;
    viewer->models_loaded++;

    show_paths(viewer, paths);
    panels_show_warnings(viewer);
    if (is_reload)
        viewer_announce(viewer, "Reloaded");
    else
        motion_arrange(viewer, true);
    return true;
}

static void fail_load(viewer *viewer, const tumble_error *error)
{
    if (viewer->model)
        panels_show_error(viewer, error, "; kept the model on show");
    else
        viewer_fail(viewer, error);
}

static void finish_load(viewer *viewer)
{
    files *files = &viewer->files;
    string_list paths;
    tumble_error error;
    tumble_model *model = loader_finish(files->loader, &paths, &error);
    files->loader = NULL;
    if (files->waiting.count > 0) {
        files->has_changed_choice = true;
        tumble_model_destroy(model);
    } else if (!model || !show_model(viewer, model, &paths, &error)) {
        fail_load(viewer, &error);
    }
    string_list_free(&paths);
    viewer_request_frame(viewer);
}

// A change must have stood for a whole poll, so that a file is not read while it is being written.
static void poll_disk(viewer *viewer)
{
    files *files = &viewer->files;
    files->next_poll = viewer->now + DISK_POLL;
    if (files->shown.count == 0)
        return;
    const uint64_t stamp = disk_stamp_of(&viewer->model->catalog.source_paths).hash;
    if (stamp != files->loaded_stamp && stamp == files->polled_stamp) {
        files->loaded_stamp = stamp;
        ask_for(viewer, viewer->settings.files.items, viewer->settings.files.count, true);
    }
    files->polled_stamp = stamp;
}

void files_advance(viewer *viewer)
{
    files *files = &viewer->files;
    if (files->loader && loader_is_done(files->loader))
        finish_load(viewer);
    if (!files->loader && files->waiting.count == 0 && viewer->now >= files->next_poll)
        poll_disk(viewer);
    tumble_error error;
    if (!files->loader && files->waiting.count > 0 && !load_waiting(viewer, NULL, 0, &error))
        fail_load(viewer, &error);
    if (files->loader && viewer->now >= files->load_start + PROGRESS_DELAY &&
        files->percent != loader_percent(files->loader)) {
        files->percent = loader_percent(files->loader);
        viewer_request_frame(viewer);
    }
}

double files_next_time(const viewer *viewer)
{
    const files *files = &viewer->files;
    return files->loader || files->waiting.count > 0 ? viewer->now + LOAD_POLL : files->next_poll;
}
