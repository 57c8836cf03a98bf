// After its header, an OFF file is a text PLY's records: a line for each vertex and for each face.
#pragma once

#include "load/ply/header.h"

// As ply_header_read().
bool off_header_read(reader *reader, ply_header *header);
