#include "cli/walk.h"

#include "base/error.h"
#include "base/name_table.h"
#include "base/string_list.h"
#include "base/text.h"
#include "cli/messages.h"
#include "load/formats.h"
#include "os/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Counts the files that are passed over, by extension. Zero has counted nothing.
typedef struct tally {
    struct tally_kind {
        char extension[16]; // In lower case, with its dot; or empty.
        size_t count;
    } kinds[256];
    size_t kind_count;
    size_t total; // Includes the files whose extensions found no room.
} tally;

static void tally_add(tally *tally, const char *name)
{
    tally->total++;
    const char *extension = path_extension(name) == name ? "" : path_extension(name);
    struct tally_kind added = {.count = 0};
    if (strlen(extension) >= sizeof added.extension)
        return;
    for (size_t i = 0; extension[i]; i++)
        added.extension[i] = ascii_lower(extension[i]);
    size_t kind = 0;
    while (kind < tally->kind_count && strcmp(tally->kinds[kind].extension, added.extension) != 0)
        kind++;
    if (kind == tally->kind_count && kind < COUNT_OF(tally->kinds))
        tally->kinds[tally->kind_count++] = added;
    if (kind < tally->kind_count)
        tally->kinds[kind].count++;
}

static int compare_kinds(const void *first, const void *second)
{
    const struct tally_kind *a = first, *b = second;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->extension, b->extension);
}

// Prints one line with the commonest extensions first, unless nothing was counted.
static void tally_print(tally *tally)
{
    enum { KINDS_PRINTED = 12 };
    if (tally->total == 0)
        return;
    qsort(tally->kinds, tally->kind_count, sizeof *tally->kinds, compare_kinds);
    char list[64 * (KINDS_PRINTED + 1)];
    int length = 0;
    size_t rest = tally->total;
    for (size_t i = 0; i < tally->kind_count && i < KINDS_PRINTED; i++) {
        const struct tally_kind *kind = &tally->kinds[i];
        length += snprintf(list + length, sizeof list - (size_t)length, ", %zu %s", kind->count,
                           kind->extension[0] ? kind->extension : "with no extension");
        rest -= kind->count;
    }
    if (rest > 0)
        snprintf(list + length, sizeof list - (size_t)length, ", %zu more", rest);
    message_print("tumble: passed over %zu file%s:%s", tally->total, tally->total == 1 ? "" : "s",
                  list + 1);
}

static bool add_model(found_models *found, const char *path, size_t name_start)
{
    const char *copy = arena_text(&found->arena, path, strlen(path));
    return ARENA_ADD(&found->arena, *found, (found_model){copy, copy + name_start});
}

// The search of one folder that the user named. Links can give a folder any number of paths, even
// exponentially many, so each folder is listed once: under its own path if the tree has it, and
// otherwise through the first link that is met.
typedef struct folder_search {
    found_models *found;
    tally *others;
    size_t name_start;   // Where a model's name begins in its path.
    string_list folders; // Paths of real folders, in the order in which they were met.
    string_list links;   // The same for links to folders.
    name_table listed;   // The device and inode of each folder that has been listed.
} folder_search;

static bool note_unreadable(found_models *found, const char *path)
{
    if (errno == ENOMEM)
        return false;
    message_print("%s: cannot read: %s", path, strerror(errno));
    found->failure_count++;
    return true;
}

static bool visit_entry(folder_search *search, const char *path)
{
    const char *name = path_file_name(path);
    const bool is_link = file_is_link(path);
    const entry_kind kind = file_kind(path);
    if (kind == ENTRY_MISSING && !is_link)
        return note_unreadable(search->found, path);
    if (kind == ENTRY_FOLDER)
        return string_list_add(is_link ? &search->links : &search->folders, path, strlen(path));
    // A broken link counts as a model, so that it is reported.
    const bool is_file = kind == ENTRY_FILE, is_broken = kind == ENTRY_MISSING;
    if ((is_file || is_broken) && load_knows_extension(name) && !path_is_macos_metadata(name))
        return add_model(search->found, path, search->name_start);
    if (is_file)
        tally_add(search->others, name);
    return true;
}

