#pragma once

#include "load/ply/records.h"

// Decodes and commits every record of a text PLY file.
bool ply_read_text(ply_file *file);
