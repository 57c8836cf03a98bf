// PLY, as text or as binary in either byte order: meshes, lines and point clouds.
#pragma once

#include "load/reader.h"

bool ply_read(reader *reader);
bool off_read(reader *reader);
