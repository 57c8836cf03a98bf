// Files are read, never mapped: a mapped file that an exporter is rewriting raises SIGBUS.
#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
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

file_state file_state_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (file_state){0};
    const uint64_t changed =
        (uint64_t)status.st_ctim.tv_sec * 1000000000 + (uint64_t)status.st_ctim.tv_nsec;
    return (file_state){(uint64_t)status.st_size, changed + (uint64_t)status.st_size};
}

bool folder_make_private_parents(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char folder[PATH_SIZE] = "";
        if (!path_append(folder, path, (size_t)(slash - path)) ||
            (file_kind(folder) != ENTRY_FOLDER && mkdir(folder, S_IRWXU) != 0))
            return false;
    }
    return true;
}

bool standard_error_has_reader(void)
{
    struct stat status;
    return isatty(STDERR_FILENO) ||
           (fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode));
}

bool file_real_path(const char *path, char real[PATH_SIZE])
{
    _Static_assert(PATH_SIZE >= PATH_MAX, "realpath() writes up to PATH_MAX bytes");
    if (realpath(path, real))
        return true;
    *real = '\0';
    return false;
}

static bool is_same_file(const struct stat *status, const char *path)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

bool folder_is_communal(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    const char *home = getenv("HOME");
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (!home && getpwuid_r(getuid(), &entry, strings, sizeof strings, &user) == 0 && user)
        home = user->pw_dir;
    return is_same_file(&status, "/") || is_same_file(&status, home) ||
           is_same_file(&status, getenv("TMPDIR")) || is_same_file(&status, "/tmp") ||
           is_same_file(&status, "/var/tmp");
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
