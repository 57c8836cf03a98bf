// Assimp reads through our sources, so that it sees memory files and never opens a pipe.
#pragma once

#include "load/reader.h"

#include <assimp/cfileio.h>

// Assimp sees the model, and the files that the reader's finder allows.
struct aiFileIO assimp_files_interface(reader *reader);
