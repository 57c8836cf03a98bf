// Primitives of Gaussian splats, in the extension KHR_gaussian_splatting.
#pragma once

#include "load/gltf/buffers.h"

bool gltf_is_splats(gltf_value primitive);

// Reads the primitive into the reader's mesh.
bool gltf_read_splats(gltf_value primitive);
