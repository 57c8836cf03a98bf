// A glTF's animations.
#pragma once

#include "load/gltf/rig.h"

// Adds each as a clip, once the meshes are placed. A channel that is damaged is only a warning.
bool gltf_clips_read(gltf_rig *rig);
