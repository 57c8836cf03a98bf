// The panel beside the tree of parts: what the selected row holds, and buttons that act on it.
#pragma once

#include "inspect/describe.h"
#include "inspect/outline.h"
#include "viewer/workspace.h"

typedef enum part_command {
    PART_HIDE,
    PART_ISOLATE,
    PART_FRAME,
    PART_SHOW_ALL,
    PART_COMMAND_COUNT
} part_command;

// The pixels of one image, which are made again only for another image or size.
typedef struct thumbnail {
    uint32_t *pixels, side;
    const struct texture *texture;
} thumbnail;

// Zero has nothing selected.
typedef struct details {
    uint32_t material; // Of the model's; it is shown if the part has it.
    size_t enlarged;   // One more than the map that is shown large, or 0.
    thumbnail thumbnails[MAX_MATERIAL_MAPS], large;

    // As it was last drawn.
    rectangle panel, buttons[PART_COMMAND_COUNT], material_row, maps[MAX_MATERIAL_MAPS];
    uint32_t next_material;
} details;

void details_draw(details *details, const stage *stage, const outline_row *row,
                  tumble_bounds bounds, bool is_hidden, overlay *overlay);

// Gives the button at that place, or else PART_COMMAND_COUNT after seeing to the click itself.
part_command details_click(details *details, double x, double y);

void details_free(details *details);
