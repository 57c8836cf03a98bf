// The readers of formats that hold only points.
#pragma once

#include "load/reader.h"

// For a file under another name, such as "scan.txt": finds whether most of its first lines are
// points. Returns false after setting the reader's error.
bool xyz_recognize(reader *reader, bool *is_xyz);

bool xyz_read(reader *reader); // And PTS.
bool pcd_read(reader *reader);
bool las_read(reader *reader);
