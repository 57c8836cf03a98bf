#include "viewer/gallery/listing.h"

#include "base/arena.h"
#include "base/text.h"
#include "load/formats.h"
#include "os/file.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_RECENT = 60 };

static bool add(listing *listing, const char *folder, const char *name, bool is_folder)
{
    const char *slash = *path_file_name(folder) ? "/" : "";
    char *path;
    if (!LIST_RESERVE(*listing, 1) || asprintf(&path, "%s%s%s", folder, slash, name) < 0)
        return false;
    listing->items[listing->count++] =
        (listed){path, path + strlen(path) - strlen(name), is_folder};
    return true;
}

void listing_free(listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->items[i].path);
    LIST_FREE(*listing);
}

int listing_compare(const char *path, const char *other)
{
    const int order = text_compare_naturally(path, other);
    return order != 0 ? order : strcmp(path, other);
}

static int compare_listed(const void *first, const void *second)
{
    const listed *a = first, *b = second;
    return a->is_folder != b->is_folder ? b->is_folder - a->is_folder
                                        : listing_compare(a->name, b->name);
}

typedef struct lister {
    listing *listing;
    const char *folder;
    bool wants_folders;
} lister;

static bool visit_file(void *context, const char *start, size_t length)
{
    const lister *lister = context;
    char name[PATH_SIZE], path[2 * PATH_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)length, start);
    const bool is_model = load_knows_extension(name);
    if (*name == '.' || !(is_model || lister->wants_folders))
        return true;
    snprintf(path, sizeof path, "%s/%s", *lister->folder ? lister->folder : ".", name);
    const entry_kind kind = file_kind(path);
    const bool is_wanted =
        kind == ENTRY_FOLDER || path_has_extension(name, ".zip") ? lister->wants_folders : is_model;
    return !is_wanted || add(lister->listing, lister->folder, name, listing_can_enter(path));
}

static bool visit_packed(void *context, const char *name, size_t length)
{
    (void)length;
    const lister *lister = context;
    return add(lister->listing, lister->folder, name, false);
}

bool listing_read(listing *listing, const char *folder, bool wants_folders)
{
    listing_free(listing);
    lister lister = {listing, folder, wants_folders};
    const bool is_read = file_kind(folder) == ENTRY_FILE
                             ? load_list_archive(folder, visit_packed, &lister)
                             : folder_list(*folder ? folder : ".", visit_file, &lister);
    if (listing->count > 1)
        qsort(listing->items, listing->count, sizeof *listing->items, compare_listed);
    return is_read;
}

bool listing_read_beside(listing *listing, const char *model)
{
    char folder[PATH_SIZE];
    if (!load_find_archive(model, folder))
        snprintf(folder, sizeof folder, "%.*s", path_folder_length(model), model);
    return listing_read(listing, folder, false);
}

// One model in several formats is still one model.
bool listing_can_enter(const char *path)
{
    if (file_kind(path) != ENTRY_FILE || !path_has_extension(path, ".zip"))
        return file_kind(path) == ENTRY_FOLDER;
    SCOPED(listing_free) listing models = {0};
    listing_read(&models, path, true);
    for (size_t i = 1; i < models.count; i++) {
        const char *a = path_file_name(models.items[0].name),
                   *b = path_file_name(models.items[i].name);
        const size_t stem = (size_t)(path_extension(a) - a);
        if (stem != (size_t)(path_extension(b) - b) || strncmp(a, b, stem) != 0 ||
            format_rank(a) == format_rank(b))
            return true;
    }
    return false;
}

// The recent models are a file of absolute paths, one on each line.
static bool find_recent_file(char path[PATH_SIZE])
{
    return folder_of_user(FOLDER_STATE, "/tumble/recent", path);
}

bool listing_read_recent(listing *listing, bool only_existing)
{
    listing_free(listing);
    char path[PATH_SIZE], archive[PATH_SIZE];
    FILE *file = find_recent_file(path) && file_kind(path) == ENTRY_FILE ? fopen(path, "r") : NULL;
    bool has_memory = true;
    while (file && has_memory && listing->count < MAX_RECENT && fgets(path, sizeof path, file)) {
        path[strcspn(path, "\n")] = '\0';
        if (only_existing && file_kind(path) != ENTRY_FILE && !load_find_archive(path, archive))
            continue;
        has_memory = add(listing, "", path, false);
    }
    for (size_t i = 0; i < listing->count; i++)
        listing->items[i].name = path_file_name(listing->items[i].path);
    if (file)
        fclose(file);
    return has_memory;
}

void listing_note_recent(const char *model)
{
    char path[PATH_SIZE], archive[PATH_SIZE], real[PATH_SIZE], failed[PATH_SIZE];
    const bool is_packed = load_find_archive(model, archive);
    const char *inner = is_packed ? model + strlen(archive) : "";
    SCOPED(listing_free) listing before = {0};
    const bool is_ready = file_real_path(is_packed ? archive : model, real) &&
                          path_append(real, inner, strlen(inner)) && !strchr(real, '\n') &&
                          find_recent_file(path) && listing_read_recent(&before, false) &&
                          folder_make_parents(path, true, failed);
    FILE *file = is_ready ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%s\n", real);
        for (size_t i = 0; i < before.count; i++)
            if (strcmp(before.items[i].path, real) != 0)
                fprintf(file, "%s\n", before.items[i].path);
        fclose(file);
    }
}
