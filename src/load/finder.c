#include "load/finder.h"

#include "base/key_table.h"
#include "base/text.h"
#include "load/source.h"
#include "os/thread.h"

#include <assert.h>
#include <stdio.h>
#include <utf8proc.h>

// The listings of folders, indexed by names that ignore letter case.
struct tumble_folder_cache {
    mutex mutex;
    arena *arena, own_arena; // A cache that belongs to one finder is in that finder's arena.
    key_table folders;       // The folders that have been listed.
    key_table keys;          // From what make_key() writes to a place in `entries`.
    ARENA_LIST(const char *) entries; // Names as their folders spell them; empty if ambiguous.
};

struct finder {
    arena *arena;
    const tumble_load_options *options;
    const char *model;
    char link_target[PATH_SIZE]; // The model's real path if that is in another folder; or empty.
    // The real paths of the folders that the model may read, each ending in a slash; or empty.
    char roots[2][PATH_SIZE];
    char not_found[512];
    tumble_folder_cache *cache; // The options' cache, or `own_cache`.
    tumble_folder_cache own_cache;
};

// One call of finder_find().
typedef struct search {
    finder *finder;
    file_search kind;
    const char *neighbors[3]; // Files whose folders are searched, in order. Any may be NULL.
    char *result;
    bool has_non_file; // The result holds a folder or a device, in case no file has the name.
} search;

// Confinement

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Writes the real path with a final slash, so that "/a/b/" is no prefix of "/a/bc/".
static bool resolve(const char *path, char real[PATH_SIZE])
{
    return file_real_path(path, real) && (!*path_file_name(real) || path_append(real, "/", 1));
}

static void resolve_folder_of(const char *file, char real[PATH_SIZE])
{
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%.*s.", path_folder_length(file), file);
    if (!resolve(folder, real))
        *real = '\0';
}

static void choose_roots(finder *finder)
{
    const char *confine = finder->options->confine;
    resolve_folder_of(finder->model, finder->roots[0]);
    if (file_real_path(finder->model, finder->link_target))
        resolve_folder_of(finder->link_target, finder->roots[1]);
    if (strcmp(finder->roots[0], finder->roots[1]) == 0)
        *finder->link_target = *finder->roots[1] = '\0';
    if (!confine)
        return;
    *finder->roots[1] = '\0';
    if (file_kind(confine) == ENTRY_FILE)
        resolve_folder_of(confine, finder->roots[0]);
    else if (!resolve(confine, finder->roots[0]))
        *finder->roots[0] = '\0';
}

// Asset packs keep "meshes" and "textures" side by side. In a folder that holds everyone's files,
// such as the home folder, being side by side means nothing.
static bool is_in_sibling_textures(const char *real, const char *root)
{
    static const char *const siblings[] = {"textures/", "texture/", "tex/", "maps/", "materials/"};
    char parent[PATH_SIZE];
    snprintf(parent, sizeof parent, "%.*s", (int)strlen(root) - 1, root);
    parent[path_folder_length(parent)] = '\0';
    if (!*parent || !starts_with(real, parent))
        return false;
    for (size_t i = 0; i < COUNT_OF(siblings); i++)
        if (text_starts_caseless(real + strlen(parent), siblings[i]))
            return !folder_is_communal(parent);
    return false;
}

// Tells what is at the path, as far as the model may know. The folders above a root show, so that
// an absolute path can be followed down to the root. Every other step outside ends the walk, so
// "../private/../model/a.png" cannot reveal whether "private" exists.
static entry_kind probe(const search *search, const char *path)
{
    const finder *finder = search->finder;
    const entry_kind kind = source_probe(path, finder->options);
    if (kind == ENTRY_MISSING || finder->options->memory_files)
        return kind;
    char real[PATH_SIZE];
    if (!resolve(path, real))
        return ENTRY_MISSING;
    const bool allows_siblings = search->kind >= FIND_IMAGE && !finder->options->confine;
    for (size_t i = 0; i < COUNT_OF(finder->roots); i++) {
        const char *root = finder->roots[i];
        if (*root && (starts_with(real, root) || starts_with(root, real) ||
                      (allows_siblings && is_in_sibling_textures(real, root))))
            return kind;
    }
    return ENTRY_MISSING;
}

