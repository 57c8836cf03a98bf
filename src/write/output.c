#include "write/output.h"

#include "base/error.h"
#include "os/path.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

// A signal handler cannot wait for a mutex. It tries `is_list_busy`, and failing that leaves its
// work to the thread that has the list.
static temporary *list;
static mutex list_mutex = MUTEX_INITIALIZER;
static atomic_bool is_list_busy;
static atomic_int ending_signal;
static pid_t owner;

static void remove_all_and_end(int number)
{
    ending_signal = number;
    // A forked reader inherits this handler, and the files are not its own.
    if (getpid() == owner) {
        if (atomic_exchange(&is_list_busy, true))
            return;
        for (const temporary *temporary = list; temporary; temporary = temporary->next)
            unlink(temporary->path);
    }
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

// A signal that is ignored or that a front end handles does not end the process here.
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = remove_all_and_end, .sa_flags = SA_RESTART};
    owner = getpid();
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

static void take_list(void)
{
    static once catching = ONCE_INITIALIZER;
    once_run(&catching, catch_signals);
    mutex_lock(&list_mutex);
    // If a handler has it, the process is ending.
    while (atomic_exchange(&is_list_busy, true))
        pause();
}

static void release_list(void)
{
    is_list_busy = false;
    if (ending_signal)
        remove_all_and_end(ending_signal);
    mutex_unlock(&list_mutex);
}

static int open_and_list(temporary *temporary, size_t path_size)
{
    static unsigned serial;
    const char *beside = temporary->destination;
    int file;
    take_list();
    do {
        snprintf(temporary->path, path_size, "%.*s.tumble-%d-%u", path_folder_length(beside),
                 beside, (int)owner, serial++);
        file = open(temporary->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (file < 0 && errno == EEXIST); // Another machine's process may have the same id.
    if (file >= 0) {
        temporary->next = list;
        temporary->link = &list;
        if (list)
            list->link = &temporary->next;
        list = temporary;
    }
    release_list();
    return file;
}

temporary *temporary_create(const char *path, int *descriptor)
{
    enum { ROOM_FOR_NAME = 32 };
    const size_t size = strlen(path) + 1;
    temporary *temporary = malloc(sizeof *temporary + 2 * size + ROOM_FOR_NAME);
    if (!temporary)
        return NULL;
    memcpy(temporary->destination, path, size);
    temporary->path = temporary->destination + size;
    *descriptor = open_and_list(temporary, size + ROOM_FOR_NAME);
    if (*descriptor < 0) {
        free(temporary);
        return NULL;
    }
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(*descriptor, old.st_mode & 0777);
    return temporary;
}

bool temporary_finish(temporary *temporary, bool is_wanted)
{
    const bool is_renamed = is_wanted && rename(temporary->path, temporary->destination) == 0;
    const int cause = errno;
    if (!is_renamed)
        unlink(temporary->path);
    take_list();
    *temporary->link = temporary->next;
    if (temporary->next)
        temporary->next->link = temporary->link;
    release_list();
    free(temporary);
    errno = cause;
    return is_renamed;
}

bool output_fail(const char *path, tumble_error *error)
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
        is_saved = save(output, path) || output_fail(path, error);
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
               output_fail(path, error);
    }
    for (size_t i = 0; i < inputs->count; i++)
        if (stat(inputs->items[i], &input) == 0 && is_same_file(&old, &input))
            return error_set(error, TUMBLE_ERROR_FILE, "%s: is an input; not overwritten", path);
    errno = EISDIR;
    return (!S_ISDIR(old.st_mode) && access(path, W_OK) == 0) || output_fail(path, error);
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

#define BYTES(literal) literal, sizeof(literal) - 1

// Each writer puts the signature at a fixed place. An editor may keep a file's text, but seldom
// leaves it in the same place.
static const struct {
    long offset; // A negative offset is from the end.
    const char *bytes;
    size_t size;
} marks[] = {
    {37, BYTES("tEXtSoftware\0" SIGNATURE)}, // PNG: the chunk after the header.
    {800, BYTES("\x21\xfe\x06" SIGNATURE)},  // GIF: the block after the palette and the loop.
    {128 - sizeof NPY_SIGNATURE + 1, BYTES(NPY_SIGNATURE)}, // NPY: the end of the header.
    {0, BYTES("{\"software\":\"" SIGNATURE "\",")},         // A camera file: the first key.
    {JFIF_HEADER_SIZE, BYTES(JPEG_SIGNATURE)},
    {1 - (long)sizeof WEBP_SIGNATURE, BYTES(WEBP_SIGNATURE)},
    {1 - (long)sizeof MP4_SIGNATURE, BYTES(MP4_SIGNATURE)},
};

bool signature_is_in_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool is_signed = false;
    for (size_t i = 0; i < COUNT_OF(marks) && !is_signed; i++) {
        char bytes[32];
        is_signed = fseek(file, marks[i].offset, marks[i].offset < 0 ? SEEK_END : SEEK_SET) == 0 &&
                    fread(bytes, marks[i].size, 1, file) == 1 &&
                    memcmp(bytes, marks[i].bytes, marks[i].size) == 0;
    }
    fclose(file);
    return is_signed;
}
