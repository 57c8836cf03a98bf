// PLY files of Gaussian splats: the trainers' own, and PlayCanvas's compressed form.
#pragma once

#include "load/ply/header.h"

// Whether the file is binary, and its vertices are splats and nothing else is drawn.
bool ply_has_splats(const ply_header *header);

// Reads such a file's body, and adds its mesh to the scene.
bool ply_read_splats(reader *reader, const ply_header *header);
