// A grid of the models in a folder, which takes the place of the model while the user chooses.
#pragma once

#include "base/name_table.h"
#include "base/string_list.h"
#include "os/path.h"
#include "viewer/gallery/listing.h"
#include "viewer/gallery/thumbnails.h"
#include "viewer/widgets.h"
#include "viewer/workspace.h"

// A zeroed gallery is closed.
typedef struct gallery {
    bool is_open, shows_recent;
    char folder[PATH_SIZE];       // Absolute. A ZIP archive counts as a folder.
    char title[OVERLAY_MAX_TEXT]; // The folder's name, as printable UTF-8.
    listing listing;
    char filter[128];
    index_list shown; // The entries of the listing that pass the filter.
    size_t cursor;    // Among the shown entries, as `turning` is.
    bool shows_cursor, must_reveal_cursor;

    // Marks outlast a change of folder or filter. Each path that was ever marked has a flag.
    name_table marked_paths;
    LIST_OF(bool) is_marked;
    size_t mark_count;

    double now, last_frame; // In seconds, on the viewer's clock.
    double ignores_clicks_until;
    double scroll, scroll_goal; // The rows above the top of the grid.
    size_t turning;
    double turning_since;
    thumbnails *thumbnails;
    bool awaits_thumbnails;
} gallery;

// The models that the user has chosen. The caller frees the paths.
typedef struct gallery_choice {
    string_list paths;
    bool is_side_by_side;
} gallery_choice;

// Opens at a folder, or at a model in its folder. With NULL, opens where the gallery last was or
// else in the current folder. Returns false when memory runs out.
bool gallery_open(gallery *gallery, const arguments *arguments, const char *path);
// Reads the folder again.
void gallery_refresh(gallery *gallery);
void gallery_free(gallery *gallery);

// Fills the frame, over a background of OVERLAY_WELL_COLOR. A choice closes the gallery.
gallery_choice gallery_run(gallery *gallery, ui *ui, workspace *workspace);

// Gives the time at which the gallery next needs a frame, or at which to ask again.
double gallery_next_time(const gallery *gallery);
