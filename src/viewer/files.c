#include "viewer/files.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "load/formats.h"
#include "math/bounds.h"
#include "model/info.h"
#include "os/file.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct disk_stamp {
    uint64_t hash;       // Changes when any of the files changes, goes or comes back.
    double last_changed; // In seconds, on disk_clock().
} disk_stamp;

static void stamp_file(disk_stamp *stamp, size_t number, const char *path)
{
    const file_state state = file_state_of(path);
    if (state.kind == ENTRY_MISSING)
        return;
    const uint64_t facts[] = {number, state.number, state.size, state.stamp};
    stamp->hash = hash_bytes(stamp->hash, facts, sizeof facts);
    stamp->last_changed = fmax(stamp->last_changed, state.change_time);
}

// A missing texture that comes reloads them all, so the first few are enough to watch.
static void stamp_missing_images(disk_stamp *stamp, const files *files)
{
    enum { MAX_WATCHED = 32 };
    const tumble_load_options options = {.confine = files->arguments->confine};
    string_list found = {0};
    load_find_missing_images(model_missing_images(files->model), MAX_WATCHED, &options, &found);
    for (size_t i = 0; i < found.count; i++)
        stamp_file(stamp, i, found.items[i]);
    string_list_free(&found);
}

static disk_stamp disk_stamp_of(const files *files)
{
    disk_stamp stamp = {.hash = HASH_START};
    const string_list *paths = model_source_paths(files->model);
    for (size_t i = 0; i < paths->count; i++)
        stamp_file(&stamp, i, paths->items[i]);
    stamp_missing_images(&stamp, files);
    return stamp;
}

