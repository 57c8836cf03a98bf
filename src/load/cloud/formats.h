// The readers of formats that hold only points.
#pragma once

#include "load/reader.h"

bool xyz_read(reader *reader); // And PTS.
bool pcd_read(reader *reader);
bool las_read(reader *reader);
