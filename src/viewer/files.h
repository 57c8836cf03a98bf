// Which files are on show. Others load in the background, and a change on disk loads these again.
#pragma once

#include "base/name_table.h"
#include "base/string_list.h"
#include "options/arguments.h"
#include "overlay/overlay.h"
#include "viewer/gallery/listing.h"
#include "viewer/task.h"

typedef enum arrival_kind {
    ARRIVAL_FIRST,  // The command line named the files.
    ARRIVAL_OTHER,  // The user has chosen other files.
    ARRIVAL_RELOAD, // A new version of the model on show.
} arrival_kind;

// One load, on a thread of its own.
typedef struct loader {
    task task;
    string_list paths;
    tumble_load_options options;
    char scene[CLIP_NUMBER_SIZE]; // The options may point here.
    tumble_model *model;          // The result, or NULL after a failure, which `error` describes.
    tumble_error error;
    bool may_spread; // Files that share an origin are loaded again, and the options then say so.
} loader;

typedef enum spreading { SPREAD_NEVER, SPREAD_ALWAYS, SPREAD_IF_NEEDED } spreading;

// An environment that the user has dropped on the window. Zero is none.
typedef struct dropped_environment {
    char *path;
    tumble_environment *light; // NULL until it has loaded, and after a failure.
    tumble_error error;
} dropped_environment;

typedef struct files {
    const arguments *arguments;
    tumble_model *model; // NULL until the first load ends. The viewer destroys it.
    string_list shown;   // The model's paths. Empty for the built-in sample.
    char title[OVERLAY_MAX_TEXT];

    const char *variant;      // The material variant that the next load asks for, or NULL.
    name_table variant_names; // Every name that has been chosen, since a running load may read one.

    const char *scene;                   // The scene that the next load asks for, or NULL.
    char scene_number[CLIP_NUMBER_SIZE]; // Holds `scene` once the user has chosen it.

    spreading spreading; // For the next load.
    bool is_spread;      // The files on show have been moved apart.

    loader loader;
    arrival_kind kind;         // Of the latest request.
    bool is_sample;            // The latest load is of the built-in sample.
    double now, load_start;    // In seconds, on the viewer's clock.
    double load_start_on_disk; // In seconds, on the clock that stamps files.
    int percent;               // The progress on show: -1 until the load has proved slow.
    string_list waiting;       // The paths to load once the cancelled loader has stopped.
    char *last_asked;          // Page Down goes on from this path, even if it failed to load.
    listing neighbours;
    bool knows_place; // `place` is for the model on show.
    char place[48];   // Such as "45 of 203"; empty when the folder has no other model.

    // The last environment that loaded, the one that the task is loading, and the next to load.
    dropped_environment environment, loading_environment, waiting_environment;
    task environment_task;
    // The last environment that was dropped, or else that of --environment; or NULL.
    const tumble_environment *light;
    const char *light_path;

    uint64_t loaded_stamp, polled_stamp; // Hashes of the files' states on disk.
    double next_poll;
} files;

typedef enum files_news { FILES_QUIET, FILES_PROGRESS, FILES_ARRIVAL, FILES_FAILURE } files_news;

// Starts to load the files of `arguments`, which must last, or else the sample. A folder
// starts nothing. Call files_free() whether or not it succeeds.
bool files_start(files *files, const arguments *arguments, const assets *assets,
                 tumble_error *error);
void files_free(files *files);

// On FILES_ARRIVAL the loader has a model, which files_accept() or files_refuse() must take.
files_news files_advance(files *files, double now, tumble_error *error);
double files_next_time(const files *files);

// Puts the loader's model on show. The caller has disposed of the model that was on show.
void files_accept(files *files);
void files_refuse(files *files);

// Loads these paths in place of the present files. Returns false when memory runs out.
bool files_ask_for(files *files, const char *const *paths, size_t path_count);
// Loads the present files again, apart or at their own coordinates. Returns false when memory runs
// out.
bool files_ask_to_spread(files *files, bool spreads);
// Loads another scene of the present files. Returns false when memory runs out.
bool files_ask_for_scene(files *files, size_t index);
// Loads the present files again. Returns false when memory runs out.
bool files_reload(files *files);
// Gives up the load that is under way, without waiting for it to stop.
void files_cancel(files *files);
// Asks for the next model in the folder, or with a `step` of -1 the previous. Returns false when
// there is none.
bool files_step(files *files, int step);

bool files_is_environment(const char *path);
// Loads an environment in the background. Returns false when memory runs out.
bool files_ask_for_environment(files *files, const char *path);
// On FILES_ARRIVAL the last environment has been destroyed, and `light` replaces it.
files_news files_advance_environment(files *files, tumble_error *error);

// Brings `place` up to date, which costs little when the model has not changed.
void files_find_place(files *files);

// Has later loads ask for this variant, or with NULL for none. Returns false when memory runs out.
bool files_set_variant(files *files, const char *name);

static inline bool files_is_loading(const files *files)
{
    return files->loader.task.is_under_way;
}

static inline bool files_shows_progress(const files *files)
{
    return files_is_loading(files) && files->percent >= 0 && !files->loader.task.is_cancelled;
}

// Gives the path of the first file on show, or "".
const char *files_first_path(const files *files);
