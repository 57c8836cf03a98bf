// The 3D Manufacturing Format, and the projects that slicers save in it. It needs the `3mf`
// feature.
#pragma once

#include "load/reader.h"

bool three_mf_read(reader *reader);
