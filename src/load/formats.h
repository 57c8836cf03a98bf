// What the viewer and the command may ask about the formats that this build reads.
#pragma once

#include <stdbool.h>

// Tells whether the name ends in the extension, in any letter case, of one of them.
bool load_knows_extension(const char *path);
