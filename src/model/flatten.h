// A posed model as one plain mesh again, for algorithms that know nothing of instances.
#pragma once

#include "model/pose.h"

// Gives the file's own positions in the scene's coordinates, and each kind of element in the file's
// order, instance after instance. Runs have the scene's part numbers. A mirrored instance's
// triangles are rewound, so that they still face outward. There are no normals, texture coordinates
// or colours. False is out of memory, and then there is nothing to free.
bool pose_flatten(mesh *flat, const pose *pose);
