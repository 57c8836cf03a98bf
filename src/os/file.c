// What is the same on every system. posix/file.c and windows/file.c have the rest.
#include "os/file.h"

#include <errno.h>
#include <string.h>

bool folder_make_parents(const char *path, bool are_private, char failed[PATH_SIZE])
{
    size_t length = path_root_length(path);
    for (; path[length += strcspn(path + length, PATH_SEPARATORS)]; length++) {
        snprintf(failed, PATH_SIZE, "%.*s", (int)length, path);
        if (!folder_make(failed, are_private) && errno != EEXIST)
            return false;
    }
    return true;
}

bool folder_list(const char *path, folder_visitor *visit, void *context)
{
    const int cause = folder_read(path, visit, context);
    return cause != ECANCELED && cause != ENOMEM;
}
