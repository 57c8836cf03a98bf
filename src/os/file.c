// Files are read, never mapped: a mapped file that an exporter is rewriting raises SIGBUS.
#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

entry_kind file_kind(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return ENTRY_MISSING;
    if (S_ISDIR(status.st_mode))
        return ENTRY_FOLDER;
    return S_ISREG(status.st_mode) ? ENTRY_FILE : ENTRY_SPECIAL;
}

bool file_is_within(const char *path, const char *folder)
{
    char inner[PATH_MAX], outer[PATH_MAX];
    if (!realpath(path, inner) || !realpath(folder, outer))
        return false;
    const size_t length = strcmp(outer, "/") == 0 ? 0 : strlen(outer);
    return strncmp(inner, outer, length) == 0 && (inner[length] == '/' || !inner[length]);
}

int file_open(input_file *file, const char *path, uint64_t *size)
{
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file->is_open = file->descriptor >= 0;
    struct stat status;
    if (!file->is_open || fstat(file->descriptor, &status) != 0) {
        const int cause = errno;
        file_close(file);
        return cause;
    }
    *size = (uint64_t)status.st_size;
    return 0;
}

void file_close(input_file *file)
{
    if (file->is_open)
        close(file->descriptor);
    file->is_open = false;
}

bool file_read_at(const input_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool folder_list(const char *path, folder_visitor *visit, void *context)
{
    DIR *listing = opendir(path);
    if (!listing)
        return errno != ENOMEM;
    bool goes_on = true;
    for (const struct dirent *entry; goes_on && (entry = readdir(listing));)
        goes_on = visit(context, entry->d_name, strlen(entry->d_name));
    closedir(listing);
    return goes_on;
}
