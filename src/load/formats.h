// What the viewer and the command may ask about the formats that this build reads.
#pragma once

#include <tumble/common.h>

// Tells whether the name ends in the extension, in any letter case, of one of them.
bool load_knows_extension(const char *path);

// A whole text file as the readers take one: in UTF-8, with no byte order mark. The caller frees
// it.
char *load_whole_text(const char *path, tumble_error *error);
