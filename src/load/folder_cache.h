// What is in the folders that have been listed, by names that ignore letter case.
#pragma once

#include "base/name_table.h"
#include "os/path.h"
#include "os/thread.h"

#include <tumble/model.h>

// Zero is an empty one, which one thread may use.
struct tumble_folder_cache {
    name_table folders;
    name_table keys;     // A folder's path, and then the folded name of something in it.
    string_list entries; // For each key, that name as it is spelled on disk.
    bool is_out_of_memory, is_shared;
    mutex mutex; // Only if it is shared.
};

typedef struct folder_query {
    const char *folder; // Empty, or ending in a slash.
    const char *name;
    size_t length;
    bool takes_lookalikes; // The only name that differs in nothing that is ASCII will also do.
} folder_query;

// Sets `entry` to the name as the folder spells it, or to nothing. False is out of memory.
bool folder_cache_find(tumble_folder_cache *cache, const tumble_load_options *options,
                       folder_query query, char entry[PATH_SIZE]);

void folder_cache_free(tumble_folder_cache *cache);
