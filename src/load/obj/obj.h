#pragma once

#include "load/reader.h"

// Wavefront OBJ, with its material libraries and textures.
bool obj_read(reader *reader);
