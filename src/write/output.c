#include "write/output.h"

#include "base/error.h"
#include "os/path.h"
#include "write/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_FILE, "%s: cannot write: %s",
                     strcmp(path, "-") == 0 ? "standard output" : path, strerror(errno));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// The functions from here to output_save() leave the cause of a failure in errno.

// Gives the path that writing to `path` would create or replace. Unlike realpath(), it also follows
// a link to a file that does not exist yet.
static bool follow_links(char target[PATH_MAX], const char *path)
{
    enum { MAX_LINKS = 40 };
    char link[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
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

// Gives the folder in which writing to `path` would make a file, and the file's path.
static bool find_folder(char folder[PATH_MAX], char target[PATH_MAX], const char *path)
{
    return follow_links(target, path) &&
           snprintf(folder, PATH_MAX, "%.*s.", path_folder_length(target), target) < PATH_MAX;
}

static bool write_all(int file, const output *output)
{
    for (size_t done = 0; done < output->size;) {
        const ssize_t count = write(file, output->bytes + done, output->size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool write_and_close(int file, const output *output)
{
    if (file < 0)
        return false;
    const bool is_written = write_all(file, output);
    // A network file system may report a full disk only now.
    return close(file) == 0 && is_written;
}

static bool replace_file(const char *path, const output *output)
{
    char target[PATH_MAX]; // A symbolic link stays a link.
    int file;
    temporary *temporary = follow_links(target, path) ? temporary_create(target, &file) : NULL;
    return temporary && temporary_finish(temporary, write_and_close(file, output));
}

static bool save(const output *output, const char *path)
{
    if (strcmp(path, "-") == 0)
        return write_all(STDOUT_FILENO, output);
    struct stat old, standard_output;
    if (stat(path, &old) != 0)
        return replace_file(path, output);
    if (fstat(STDOUT_FILENO, &standard_output) == 0 && is_same_file(&old, &standard_output))
        return write_all(STDOUT_FILENO, output);
    if (!S_ISREG(old.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), output);
    return replace_file(path, output);
}

bool output_save(output *output, bool is_complete, const char *path, tumble_error *error)
{
    bool is_saved;
    if (!is_complete || fflush(output->stream) != 0 || ferror(output->stream))
        is_saved = error_set(error, TUMBLE_ERROR_MEMORY, "%s: out of memory", path);
    else
        is_saved = save(output, path) || cannot_write(path, error);
    output_discard(output);
    return is_saved;
}

bool output_begin(output *output, tumble_error *error)
{
    *output = (struct output){0};
    output->stream = open_memstream(&output->bytes, &output->size);
    return output->stream || error_out_of_memory(error);
}

void output_discard(output *output)
{
    if (output->stream)
        fclose(output->stream);
    free(output->bytes);
    *output = (struct output){0};
}

bool output_check(const char *path, const string_list *inputs, tumble_error *error)
{
    if (strcmp(path, "-") == 0)
        return true;
    struct stat old, input;
    if (stat(path, &old) != 0) {
        char folder[PATH_MAX], target[PATH_MAX];
        return (errno == ENOENT && find_folder(folder, target, path) &&
                access(folder, W_OK) == 0) ||
               cannot_write(path, error);
    }
    for (size_t i = 0; i < inputs->count; i++)
        if (stat(inputs->items[i], &input) == 0 && is_same_file(&old, &input))
            return error_set(error, TUMBLE_ERROR_FILE, "%s: is an input; not overwritten", path);
    errno = EISDIR;
    return (!S_ISDIR(old.st_mode) && access(path, W_OK) == 0) || cannot_write(path, error);
}

bool output_identify(char identity[OUTPUT_IDENTITY_SIZE], const char *path)
{
    struct stat status;
    char folder[PATH_MAX], target[PATH_MAX] = "";
    const bool exists =
        (strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) == 0;
    if (exists ? S_ISCHR(status.st_mode)
               : !find_folder(folder, target, path) || stat(folder, &status) != 0)
        return false;
    snprintf(identity, OUTPUT_IDENTITY_SIZE, "%jx:%jx/%.*s", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino, NAME_MAX, path_file_name(target));
    return true;
}

bool output_make_folders(const char *path, tumble_error *error)
{
    char folder[PATH_MAX];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set(error, TUMBLE_ERROR_FILE, "%s: cannot make the folder: %s", folder,
                             strerror(errno));
    }
    return true;
}
