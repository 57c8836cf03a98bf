// Finds the file that an author meant by a name, which may be another computer's.
#pragma once

#include "load/folder_cache.h"
#include "load/reader.h"
#include "os/path.h"

// Remembers the folders it has listed. Zero-initialise it, then set `reader`.
typedef struct finder {
    reader *reader;
    tumble_folder_cache own_cache; // For when the options have none to share.
    bool is_forked; // Another thread may have held the shared one's lock at the fork.
    bool takes_lookalikes, is_out_of_memory;
} finder;

// Looks beside the file `named_in`, and then beside the model: for the name, for ever shorter tails
// of it, and in the usual folders for textures and materials. Letter case and the kind of slash do
// not matter. With no regular file to be found, the result may be a folder, a pipe or a device.
bool finder_find(finder *finder, const char *name, const char *named_in, char path[PATH_SIZE]);

// The same, but also takes the only name in a folder that differs in nothing that is ASCII.
bool finder_find_lookalike(finder *finder, const char *name, const char *named_in,
                           char path[PATH_SIZE]);

// Looks in the folder of `named_in` alone.
bool finder_find_beside(finder *finder, const char *name, const char *named_in,
                        char path[PATH_SIZE]);

// Where finder_find() looks, for a message.
void finder_describe(const finder *finder, const char *named_in, char places[PATH_SIZE]);

void finder_free(finder *finder);
