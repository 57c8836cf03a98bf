// Assimp's animations.
#pragma once

#include "load/assimp/rig.h"

// Adds each as a clip, once the meshes are placed.
bool assimp_clips_read(assimp_rig *rig);
