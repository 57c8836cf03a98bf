#include "viewer/disk.h"

#include "base/hash.h"
#include "load/formats.h"
#include "os/path.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static double seconds(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

disk_stamp disk_stamp_of(const string_list *paths)
{
    disk_stamp stamp = {.hash = HASH_START};
    for (size_t i = 0; i < paths->count; i++) {
        struct stat status;
        if (stat(paths->items[i], &status) != 0)
            continue;
        const uint64_t facts[] = {i, status.st_ino, (uint64_t)status.st_size,
                                  (uint64_t)status.st_ctim.tv_sec,
                                  (uint64_t)status.st_ctim.tv_nsec};
        stamp.hash = hash_bytes(stamp.hash, facts, sizeof facts);
        stamp.last_changed = fmax(stamp.last_changed, seconds(status.st_ctim));
    }
    return stamp;
}

double disk_clock(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return seconds(now);
}

bool disk_has(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static int is_model(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           load_knows_extension(entry->d_name);
}

char *disk_next_model(const char *path, int step)
{
    const char *name = path_file_name(path);
    char *folder = strndup(path, (size_t)path_folder_length(path));
    struct dirent **entries = NULL;
    const int count = folder ? scandir(*folder ? folder : ".", &entries, is_model, versionsort) : 0;

    // The present file may be gone, so look for the first name that is past its name.
    const char *next = NULL;
    for (int i = 0; i < count; i++) {
        const char *candidate = entries[step > 0 ? i : count - 1 - i]->d_name;
        const int order = strverscmp(candidate, name);
        const bool is_past = step > 0 ? order > 0 : order < 0;
        if (is_past || (i == 0 && order != 0))
            next = candidate;
        if (is_past)
            break;
    }
    char *next_path = NULL;
    if (next && asprintf(&next_path, "%s%s", folder, next) < 0)
        next_path = NULL;

    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(folder);
    return next_path;
}
