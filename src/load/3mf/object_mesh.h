// Makes the reader's mesh from an object.
#pragma once

#include "load/3mf/palette.h"

// The object's volumes that are ranges of its triangles, or none. Each solid one is a part, and an
// object without such volumes is one part.
span object_triangle_volumes(const document *document, const object *object);

// `filament` is for what has none of its own. When it `is_last_use`, the object's geometry is used
// up. The mesh may be left with no elements. Returns false with the reader's error.
bool object_mesh_make(palette *palette, object *object, uint32_t filament, bool is_last_use);
