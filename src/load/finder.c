#include "load/finder.h"

#include "load/text/percent.h"
#include "os/memory.h"
#include "os/path.h"

#include <SDL_stdinc.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TAILS = 8 };

typedef struct search {
    finder *finder;
    const char *beside[2]; // Files whose folders are searched; the second may be NULL.
    char *path;
    bool has_non_file; // `path` holds the first thing of that name, in case no file has it.
} search;

static tumble_folder_cache *cache_of(finder *finder)
{
    const tumble_load_options *options = finder->reader->options;
    const bool shares = options->folder_cache && !options->memory_files && !finder->is_forked;
    return shares ? options->folder_cache : &finder->own_cache;
}

// Appends a name in the folder `path`, as it is spelled there.
static bool append_entry(finder *finder, char path[PATH_SIZE], const char *name, size_t length)
{
    const tumble_load_options *options = finder->reader->options;
    const size_t folder_end = strlen(path);
    if (finder->is_out_of_memory || !path_append(path, name, length))
        return false;
    if (source_probe(path, options) != ENTRY_MISSING)
        return true;
    path[folder_end] = '\0';
    const folder_query query = {path, name, length, finder->takes_lookalikes};
    char entry[PATH_SIZE];
    finder->is_out_of_memory = !folder_cache_find(cache_of(finder), options, query, entry);
    return *entry && path_append(path, entry, strlen(entry)) &&
           (!options->confine || source_probe(path, options) != ENTRY_MISSING);
}

// Memory files have no ".." entry, so there the path itself is shortened.
static bool append_parent(const finder *finder, char path[PATH_SIZE])
{
    if (!finder->reader->options->memory_files)
        return path_append(path, "../", 3);
    if (!*path)
        return false;
    path[strlen(path) - 1] = '\0';
    path[path_folder_length(path)] = '\0';
    return true;
}

// Follows `relative` from the folder `path`, a name at a time.
static bool follow(finder *finder, char path[PATH_SIZE], const char *relative)
{
    while (*relative) {
        const size_t length = strcspn(relative, "/");
        if (length == 2 && relative[0] == '.' && relative[1] == '.') {
            if (!append_parent(finder, path))
                return false;
        } else if (length > 1 || (length == 1 && *relative != '.')) {
            if (!append_entry(finder, path, relative, length) ||
                (relative[length] && !path_append(path, "/", 1)))
                return false;
        }
        relative += length + (relative[length] == '/');
    }
    return true;
}

static bool try_path(search *search, const char *beside, const char *folder, const char *name)
{
    char path[PATH_SIZE] = "";
    if (!path_append(path, beside, (size_t)path_folder_length(beside)) ||
        !follow(search->finder, path, folder) ||
        (*path_file_name(path) && !path_append(path, "/", 1)) ||
        !follow(search->finder, path, name))
        return false;
    const entry_kind kind = source_probe(path, search->finder->reader->options);
    if (kind == ENTRY_FILE || (kind != ENTRY_MISSING && !search->has_non_file)) {
        memcpy(search->path, path, strlen(path) + 1);
        search->has_non_file = kind != ENTRY_FILE;
    }
    return kind == ENTRY_FILE;
}

static bool try_beside(search *search, const char *folder, const char *name)
{
    return try_path(search, search->beside[0], folder, name) ||
           (search->beside[1] && try_path(search, search->beside[1], folder, name));
}

// "a/b/c.png", "b/c.png" and "c.png": the folders that were copied along with the model.
static bool try_tails(search *search, const char *name)
{
    size_t slash_count = 0;
    for (const char *at = name; *at; at++)
        slash_count += *at == '/';
    if (*name == '/' ? try_path(search, "/", "", name) : try_beside(search, "", name))
        return true;
    for (const char *at = name; *at; at++)
        if (*at == '/' && --slash_count < MAX_TAILS && at[1] && try_beside(search, "", at + 1))
            return true;
    return false;
}

static bool try_usual_folders(search *search, const char *name)
{
    static const char *const folders[] = {
        "textures/",
        "texture/",
        "tex/",
        "maps/",
        "images/",
        "materials/",
        "materials/textures/",
        "../",
        "../textures/",
        "../texture/",
        "../tex/",
        "../maps/",
        "../images/",
        "../materials/",
        "../materials/textures/",
    };
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (try_beside(search, folders[i], name))
            return true;
    // SketchUp's is named after the model, and so is the one that an FBX file unpacks into.
    const char *model = path_file_name(search->finder->reader->source.path);
    char folder[PATH_SIZE] = "";
    return path_append(folder, model, (size_t)(path_extension(model) - model)) &&
           (try_beside(search, folder, name) ||
            (path_append(folder, ".fbm", 4) && try_beside(search, folder, name)));
}

static bool try_name(search *search, const char *name)
{
    const char *file_name = path_file_name(name);
    if (try_tails(search, name) || (*file_name && try_usual_folders(search, file_name)))
        return true;
    // "C:wall.png" is in the current folder of a Windows drive.
    const bool has_drive = SDL_isalpha(name[0]) && name[1] == ':' && name[2] && name[2] != '/';
    return has_drive &&
           (try_tails(search, name + 2) || try_usual_folders(search, path_file_name(name + 2)));
}

// Turns a URL's "%20" into the byte that it stands for. False when there was none.
static bool decode_escapes(char *name)
{
    char *written = name;
    const char *read = name;
    while (*read)
        *written++ = percent_decode_next(&read);
    *written = '\0';
    return written != read;
}

static bool is_beside(const char *path, const char *other)
{
    return path_folder_length(path) == path_folder_length(other) &&
           strncmp(path, other, (size_t)path_folder_length(path)) == 0;
}

bool finder_find(finder *finder, const char *name, const char *named_in, char path[PATH_SIZE])
{
    const char *model = finder->reader->source.path;
    *path = '\0';
    search search = {finder, {named_in, is_beside(named_in, model) ? NULL : model}, path, false};
    if (SDL_strncasecmp(name, "file://", 7) == 0)
        name += 7;
    char plain[PATH_SIZE] = "";
    if (!path_append(plain, name, strlen(name)))
        return false;
    for (char *at = plain; *at; at++)
        if (*at == '\\')
            *at = '/';
    return try_name(&search, plain) || (decode_escapes(plain) && try_name(&search, plain)) ||
           search.has_non_file;
}

bool finder_find_lookalike(finder *finder, const char *name, const char *named_in,
                           char path[PATH_SIZE])
{
    finder->takes_lookalikes = true;
    const bool is_found = finder_find(finder, name, named_in, path);
    finder->takes_lookalikes = false;
    return is_found;
}

bool finder_find_beside(finder *finder, const char *name, const char *named_in,
                        char path[PATH_SIZE])
{
    *path = '\0';
    return try_beside(&(search){finder, {named_in}, path, false}, "", name);
}

void finder_describe(const finder *finder, const char *named_in, char places[PATH_SIZE])
{
    const char *model = finder->reader->source.path;
    const char *first = path_folder_length(named_in) ? named_in : "./";
    const char *second = path_folder_length(model) ? model : "./";
    if (is_beside(named_in, model))
        snprintf(places, PATH_SIZE, "%.*s", path_folder_length(first), first);
    else
        snprintf(places, PATH_SIZE, "%.*s, %.*s", path_folder_length(first), first,
                 path_folder_length(second), second);
}

void finder_free(finder *finder)
{
    folder_cache_free(&finder->own_cache);
}
