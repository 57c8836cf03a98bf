// Finds the files that a model names, and decides which of them the model may read.
//
// A name may be a path on the author's computer, in another letter case or another encoding. Every
// path that a reader opens must come from here, because nothing else confines the model.
// docs/formats.md has the order of the search, and docs/usage.md the rule of confinement.
#pragma once

#include "base/arena.h"
#include "os/path.h"

#include <tumble/model.h>

typedef struct finder finder;

typedef enum file_search {
    FIND_DATA,   // A buffer or a material library.
    FIND_BESIDE, // The same, but only in the folder of `named_in`, and by the whole name.
    FIND_IMAGE,  // An image, which may also be in a folder of textures beside the model's folder.
    FIND_LOOKALIKE_IMAGE, // Also accepts a folder's only name that differs in no ASCII character.
} file_search;

// The finder borrows the path and the options. It is in the arena, which a search may make fail.
finder *finder_create(arena *arena, const char *model_path, const tumble_load_options *options);

// Looks for `name`, which the file at `named_in` gives, and writes the result to `path`. When no
// regular file has the name, the result may be a folder, a pipe or a device, which source_open()
// then refuses by name. A file that the model may not read is treated exactly as a missing file.
bool finder_find(finder *finder, file_search search, const char *name, const char *named_in,
                 char path[PATH_SIZE]);

// Returns the words that follow the name of a file that was not found: "was not found in ...". They
// are the same whether or not a forbidden file has that name, and last as long as the finder.
const char *finder_not_found(const finder *finder);

// Evens out, in place, what exporters and file systems change in a name: letter case, the
// composition of accents, and blanks against underscores.
void fold_name(char name[PATH_SIZE]);
