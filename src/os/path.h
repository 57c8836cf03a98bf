// The pieces of a path, as text.
#pragma once

#include <stdbool.h>

// What follows the last slash.
const char *path_file_name(const char *path);

// The file name's last dot, or else its end.
const char *path_extension(const char *path);

// In any letter case. `extension` starts with its dot.
bool path_has_extension(const char *path, const char *extension);

// Up to and with the last slash. It is an int, as "%.*s" takes.
int path_folder_length(const char *path);
