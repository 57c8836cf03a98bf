#include "viewer/loader.h"

#include "base/error.h"
#include "os/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

struct loader {
    string_list paths;
    tumble_load_options options;
    double transform[12];
    thread thread;
    atomic_int percent;
    atomic_bool is_cancelled, is_done;
    tumble_model *model;
    tumble_error error;
};

static bool note_progress(void *context, double fraction)
{
    loader *loader = context;
    loader->percent = (int)(100 * fraction);
    return !loader->is_cancelled;
}

static void load(void *context)
{
    loader *loader = context;
    loader->model = tumble_model_load_all((const char *const *)loader->paths.items,
                                          loader->paths.count, &loader->options, &loader->error);
    loader->is_done = true;
}

loader *loader_start(string_list *paths, const arguments *arguments,
                     const tumble_memory_file *memory_files, size_t memory_file_count,
                     tumble_error *error)
{
    loader *loader = calloc(1, sizeof *loader);
    if (!loader) {
        string_list_free(paths);
        error_out_of_memory(error);
        return NULL;
    }
    loader->paths = *paths;
    *paths = (string_list){0};
    loader->options = arguments_load_options(arguments, loader->transform);
    loader->options.progress = note_progress;
    loader->options.progress_context = loader;
    loader->options.memory_files = memory_files;
    loader->options.memory_file_count = memory_file_count;

    if (thread_start(&loader->thread, load, loader))
        return loader;
    error_set(error, TUMBLE_ERROR_MEMORY, "cannot start to load: the system gives no more threads");
    string_list_free(&loader->paths);
    free(loader);
    return NULL;
}

const string_list *loader_paths(const loader *loader)
{
    return &loader->paths;
}

int loader_percent(const loader *loader)
{
    return loader->percent;
}

bool loader_is_done(const loader *loader)
{
    return loader->is_done;
}

void loader_cancel(loader *loader)
{
    loader->is_cancelled = true;
}

tumble_model *loader_finish(loader *loader, string_list *paths, tumble_error *error)
{
    thread_join(&loader->thread);
    tumble_model *model = loader->model;
    *paths = loader->paths;
    *error = loader->error;
    free(loader);
    return model;
}