// Names that are spelled differently

typedef enum key_kind {
    KEY_FOLDED,   // Ignores letter case, Unicode's composition, and blanks against underscores.
    KEY_LOOKALIKE // Also makes one '*' of each run that is not ASCII, to match across encodings.
} key_kind;

// Writes the folder followed by the name's evened-out form. Returns false if the name has no such
// key: it is too long, or it is all ASCII and so has no lookalikes.
static bool make_key(char key[PATH_SIZE], key_kind kind, const char *folder, const char *name,
                     size_t length)
{
    const utf8proc_option_t steps = UTF8PROC_COMPOSE | (kind == KEY_FOLDED ? UTF8PROC_CASEFOLD : 0);
    utf8proc_int32_t normalized[PATH_SIZE + 1];
    utf8proc_ssize_t size = utf8proc_decompose(
        (const utf8proc_uint8_t *)name, (utf8proc_ssize_t)length, normalized, PATH_SIZE, steps);
    // A name that is not UTF-8 keeps its bytes.
    if (size >= 0 && size <= PATH_SIZE &&
        (size = utf8proc_reencode(normalized, size, steps)) >= 0) {
        name = (const char *)normalized;
        length = (size_t)size;
    }
    if (strlen(folder) + length + 2 > PATH_SIZE)
        return false;
    char *end = key + snprintf(key, PATH_SIZE, "%s", folder);
    bool has_run = false;
    for (size_t i = 0; i < length; i++) {
        const char c = name[i];
        if (kind == KEY_FOLDED || !(c & 0x80))
            *end++ = (char)(c == ' ' || c == '\t' ? '_' : ascii_lower(c));
        else if (i == 0 || !(name[i - 1] & 0x80))
            *end++ = '*';
        has_run |= (c & 0x80) != 0;
    }
    // The slash keeps the two kinds of key apart.
    if (kind == KEY_LOOKALIKE)
        *end++ = '/';
    *end = '\0';
    return kind == KEY_FOLDED || has_run;
}

void fold_name(char name[PATH_SIZE])
{
    char key[PATH_SIZE];
    if (make_key(key, KEY_FOLDED, "", name, strlen(name)))
        memcpy(name, key, strlen(key) + 1);
}

typedef struct listing {
    tumble_folder_cache *cache;
    const char *folder;
} listing;

// Of names that fold alike the least wins, so the order of a listing does not matter. Of two
// lookalikes neither wins.
static bool remember_entry(void *context, const char *name, size_t length)
{
    const listing *listing = context;
    tumble_folder_cache *cache = listing->cache;
    const char *copy = arena_text(cache->arena, name, length);
    for (key_kind kind = KEY_FOLDED; copy && kind <= KEY_LOOKALIKE; kind++) {
        char key[PATH_SIZE];
        if (!make_key(key, kind, listing->folder, name, length))
            continue;
        const uint32_t count = (uint32_t)cache->entries.count,
                       number = key_table_add(cache->arena, &cache->keys, text_key(0, key), count);
        if (number >= count && !ARENA_ADD(cache->arena, cache->entries, copy))
            return false;
        const char **known = &cache->entries.items[number];
        const int order = strcmp(copy, *known);
        if (kind == KEY_LOOKALIKE && order != 0)
            *known = "";
        else if (order < 0)
            *known = copy;
    }
    return copy;
}

