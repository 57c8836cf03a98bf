// The dock's tree of nodes and parts, in which one row is selected to fold, hide, isolate or frame.
#pragma once

#include "inspect/parts.h"
#include "viewer/widgets.h"
#include "viewer/workspace.h"

// The pixels of one image, which are made again only for another image or size.
typedef struct map_preview {
    uint32_t *pixels, side;
    const struct texture *texture;
} map_preview;

// It starts as zeros with each model.
typedef struct parts {
    outline outline;
    bool *is_folded;  // For each row.
    uint32_t *listed; // The rows that pass the filter, or without one are not inside a folded row.
    uint32_t listed_count;
    bool is_nested;
    ui_list_state list;     // Its cursor is the place of the selected row in `listed`.
    bool has_lent_keyboard; // Letters go to the viewer, as after a click on the model.
    bool is_typing;         // The cursor has not moved since the last letter, so Space types too.

    tumble_bounds *bounds; // One box for each part, or NULL.
    uint64_t revision;     // The stage's revision when `bounds` was found.
    uint32_t material;     // The model's material to show, if the selected part has that material.
    size_t enlarged;       // 1 plus the index of the map that is shown large, or 0.
    double details_scroll; // The rows of details above the first that shows.
    map_preview thumbnails[MAX_MATERIAL_MAPS], large;
} parts;

void parts_run_panel(parts *parts, ui *ui, workspace *workspace, rectangle room);
// Selects what a click on the model has hit.
void parts_select(parts *parts, workspace *workspace, const pick_hit *hit);
// Leaves zeros.
void parts_free(parts *parts);
