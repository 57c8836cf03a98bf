#pragma once

#include "load/ply/records.h"

// Decodes and commits every record of a binary PLY file.
bool ply_read_binary(ply_file *file);