// Appends to the folder `path` the name in that folder that differs only in its spelling.
static bool append_respelled(const search *search, char path[PATH_SIZE], const char *name,
                             size_t length)
{
    finder *finder = search->finder;
    tumble_folder_cache *cache = finder->cache;
    mutex_lock(&cache->mutex);
    const uint32_t count = cache->folders.count;
    if (key_table_add(cache->arena, &cache->folders, text_key(0, path), count) == count)
        source_list(path, finder->options, remember_entry, &(listing){cache, path});
    // A listing that ran out of memory leaves the tables out of step for good.
    finder->arena->has_failed |= cache->arena->has_failed;
    const key_kind last = search->kind == FIND_LOOKALIKE_IMAGE ? KEY_LOOKALIKE : KEY_FOLDED;
    uint32_t number = NO_VALUE;
    for (key_kind kind = KEY_FOLDED; kind <= last && number == NO_VALUE; kind++) {
        char key[PATH_SIZE];
        if (!cache->arena->has_failed && make_key(key, kind, path, name, length))
            number = key_table_find(&cache->keys, text_key(0, key));
    }
    const char *entry = number == NO_VALUE ? "" : cache->entries.items[number];
    const bool is_found = *entry && path_append(path, entry, strlen(entry));
    mutex_unlock(&cache->mutex);
    return is_found;
}

tumble_folder_cache *tumble_folder_cache_create(void)
{
    tumble_folder_cache *cache = memory_allocate(1, sizeof *cache);
    if (cache)
        *cache = (tumble_folder_cache){MUTEX_INITIALIZER, .arena = &cache->own_arena};
    return cache;
}

void tumble_folder_cache_destroy(tumble_folder_cache *cache)
{
    if (cache)
        arena_free(cache->arena);
    free(cache);
}

// Following a path

// Appends one name to the folder `path`, as the folder spells it.
static bool append_entry(const search *search, char path[PATH_SIZE], const char *name,
                         size_t length)
{
    const size_t folder_end = strlen(path);
    // On Windows, an escaped "\\server\share" would make the system call on that server.
    if (strcspn(name, PATH_SEPARATORS) < length || !path_append(path, name, length))
        return false;
    if (probe(search, path) != ENTRY_MISSING)
        return true;
    path[folder_end] = '\0';
    return append_respelled(search, path, name, length) && probe(search, path) != ENTRY_MISSING;
}

// Memory files have no ".." entry, so there the path itself is shortened.
static bool append_parent(const search *search, char path[PATH_SIZE])
{
    if (!search->finder->options->memory_files)
        return path_append(path, "../", 3);
    if (!*path)
        return false;
    path[strlen(path) - 1] = '\0';
    path[path_folder_length(path)] = '\0';
    return true;
}

// Follows `relative` from the folder `path`, a name at a time.
static bool follow(const search *search, char path[PATH_SIZE], const char *relative)
{
    while (*relative) {
        const size_t length = strcspn(relative, "/");
        if (length == 2 && relative[0] == '.' && relative[1] == '.') {
            if (!append_parent(search, path))
                return false;
        } else if (length > 1 || (length == 1 && *relative != '.')) {
            if (!append_entry(search, path, relative, length) ||
                (relative[length] && !path_append(path, "/", 1)))
                return false;
        }
        relative += length + (relative[length] == '/');
    }
    return true;
}

// The order of the search

static bool try_path(search *search, const char *neighbor, const char *folder, const char *name)
{
    char path[PATH_SIZE] = "";
    if (!path_append(path, neighbor, (size_t)path_folder_length(neighbor)) ||
        !follow(search, path, folder) || (*path_file_name(path) && !path_append(path, "/", 1)) ||
        !follow(search, path, name))
        return false;
    const entry_kind kind = probe(search, path);
    if (kind == ENTRY_FILE || (kind != ENTRY_MISSING && !search->has_non_file)) {
        memcpy(search->result, path, strlen(path) + 1);
        search->has_non_file = kind != ENTRY_FILE;
    }
    return kind == ENTRY_FILE;
}

static bool try_beside(search *search, const char *folder, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(search->neighbors); i++)
        if (search->neighbors[i] && try_path(search, search->neighbors[i], folder, name))
            return true;
    return false;
}

// Tries "a/b/c.png", "b/c.png" and "c.png", since some folders were copied along with the model.
static bool try_tails(search *search, const char *name)
{
    enum { MAX_TAILS = 8 };
    size_t slash_count = 0;
    for (const char *at = name; *at; at++)
        slash_count += *at == '/';
    // A name's root is a slash or a drive, and never another machine.
    char root[PATH_SIZE] = "";
    path_append(root, name, *name == '/' ? 1 : path_root_length(name));
    if (*root ? try_path(search, root, "", name + strlen(root)) : try_beside(search, "", name))
        return true;
    for (const char *at = name; *at; at++)
        if (*at == '/' && --slash_count < MAX_TAILS && at[1] && try_beside(search, "", at + 1))
            return true;
    return false;
}

