#include "cli/walk.h"

#include "base/error.h"
#include "cli/messages.h"
#include "cli/tally.h"
#include "load/formats.h"
#include "os/memory.h"
#include "os/path.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

static bool add_model(found_models *found, const char *path, size_t name_start)
{
    found_model *items =
        memory_grow(found->items, &found->capacity, found->count + 1, sizeof *items);
    if (!items)
        return false;
    found->items = items;
    char *copy = strdup(path);
    if (copy)
        items[found->count++] = (found_model){copy, copy + name_start};
    return copy != NULL;
}

static bool is_model(const FTSENT *entry)
{
    // A broken link should be reported.
    return (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE) &&
           load_knows_extension(entry->fts_name) && !path_is_macos_metadata(entry->fts_name);
}

static bool visit(found_models *found, tally *others, const char *root, const FTSENT *entry)
{
    const char *path = entry->fts_path;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        message_print("%s: cannot read: %s", path, strerror(entry->fts_errno));
        found->failure_count++;
        return true;
    }
    if (entry->fts_level > FTS_ROOTLEVEL) {
        size_t name_start = strlen(root);
        while (name_start > 0 && root[name_start - 1] == '/')
            name_start--;
        if (entry->fts_info == FTS_F && !is_model(entry))
            tally_add(others, entry->fts_name);
        return !is_model(entry) ||
               add_model(found, path, name_start + strspn(path + name_start, "/"));
    }
    return entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
           add_model(found, path, (size_t)path_folder_length(path));
}

static bool walk(found_models *found, tally *others, const char *root)
{
    // Links are followed, and fts notices when they make a loop.
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL, NULL);
    if (!tree)
        return errno != ENOMEM && add_model(found, root, 0);
    bool has_memory = true;
    for (const FTSENT *entry; has_memory && (entry = fts_read(tree));)
        has_memory = visit(found, others, root, entry);
    has_memory = has_memory && errno != ENOMEM;
    fts_close(tree);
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
    for (size_t i = 1; i < found->count; i++) {
        if (compare_models(&found->items[kept - 1], &found->items[i]) == 0)
            free(found->items[i].path);
        else
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
}

bool walk_find_models(found_models *found, const text_list *roots)
{
    *found = (found_models){0};
    tally others = {0};
    for (size_t i = 0; i < roots->count; i++)
        if (!walk(found, &others, roots->items[i]))
            return false;
    tally_print(&others);
    if (found->count > 0)
        sort_and_drop_repeats(found);
    return true;
}

void walk_free(found_models *found)
{
    for (size_t i = 0; i < found->count; i++)
        free(found->items[i].path);
    free(found->items);
}

bool walk_conclude(const found_models *found, size_t done_count, tumble_error *error)
{
    const size_t failure_count = found->count - done_count + found->failure_count;
    return failure_count == 0 || error_set(error, TUMBLE_ERROR_FILE, "tumble: %zu done, %zu failed",
                                           done_count, failure_count);
}
