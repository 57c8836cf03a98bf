// A model's nodes and parts as the rows of a tree, in the order that a list shows them.
#pragma once

#include <tumble/model.h>

#define NO_PART UINT32_MAX
#define NO_ROW UINT32_MAX

typedef struct outline_row {
    const char *name; // It lasts as long as the model.
    uint32_t parent, depth;
    uint32_t end;  // The rows under it are those from the next up to this.
    uint32_t part; // Or NO_PART.
    // These count the rows under it too.
    size_t part_count, triangle_count;
    bool is_joint;
} outline_row;

typedef struct outline {
    outline_row *rows;
    uint32_t count;
} outline;

// A node without a name has no row, and one that shares its name with its part has one for both.
// False is out of memory. free() releases the rows.
bool outline_create(outline *outline, const tumble_model *model);
