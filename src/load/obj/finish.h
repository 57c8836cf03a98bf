// What can be decided about an OBJ file's geometry only at its end.
#pragma once

#include "load/obj/geometry.h"

// Moves it all into the scene's mesh, and warns of indices that are out of range. Those become
// MESH_NO_INDEX, and so do the position indices of the rest of such a face.
bool obj_finish_mesh(obj_geometry *geometry, reader *reader);
