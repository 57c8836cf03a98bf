// Files are read, never mapped: a mapped file that an exporter is rewriting raises SIGBUS.
#include "os/file.h"

#include "os/memory.h"
#include "os/posix/flavor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char PATH_SEPARATORS[] = "/";

size_t path_root_length(const char *path)
{
    return *path == '/';
}

static file_state describe(const struct stat *status)
{
    const struct timespec changed = flavor_change_time(status);
    const uint64_t size = (uint64_t)status->st_size;
    return (file_state){
        .kind = S_ISDIR(status->st_mode)   ? ENTRY_FOLDER
                : S_ISREG(status->st_mode) ? ENTRY_FILE
                                           : ENTRY_SPECIAL,
        .is_device = S_ISCHR(status->st_mode),
        .name_count = (uint32_t)status->st_nlink,
        .volume = (uint64_t)status->st_dev,
        .number = status->st_ino,
        .size = size,
        .stamp = (uint64_t)changed.tv_sec * 1000000000 + (uint64_t)changed.tv_nsec + size,
        .change_time = (double)changed.tv_sec + 1e-9 * (double)changed.tv_nsec,
    };
}

file_state file_state_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? describe(&status) : (file_state){0};
}

file_state stream_state_of(FILE *stream)
{
    struct stat status;
    return fstat(fileno(stream), &status) == 0 ? describe(&status) : (file_state){0};
}

bool file_is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool file_is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

bool stream_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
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

bool file_follow_links(const char *path, char target[PATH_SIZE])
{
    enum { MAX_LINKS = 40 };
    char link[PATH_SIZE];
    errno = ENAMETOOLONG;
    if (snprintf(target, PATH_SIZE, "%s", path) >= PATH_SIZE)
        return false;
    for (int i = 0; i < MAX_LINKS; i++) {
        const ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0)
            return true;
        target[link[0] == '/' ? 0 : path_folder_length(target)] = '\0';
        errno = ENAMETOOLONG;
        if (!path_append(target, link, (size_t)length))
            return false;
    }
    errno = ELOOP;
    return false;
}

// By the XDG Base Directory Specification, which ignores a folder that is not absolute.
bool folder_of_user(user_folder folder, const char *rest, char path[PATH_SIZE])
{
    static const struct {
        const char *variable, *within_home;
    } places[] = {
        [FOLDER_HOME] = {"HOME", ""},
        [FOLDER_SETTINGS] = {"XDG_CONFIG_HOME", "/.config"},
        [FOLDER_STATE] = {"XDG_STATE_HOME", "/.local/state"},
    };
    const char *chosen = getenv(places[folder].variable), *home = getenv("HOME");
    if (chosen && *chosen == '/')
        return snprintf(path, PATH_SIZE, "%s%s", chosen, rest) < PATH_SIZE;
    return home && *home &&
           snprintf(path, PATH_SIZE, "%s%s%s", home, places[folder].within_home, rest) < PATH_SIZE;
}

bool folder_is_communal(const char *path)
{
    const char *home = getenv("HOME");
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (!home && getpwuid_r(getuid(), &entry, strings, sizeof strings, &user) == 0 && user)
        home = user->pw_dir;
    const char *const communal[] = {"/", home, getenv("TMPDIR"), "/tmp", "/var/tmp"};
    const file_state state = file_state_of(path);
    for (size_t i = 0; i < COUNT_OF(communal); i++)
        if (communal[i] && file_is_same(state, file_state_of(communal[i])))
            return true;
    return state.kind == ENTRY_MISSING;
}

bool folder_make(const char *path, bool is_private)
{
    return mkdir(path, is_private ? 0700 : 0777) == 0;
}

int folder_read(const char *path, folder_visitor *visit, void *context)
{
    DIR *listing = opendir(path);
    if (!listing)
        return errno;
    bool goes_on = true;
    for (const struct dirent *entry; goes_on && (entry = readdir(listing));)
        goes_on = visit(context, entry->d_name, strlen(entry->d_name));
    closedir(listing);
    return goes_on ? 0 : ECANCELED;
}

int file_open(input_file *file, const char *path, uint64_t *size)
{
    file->handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file->is_open = file->handle >= 0;
    struct stat status;
    if (!file->is_open || fstat((int)file->handle, &status) != 0) {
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
        close((int)file->handle);
    file->is_open = false;
}

bool file_read_at(const input_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pread((int)file->handle, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

FILE *file_create(const char *path, const char *replaced)
{
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    struct stat old;
    if (stat(replaced, &old) == 0)
        fchmod(descriptor, old.st_mode & 0777);
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        close(descriptor);
        unlink(path);
    }
    return stream;
}

bool file_replace(const char *path, const char *new_path)
{
    return rename(path, new_path) == 0;
}

void file_remove(const char *path)
{
    unlink(path);
}

bool memory_stream_open(memory_stream *memory)
{
    *memory = (memory_stream){0};
    memory->stream = open_memstream(&memory->bytes, &memory->size);
    return memory->stream;
}

bool memory_stream_close(memory_stream *memory)
{
    if (!memory->stream)
        return true;
    const bool has_failed = ferror(memory->stream), is_closed = fclose(memory->stream) == 0;
    memory->stream = NULL;
    return is_closed && !has_failed && memory->bytes;
}
