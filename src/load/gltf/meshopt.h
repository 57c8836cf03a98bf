// Buffer views that are compressed with EXT_meshopt_compression, as gltfpack writes them.
#pragma once

#include "load/gltf/container.h"
#include "load/gltf/document.h"

// `compression` is the view's extension object. `decoded` is on the heap. Fails with
// TUMBLE_ERROR_UNSUPPORTED if this build cannot decode it.
bool gltf_meshopt_decode(gltf_value compression, gltf_bytes encoded, gltf_bytes *decoded);
