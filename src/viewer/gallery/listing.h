// The models of a folder or of a ZIP archive, and the models that the user opened lately.
#pragma once

#include "base/list.h"

typedef struct listed {
    char *path;
    const char *name; // The end of `path`.
    bool is_folder;   // Or a ZIP archive of several models.
} listed;

// A zeroed listing is empty.
typedef LIST_OF(listed) listing;

// Tells whether the path is a folder, or a ZIP archive of several models.
bool listing_can_enter(const char *path);

// Lists folders and then models, each by name with numbers in order. An archive's models are all
// listed together, from whatever folders. `folder` may be "". Returns false when memory runs out.
bool listing_read(listing *listing, const char *folder, bool wants_folders);
// Lists the models that are beside this one, without the folders.
bool listing_read_beside(listing *listing, const char *model);
void listing_free(listing *listing);

// The order of a listing's models.
int listing_compare(const char *path, const char *other);

// Lists the recent models, the latest first.
bool listing_read_recent(listing *listing, bool only_existing);
// The list is a convenience, so a failure to write it is not reported.
void listing_note_recent(const char *model);
