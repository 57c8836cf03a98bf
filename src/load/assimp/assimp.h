// glTF, FBX, Collada and 3DS, which Assimp parses. Only with the `assimp` feature.
#pragma once

#include "load/reader.h"

bool assimp_read(reader *reader);
