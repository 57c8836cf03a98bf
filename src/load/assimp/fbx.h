// What an FBX file says and Assimp does not pass on: which nodes are hidden, and the saved weights
// of blend shapes.
#pragma once

#include "base/list.h"
#include "base/name_table.h"
#include "load/reader.h"

// Zero has nothing.
typedef struct fbx_extras {
    bool is_fbx;
    name_table hidden_nodes, shapes;
    LIST_OF(double) weights; // For each of `shapes`.
} fbx_extras;

// Looks through the reader's file, if it is an FBX. It stops at any damage, which Assimp has had
// its say on. False is out of memory; free it either way.
bool fbx_extras_read(fbx_extras *extras, reader *reader);
void fbx_extras_free(fbx_extras *extras);

bool fbx_is_hidden(const fbx_extras *extras, const char *node);

// It is 0 for a shape that the file gives no weight.
double fbx_shape_weight(const fbx_extras *extras, const char *shape);
