#include "load/image/set.h"

#include "os/memory.h"
#include "os/path.h"

#include <stdio.h>
#include <string.h>

bool image_set_begin(image_set *set, reader *reader, size_t count)
{
    set->reader = reader;
    set->items = memory_zeroed(count, sizeof(named_image));
    set->named = memory_zeroed(count, sizeof(named_image *));
    return set->items && set->named;
}

void image_set_free(image_set *set)
{
    for (size_t i = 0; i < set->keys.names.count; i++) {
        prepared_image_free(&set->items[i].prepared);
        free(set->items[i].problem);
    }
    name_table_free(&set->keys);
    name_table_free(&set->names);
    free(set->items);
    free(set->named);
}

static const char *fallback_of(texture_role role)
{
    return role == TEXTURE_COLOR ? "the material's colour is shown" : "it is left out";
}

// Converting a model's images seldom updates the names in it.
static bool find_converted(image_set *set, const texture_request *request, char path[PATH_SIZE])
{
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".tga"};
    const int stem = (int)(path_extension(request->name) - request->name);
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        char name[PATH_SIZE];
        snprintf(name, sizeof name, "%.*s%s", stem, request->name, extensions[i]);
        if (finder_find(set->reader->finder, FIND_IMAGE, name, request->named_in, path))
            return true;
    }
    return false;
}

static bool find_file(image_set *set, const texture_request *request, char path[PATH_SIZE])
{
    if (finder_find(set->reader->finder, FIND_IMAGE, request->name, request->named_in, path) ||
        (request->other_name && finder_find(set->reader->finder, FIND_IMAGE, request->other_name,
                                            request->named_in, path)))
        return true;
    if (find_converted(set, request, path) || finder_find(set->reader->finder, FIND_LOOKALIKE_IMAGE,
                                                          request->name, request->named_in, path)) {
        reader_warn(set->reader, TUMBLE_WARNING_SUBSTITUTED_FILE, request->named_in, request->line,
                    "texture '%s' was not found; %s is used instead", request->name, path);
        return true;
    }
    reader_warn(set->reader, TUMBLE_WARNING_MISSING_FILE, request->named_in, request->line,
                "texture '%.300s' %s; %s", request->name, finder_not_found(set->reader->finder),
                fallback_of(request->role));
    return false;
}

static bool add_image(image_set *set, const texture_request *request, named_image **added)
{
    // The slash keeps a path apart from any address.
    char key[1 + PATH_SIZE] = "/";
    if (request->bytes)
        snprintf(key, sizeof key, "%p", request->bytes);
    else if (!find_file(set, request, key + 1))
        return true;
    const uint32_t number = name_table_add(&set->keys, key);
    if (number == NO_NAME)
        return false;
    named_image *item = *added = &set->items[number];
    if (item->request)
        return true;
    item->request = request;
    item->path = request->bytes ? NULL : set->keys.names.items[number] + 1;
    return !item->path || reader_add_source_path(set->reader, item->path);
}

bool image_set_find(image_set *set, const texture_request *request, named_image **found)
{
    char key[3 * PATH_SIZE + 32];
    snprintf(key, sizeof key, "%p\n%s\n%s\n%s", request->bytes, request->named_in, request->name,
             request->other_name ? request->other_name : "");
    const size_t known_count = set->names.names.count;
    const uint32_t name = name_table_add(&set->names, key);
    if (name == NO_NAME || (name == known_count && !add_image(set, request, &set->named[name])))
        return false;
    *found = set->named[name];
    return true;
}

static void prepare_job(void *context, uint32_t job, uint32_t worker)
{
    image_set *set = context;
    if (set->is_cancelled)
        return;
    named_image *item = &set->items[job];
    tumble_error error;
    if (!image_prepare(&item->prepared, item->request, item->path, item->uses,
                       set->keys.names.count, set->reader->options, &error)) {
        item->problem = strdup(error.message);
        item->status = item->problem ? error.status : TUMBLE_ERROR_MEMORY;
    }
    const double fraction = (double)++set->prepared_count / (double)set->keys.names.count;
    // Worker 0 is the loading thread.
    if (worker == 0 && !reader_texture_progress(set->reader, fraction))
        set->is_cancelled = true;
}

bool image_set_prepare(image_set *set)
{
    reader *reader = set->reader;
    pool_run(reader->pool, (uint32_t)set->keys.names.count, prepare_job, set);
    if (set->is_cancelled)
        return false;
    for (size_t i = 0; i < set->keys.names.count; i++) {
        const named_image *item = &set->items[i];
        const texture_request *request = item->request;
        if (item->status == TUMBLE_ERROR_MEMORY)
            return reader_fail(reader, TUMBLE_ERROR_MEMORY, "out of memory for texture '%.300s'",
                               request->name);
        if (item->status != TUMBLE_OK)
            reader_warn(reader, TUMBLE_WARNING_UNREADABLE_FILE, request->named_in, request->line,
                        "texture '%.300s' %s; %s", request->name, item->problem,
                        fallback_of(request->role));
    }
    return true;
}
