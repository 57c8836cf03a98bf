// Finds and reads the images that a scene's materials name.
#pragma once

#include "load/image/request.h"
#include "load/reader.h"

// Reads each image once, on all threads, and sets the `texture` of the materials' maps. One that is
// missing or unreadable is a warning. The materials' other fields must be final, since they decide
// what can be decoded later. Call it once for a scene.
bool textures_load(reader *reader, const texture_request *requests, size_t count);