static bool try_usual_folders(search *search, const char *name)
{
    static const char *const usual[] = {"",      "textures/", "texture/",   "tex/",
                                        "maps/", "images/",   "materials/", "materials/textures/"};
    char folder[PATH_SIZE];
    for (size_t i = 1; i < 2 * COUNT_OF(usual); i++) {
        snprintf(folder, sizeof folder, "%s%s", i < COUNT_OF(usual) ? "" : "../",
                 usual[i % COUNT_OF(usual)]);
        if (try_beside(search, folder, name))
            return true;
    }
    // SketchUp names its folder after the model, and an FBX file unpacks into "model.fbm".
    const char *model = path_file_name(search->finder->model);
    snprintf(folder, sizeof folder, "%.*s", (int)(path_extension(model) - model), model);
    return try_beside(search, folder, name) ||
           (path_append(folder, ".fbm", 4) && try_beside(search, folder, name));
}

static bool try_name(search *search, const char *name)
{
    const char *file_name = path_file_name(name);
    if (try_tails(search, name) || (*file_name && try_usual_folders(search, file_name)))
        return true;
    // "C:wall.png" is in the current folder of a Windows drive.
    const bool has_drive = name[0] && name[1] == ':' && name[2] && name[2] != '/';
    return has_drive &&
           (try_tails(search, name + 2) || try_usual_folders(search, path_file_name(name + 2)));
}

// Turns a URL's "%20" into the byte that it stands for. Returns false when there was no escape.
static bool decode_escapes(char *name)
{
    char *written = name;
    const char *read = name;
    while (*read)
        *written++ = percent_decode_next(&read);
    *written = '\0';
    return written != read;
}

static bool share_folder(const char *path, const char *other)
{
    return path_folder_length(path) == path_folder_length(other) &&
           strncmp(path, other, (size_t)path_folder_length(path)) == 0;
}

bool finder_find(finder *finder, file_search kind, const char *name, const char *named_in,
                 char path[PATH_SIZE])
{
    assert(finder && name && named_in);
    *path = '\0';
    search search = {finder, kind, {named_in}, path, false};
    if (kind == FIND_BESIDE)
        return try_beside(&search, "", name);
    search.neighbors[1] = share_folder(named_in, finder->model) ? NULL : finder->model;
    search.neighbors[2] = *finder->link_target ? finder->link_target : NULL;
    if (text_starts_caseless(name, "file://"))
        name += 7;
    char plain[PATH_SIZE] = "";
    if (!path_append(plain, name, strlen(name)))
        return false;
    for (char *at = plain; (at = strchr(at, '\\'));)
        *at = '/';
    return try_name(&search, plain) || (decode_escapes(plain) && try_name(&search, plain)) ||
           search.has_non_file;
}

finder *finder_create(arena *arena, const char *model_path, const tumble_load_options *options)
{
    finder *finder = arena_allocate(arena, 1, sizeof *finder);
    if (!finder)
        return NULL;
    *finder = (struct finder){arena, options, model_path,
                              .own_cache = {MUTEX_INITIALIZER, .arena = arena}};
    const bool is_on_disk = !options->memory_files;
    finder->cache =
        is_on_disk && options->folder_cache ? options->folder_cache : &finder->own_cache;
    if (is_on_disk)
        choose_roots(finder);

    const char *folder = path_folder_length(model_path) ? model_path : "./";
    const int length = path_folder_length(folder);
    snprintf(finder->not_found, sizeof finder->not_found, "was not found in %.*s or near it%s",
             length < 300 ? length : 300, folder,
             is_on_disk ? " (--confine DIR sets where the model may read)" : "");
    return finder;
}

const char *finder_not_found(const finder *finder)
{
    return finder->not_found;
}
