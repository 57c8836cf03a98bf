// A file that is written under another name until it is whole. If SIGINT, SIGTERM or SIGHUP would
// end the process meanwhile, every such file is removed first. Any thread may call these.
#pragma once

#include <stdbool.h>

typedef struct temporary temporary;

// Creates an empty file beside `path`, since renaming works only within one file system. It has the
// permissions of any file that it is to replace. Gives it with a descriptor for writing, which the
// caller closes; or NULL, with the cause in errno.
temporary *temporary_create(const char *path, int *descriptor);

const char *temporary_path(const temporary *temporary);

// Renames the file to the path that it was created for when `is_wanted`, or else removes it, and
// frees `temporary`. Gives whether it was renamed, with the cause of any failure in errno.
bool temporary_finish(temporary *temporary, bool is_wanted);
