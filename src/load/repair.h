// Makes what a reader gave fit to build a model from.
#pragma once

#include "load/reader.h"

// The steps that reader.h lists, from the point cloud to the normals. The reader's source need not
// be open: only its path is used, in messages.
bool repair_scene(reader *reader);
