// Makes a mesh that a reader gave fit to build a geometry from.
#pragma once

#include "load/reader.h"

// Drops the elements of the reader's mesh whose positions cannot be drawn, and replaces normals and
// texture coordinates that cannot be used. False is out of memory.
bool repair_mesh(reader *reader);
