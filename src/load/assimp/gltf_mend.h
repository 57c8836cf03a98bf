// Edits a glTF's JSON where Assimp would crash on it, or misread it in silence.
#pragma once

#include "load/reader.h"

// Bytes that stand in for the start of a file. Zero changes nothing, and free() releases `bytes`.
typedef struct file_patch {
    char *bytes;
    size_t size, replaced_size;
} file_patch;

// Warns of what is lost, and fails when that is the geometry. Leaves any other kind of file alone.
bool gltf_mend(reader *reader, file_patch *patch);