// Gives the time of day in seconds, as files are stamped with it.
static double disk_clock(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// In seconds.
static const double LOAD_POLL = 0.01, DISK_POLL = 0.25;
static const double PROGRESS_DELAY = 0.15; // A quicker load shows no progress, and so no flicker.

static bool ask_for(files *files, const char *const *paths, size_t count, arrival_kind kind)
{
    string_list_free(&files->waiting);
    if (!string_list_append(&files->waiting, &(string_list){(char **)paths, .count = count})) {
        string_list_free(&files->waiting);
        return false;
    }
    files->kind = kind;
    files->loader.task.is_cancelled = true;
    return true;
}

static bool ask_again(files *files, arrival_kind kind)
{
    return ask_for(files, (const char *const *)files->shown.items, files->shown.count, kind);
}

static void set_title(files *files, const string_list *paths)
{
    enum { ROOM_FOR_COUNT = 32 };
    text_printable(files->title, sizeof files->title - ROOM_FOR_COUNT,
                   path_file_name(paths->items[0]));
    if (paths->count > 1)
        snprintf(strchr(files->title, '\0'), ROOM_FOR_COUNT, " and %zu more", paths->count - 1);
}

const char *files_first_path(const files *files)
{
    return files->shown.count > 0 ? files->shown.items[0] : "";
}

// Each of a pack's models stands at or near the origin, where it hides the others. The parts of an
// assembly and the tiles of a survey do not.
static bool do_files_share_origin(const tumble_model *model)
{
    const size_t count = model_file_paths(model)->count;
    tumble_bounds *boxes = model_file_bounds(model);
    bool is_shared = boxes && count > 1;
    for (size_t i = 0; is_shared && i < count; i++)
        is_shared = vector_length(bounds_clamp(boxes[i], (vector){0})) <=
                    0.5 * vector_length(bounds_size(boxes[i]));
    free(boxes);
    return is_shared;
}

static void load(void *context)
{
    files *files = context;
    loader *loader = &files->loader;
    const char *const *paths = (const char *const *)loader->paths.items;
    loader->model =
        tumble_model_load_all(paths, loader->paths.count, &loader->options, &loader->error);
    if (loader->model && loader->may_spread && do_files_share_origin(loader->model)) {
        tumble_model_destroy(loader->model);
        loader->options.flags |= TUMBLE_LOAD_SPREAD;
        loader->model =
            tumble_model_load_all(paths, loader->paths.count, &loader->options, &loader->error);
    }
    if (loader->model && files->arguments->settings.look.style == TUMBLE_OUTLINE)
        model_prepare_outline(loader->model, loader->options.threads);
}

// The files are among `sample` unless that is NULL.
static bool load_waiting(files *files, const tumble_memory_file *sample, size_t sample_count,
                         tumble_error *error)
{
    if (!files->model)
        set_title(files, &files->waiting);
    assert(files->waiting.count > 0 && !files_is_loading(files));
    files->is_sample = sample != NULL;
    files->percent = -1;
    files->load_start = files->now;
    files->load_start_on_disk = disk_clock();
    loader *loader = &files->loader;
    string_list_free(&loader->paths);
    loader->paths = files->waiting;
    files->waiting = (string_list){0};
    loader->options = arguments_load_options(files->arguments);
    loader->options.variant = files->variant;
    loader->options.flags |= TUMBLE_LOAD_ALL_MORPHS; // The controls have a slider for each.
    loader->options.flags &= ~(uint64_t)TUMBLE_LOAD_SPREAD;
    loader->options.flags |= files->spreading == SPREAD_ALWAYS ? TUMBLE_LOAD_SPREAD : 0;
    loader->may_spread = files->spreading == SPREAD_IF_NEEDED;
    memcpy(loader->scene, files->scene_number, sizeof loader->scene);
    loader->options.scene = files->scene == files->scene_number ? loader->scene : files->scene;
    loader->options.progress = task_note_progress;
    loader->options.progress_context = &loader->task;
    if (sample) {
        loader->options.memory_files = sample;
        loader->options.memory_file_count = sample_count;
    }
    return task_start(&loader->task, load, files) ||
           error_set(error, TUMBLE_ERROR_MEMORY,
                     "cannot start to load: the system gives no more threads");
}

// Environments.

bool files_is_environment(const char *path)
{
    return path_has_extension(path, ".hdr") || path_has_extension(path, ".exr");
}

static void load_environment(void *context)
{
    dropped_environment *dropped = context;
    dropped->light = tumble_environment_load(dropped->path, &dropped->error);
}

static void free_environment(dropped_environment *dropped)
{
    free(dropped->path);
    tumble_environment_destroy(dropped->light);
    *dropped = (dropped_environment){0};
}

bool files_ask_for_environment(files *files, const char *path)
{
    free_environment(&files->waiting_environment);
    files->waiting_environment.path = strdup(path);
    return files->waiting_environment.path;
}

files_news files_advance_environment(files *files, tumble_error *error)
{
    dropped_environment *loading = &files->loading_environment;
    if (!loading->path && files->waiting_environment.path) {
        *loading = files->waiting_environment;
        files->waiting_environment.path = NULL;
        if (task_start(&files->environment_task, load_environment, loading))
            return FILES_QUIET;
        error_out_of_memory(&loading->error);
    } else if (!task_poll(&files->environment_task)) {
        return FILES_QUIET;
    }
    if (!loading->light) {
        *error = loading->error;
        free_environment(loading);
        return FILES_FAILURE;
    }
    free_environment(&files->environment);
    files->environment = *loading;
    files->light = loading->light;
    files->light_path = loading->path;
    *loading = (dropped_environment){0};
    return FILES_ARRIVAL;
}

// Models.

bool files_start(files *files, const arguments *arguments, const assets *assets,
                 tumble_error *error)
{
    files->arguments = arguments;
    files->light = assets->environment;
    files->light_path = arguments->environment_path;
    files->spreading = arguments->transform.spreads ? SPREAD_ALWAYS : SPREAD_NEVER;
    files->variant = arguments->variant;
    files->scene = arguments->scene;
    const text_list given = arguments->files;
    if (given.count == 1 && listing_can_enter(given.items[0]))
        return true;
    const tumble_memory_file *sample = given.count > 0 ? NULL : assets->sample_files;
    return ask_for(files, sample ? &sample->name : given.items, MAX(given.count, 1), ARRIVAL_FIRST)
               ? load_waiting(files, sample, assets->sample_file_count, error)
               : error_out_of_memory(error);
}

void files_free(files *files)
{
    task_cancel(&files->loader.task);
    task_cancel(&files->environment_task);
    free_environment(&files->environment);
    free_environment(&files->loading_environment);
    free_environment(&files->waiting_environment);
    files_refuse(files);
    string_list_free(&files->shown);
    string_list_free(&files->waiting);
    free(files->last_asked);
    listing_free(&files->neighbours);
    name_table_free(&files->variant_names);
}

bool files_set_variant(files *files, const char *name)
{
    const uint32_t number = name ? name_table_add(&files->variant_names, name) : 0;
    if (number != NO_NAME)
        files->variant = name ? files->variant_names.names.items[number] : NULL;
    return number != NO_NAME;
}

bool files_ask_for_scene(files *files, size_t index)
{
    snprintf(files->scene_number, sizeof files->scene_number, "#%zu", index + 1);
    files->scene = files->scene_number;
    return ask_again(files, ARRIVAL_OTHER);
}

bool files_ask_for(files *files, const char *const *paths, size_t path_count)
{
    files->scene = NULL;
    files->spreading = files->arguments->transform.spreads ? SPREAD_ALWAYS : SPREAD_NEVER;
    return ask_for(files, paths, path_count, ARRIVAL_OTHER);
}

bool files_ask_to_spread(files *files, bool spreads)
{
    files->spreading = spreads ? SPREAD_ALWAYS : SPREAD_NEVER;
    return ask_again(files, ARRIVAL_OTHER);
}

bool files_reload(files *files)
{
    files->spreading = files->is_spread ? SPREAD_ALWAYS : SPREAD_NEVER;
    return ask_again(files, ARRIVAL_RELOAD);
}

void files_cancel(files *files)
{
    string_list_free(&files->waiting);
    files->loader.task.is_cancelled = true;
}

// Lists the models beside `path`, and counts those that come before it. Its own file may be gone.
static size_t find_place(files *files, const char *path)
{
    const listing *models = &files->neighbours;
    listing_read_beside(&files->neighbours, path);
    size_t place = 0;
    while (place < models->count && listing_compare(models->items[place].path, path) < 0)
        place++;
    return place;
}

void files_find_place(files *files)
{
    if (!files->knows_place && files->shown.count == 1) {
        const size_t place = find_place(files, files_first_path(files)),
                     count = files->neighbours.count;
        const bool is_listed = place < count && strcmp(files->neighbours.items[place].path,
                                                       files_first_path(files)) == 0;
        files->place[0] = '\0';
        if (is_listed && count > 1)
            snprintf(files->place, sizeof files->place, "%zu of %zu", place + 1, count);
        files->knows_place = true;
    }
}

bool files_step(files *files, int step)
{
    const text_list given = files->arguments->files;
    const char *shown = files->model || !given.count ? files_first_path(files) : given.items[0];
    const char *from = files->last_asked ? files->last_asked : shown;
    const listing *models = &files->neighbours;
    const size_t place = find_place(files, from);
    const bool is_listed = place < models->count && strcmp(models->items[place].path, from) == 0;
    if (models->count <= is_listed)
        return false;
    const size_t next = (step > 0 ? place + is_listed : place + models->count - 1) % models->count;
    free(files->last_asked);
    files->last_asked = strdup(models->items[next].path);
    return files_ask_for(files, (const char *[]){models->items[next].path}, 1);
}

void files_refuse(files *files)
{
    tumble_model_destroy(files->loader.model);
    string_list_free(&files->loader.paths);
    files->loader.model = NULL;
}

void files_accept(files *files)
{
    loader *loader = &files->loader;
    const bool was_a_step =
        files->last_asked && strcmp(files->last_asked, loader->paths.items[0]) == 0;
    files->model = loader->model;
    loader->model = NULL;
    files->is_spread = loader->options.flags & TUMBLE_LOAD_SPREAD && loader->paths.count > 1;
    set_title(files, &loader->paths);
    free(files->last_asked);
    files->last_asked = NULL;
    if (files->is_sample)
        return;
    string_list_free(&files->shown);
    files->shown = loader->paths;
    loader->paths = (string_list){0};
    if (files->kind != ARRIVAL_RELOAD)
        files->knows_place = false;
    if (files->kind != ARRIVAL_RELOAD && !was_a_step)
        listing_note_recent(files_first_path(files));

    // A file that changed while it was being read may be newer than the model.
    const disk_stamp stamp = disk_stamp_of(files);
    const bool is_stale =
        stamp.last_changed > files->load_start_on_disk && stamp.last_changed <= disk_clock();
    files->loaded_stamp = files->polled_stamp = is_stale ? 0 : stamp.hash;
}

// A change must have stood for a whole poll, so that a file is not read while it is being written.
static void poll_disk(files *files)
{
    files->next_poll = files->now + DISK_POLL;
    if (files->shown.count == 0)
        return;
    const uint64_t stamp = disk_stamp_of(files).hash;
    if (stamp != files->loaded_stamp && stamp == files->polled_stamp) {
        files->loaded_stamp = stamp;
        files_reload(files);
    }
    files->polled_stamp = stamp;
}

files_news files_advance(files *files, double now, tumble_error *error)
{
    files->now = now;
    if (task_poll(&files->loader.task)) {
        *error = files->loader.error;
        if (!files->loader.task.is_cancelled)
            return files->loader.model ? FILES_ARRIVAL : FILES_FAILURE;
        files_refuse(files);
    }
    if (!files_is_loading(files) && files->waiting.count == 0 && now >= files->next_poll)
        poll_disk(files);
    if (!files_is_loading(files) && files->waiting.count > 0 &&
        !load_waiting(files, NULL, 0, error))
        return FILES_FAILURE;
    if (!files_is_loading(files) || now < files->load_start + PROGRESS_DELAY ||
        files->percent == files->loader.task.percent)
        return FILES_QUIET;
    files->percent = files->loader.task.percent;
    return FILES_PROGRESS;
}

double files_next_time(const files *files)
{
    const bool is_busy = files_is_loading(files) || files->waiting.count > 0 ||
                         files->loading_environment.path || files->waiting_environment.path;
    return is_busy ? files->now + LOAD_POLL : files->next_poll;
}
