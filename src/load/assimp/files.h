// Assimp reads through our sources, so that it sees memory files and never opens a pipe.
#pragma once

#include "load/assimp/gltf_mend.h"
#include "load/finder.h"

#include <assimp/cfileio.h>

typedef struct assimp_files {
    finder finder;    // For the files that the model names.
    file_patch patch; // To the model's own file.
} assimp_files;

struct aiFileIO assimp_files_interface(assimp_files *files);
