// Gives an OBJ file's materials their colours and textures.
#pragma once

#include "load/obj/mtl_names.h"
#include "load/reader.h"

// Reads the `mtllib` statements' files, and adds the `usemtl` statements' materials to the scene.
// The mesh's runs number those statements before, and the scene's materials after. The empty name
// is the default material. `own_library` is text for mtl_parse(), and comes before the files.
bool mtl_load(reader *reader, const array *own_library, const mtl_names *libraries,
              const mtl_names *materials);
