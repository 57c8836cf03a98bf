// glTF 2.0, as JSON (.gltf) or in its binary container (.glb).
#pragma once

#include "load/importer.h"

bool gltf_read(reader *reader);

// Has the importer convert the reader's source, and reads the GLB that results.
bool gltf_read_imported(reader *reader, const importer *importer);
