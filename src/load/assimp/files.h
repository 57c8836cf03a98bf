// Assimp reads through our sources, so that it sees memory files and never opens a pipe.
#pragma once

#include "load/finder.h"

#include <assimp/cfileio.h>

// The finder looks for the files that the model names.
struct aiFileIO assimp_files_interface(finder *finder);
