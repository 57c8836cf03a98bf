// STL, binary or text. Its normals are often wrong, so they are left to be generated.
#pragma once

#include "load/reader.h"

bool stl_read(reader *reader);

// The text form alone.
bool stl_read_text(reader *reader);
