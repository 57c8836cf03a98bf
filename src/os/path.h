// Splits a path into its folder, file name and extension, without touching the disk.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Room for the longest path, with its final zero.
enum { PATH_SIZE = 4096 };

// The characters that end a folder's name: the slash, and on Windows the backslash too.
extern const char PATH_SEPARATORS[];

// The length of the "/", "C:/" or "//server/share/" at the start; 0 for a relative path.
size_t path_root_length(const char *path);

// What follows the last separator.
const char *path_file_name(const char *path);

// Points to the file name's last dot, or else to its end.
const char *path_extension(const char *path);

// Ignores letter case. `extension` starts with its dot.
bool path_has_extension(const char *path, const char *extension);

// The length up to and including the last separator. It is an int, as "%.*s" takes.
int path_folder_length(const char *path);

// Returns false, and changes nothing, when there is no room.
bool path_append(char path[PATH_SIZE], const char *text, size_t length);

// macOS leaves a "._" file beside each one that it copies or packs.
bool path_is_macos_metadata(const char *path);

// A shell's pattern, with *, ? and [], in which a slash is a character like any other.
bool glob_matches(const char *glob, const char *name);
