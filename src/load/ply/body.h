// The body of a PLY file, after its header.
#pragma once

#include "load/ply/records.h"

// Each finds the records and has them decoded, or sets the reader's error.
bool ply_read_binary(ply_file *file);
bool ply_read_text(ply_file *file);
