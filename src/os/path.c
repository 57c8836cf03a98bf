#include "os/path.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_file_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

int path_folder_length(const char *path)
{
    return (int)(path_file_name(path) - path);
}

bool path_append(char path[PATH_SIZE], const char *text, size_t length)
{
    const size_t used = strlen(path);
    if (used + length >= PATH_SIZE)
        return false;
    memcpy(path + used, text, length);
    path[used + length] = '\0';
    return true;
}

bool path_is_macos_metadata(const char *path)
{
    return strncmp(path_file_name(path), "._", 2) == 0;
}

bool glob_matches(const char *glob, const char *name)
{
    return fnmatch(glob, name, 0) == 0;
}