static bool add_child(void *names, const char *name, size_t length)
{
    const bool is_self_or_parent = length <= 2 && strncmp(name, "..", length) == 0;
    return is_self_or_parent || string_list_add(names, name, length);
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static bool list_folder(folder_search *search, const char *folder)
{
    const file_state state = file_state_of(folder);
    if (state.kind == ENTRY_MISSING)
        return note_unreadable(search->found, folder);
    char identity[40];
    snprintf(identity, sizeof identity, "%jx:%jx", (uintmax_t)state.volume,
             (uintmax_t)state.number);
    if (name_table_find(&search->listed, identity) != NO_NAME)
        return true;
    SCOPED(string_list_free) string_list names = {0};
    const int cause = folder_read(folder, add_child, &names);
    errno = cause == ECANCELED ? ENOMEM : cause;
    bool has_memory = cause != 0 ? note_unreadable(search->found, folder)
                                 : name_table_add(&search->listed, identity) != NO_NAME;
    if (names.count > 1)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    const char *slash = *path_file_name(folder) ? "/" : "";
    for (size_t i = 0; has_memory && i < names.count; i++) {
        char path[2 * PATH_SIZE];
        snprintf(path, sizeof path, "%s%s%s", folder, slash, names.items[i]);
        has_memory = visit_entry(search, path);
    }
    return has_memory;
}

// Returns false when memory runs out, as the functions above do.
static bool walk(found_models *found, tally *others, const char *root)
{
    const entry_kind kind = file_kind(root);
    if (kind == ENTRY_MISSING)
        return note_unreadable(found, root);
    if (kind != ENTRY_FOLDER)
        return add_model(found, root, (size_t)path_folder_length(root));

    folder_search search = {found, others,
                            .name_start = strlen(root) + (*path_file_name(root) != 0)};
    bool has_memory = list_folder(&search, root);
    size_t folder = 0, link = 0;
    while (has_memory && (folder < search.folders.count || link < search.links.count))
        has_memory =
            list_folder(&search, folder < search.folders.count ? search.folders.items[folder++]
                                                               : search.links.items[link++]);
    string_list_free(&search.folders);
    string_list_free(&search.links);
    name_table_free(&search.listed);
    return has_memory;
}

static int compare_models(const void *first, const void *second)
{
    const found_model *a = first, *b = second;
    const int by_name = strcmp(a->name, b->name);
    return by_name != 0 ? by_name : strcmp(a->path, b->path);
}

static void sort_and_drop_repeats(found_models *found)
{
    qsort(found->items, found->count, sizeof *found->items, compare_models);
    size_t kept = 1;
    for (size_t i = 1; i < found->count; i++)
        if (compare_models(&found->items[kept - 1], &found->items[i]) != 0)
            found->items[kept++] = found->items[i];
    found->count = kept;
}

bool walk_find_models(found_models *found, const text_list *roots, tumble_error *error)
{
    *found = (found_models){0};
    tally others = {0};
    for (size_t i = 0; i < roots->count; i++)
        if (!walk(found, &others, roots->items[i]))
            return error_out_of_memory(error);
    tally_print(&others);
    if (found->count == 0)
        return error_set(error, TUMBLE_ERROR_FILE, "tumble: found no models");
    sort_and_drop_repeats(found);
    return true;
}

void walk_free(found_models *found)
{
    arena_free(&found->arena);
}

bool walk_conclude(const found_models *found, size_t done_count, tumble_error *error)
{
    const size_t failure_count = found->count - done_count + found->failure_count;
    return failure_count == 0 || error_set(error, TUMBLE_ERROR_FILE, "tumble: %zu done, %zu failed",
                                           done_count, failure_count);
}
