// glTF 2.0, as JSON (.gltf) or in its binary container (.glb).
#pragma once

#include "load/reader.h"

bool gltf_read(reader *reader);
