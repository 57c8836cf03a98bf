#include "write/output.h"

#include "base/error.h"
#include "os/program.h"
#include "os/thread.h"

#include <errno.h>
#include <stdatomic.h>

// A signal handler cannot wait for a mutex. It tries `is_list_busy`, and failing that leaves its
// work to the thread that has the list.
static temporary *list;
static mutex list_mutex = MUTEX_INITIALIZER;
static atomic_bool is_list_busy;
static atomic_int ending_cause;

static void remove_all_and_end(int cause)
{
    ending_cause = cause;
    if (atomic_exchange(&is_list_busy, true))
        return;
    for (const temporary *temporary = list; temporary; temporary = temporary->next)
        file_remove(temporary->path);
    program_end_by(cause);
}

static void catch_ending(void)
{
    program_catch_ending(remove_all_and_end);
}

static void take_list(void)
{
    static once catching = ONCE_INITIALIZER;
    once_run(&catching, catch_ending);
    mutex_lock(&list_mutex);
    // If a handler has it, the process is ending.
    while (atomic_exchange(&is_list_busy, true))
        thread_yield();
}

static void release_list(void)
{
    is_list_busy = false;
    if (ending_cause)
        remove_all_and_end(ending_cause);
    mutex_unlock(&list_mutex);
}

static FILE *open_and_list(temporary *temporary, size_t path_size)
{
    static unsigned serial;
    const char *beside = temporary->destination;
    FILE *file;
    take_list();
    do {
        snprintf(temporary->path, path_size, "%.*s.tumble-%d-%u", path_folder_length(beside),
                 beside, program_id(), serial++);
        file = file_create(temporary->path, beside);
    } while (!file && errno == EEXIST); // Another machine's process may have the same id.
    if (file) {
        temporary->next = list;
        temporary->link = &list;
        if (list)
            list->link = &temporary->next;
        list = temporary;
    }
    release_list();
    return file;
}

temporary *temporary_create(const char *path, FILE **stream)
{
    enum { ROOM_FOR_NAME = 32 };
    const size_t size = strlen(path) + 1;
    temporary *temporary = malloc(sizeof *temporary + 2 * size + ROOM_FOR_NAME);
    if (!temporary)
        return NULL;
    memcpy(temporary->destination, path, size);
    temporary->path = temporary->destination + size;
    *stream = open_and_list(temporary, size + ROOM_FOR_NAME);
    if (!*stream) {
        free(temporary);
        return NULL;
    }
    return temporary;
}

bool temporary_finish(temporary *temporary, bool is_wanted)
{
    const bool is_renamed = is_wanted && file_replace(temporary->path, temporary->destination);
    const int cause = errno;
    if (!is_renamed)
        file_remove(temporary->path);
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

// The functions from here to output_save() leave the cause of a failure in errno.

// Gives the folder in which writing to `path` would make a file, and the file's path.
static bool find_folder(char folder[PATH_SIZE], char target[PATH_SIZE], const char *path)
{
    return file_follow_links(path, target) &&
           snprintf(folder, PATH_SIZE, "%.*s.", path_folder_length(target), target) < PATH_SIZE;
}

static bool write_all(FILE *file, const output *output)
{
    return fwrite(output->bytes, 1, output->size, file) == output->size && fflush(file) == 0;
}

static bool write_and_close(FILE *file, const output *output)
{
    if (!file)
        return false;
    const bool is_written = write_all(file, output);
    // A network file system may report a full disk only now.
    return fclose(file) == 0 && is_written;
}

static bool replace_file(const char *path, const output *output)
{
    char target[PATH_SIZE]; // A symbolic link stays a link.
    FILE *file;
    temporary *temporary = file_follow_links(path, target) ? temporary_create(target, &file) : NULL;
    return temporary && temporary_finish(temporary, write_and_close(file, output));
}

static bool save(const output *output, const char *path)
{
    if (strcmp(path, "-") == 0)
        return write_all(stdout, output);
    const file_state old = file_state_of(path);
    if (file_is_same(old, stream_state_of(stdout)))
        return write_all(stdout, output);
    if (old.kind == ENTRY_MISSING || old.kind == ENTRY_FILE)
        return replace_file(path, output);
    return write_and_close(fopen(path, "wb"), output);
}

bool output_save(output *output, bool is_complete, const char *path, tumble_error *error)
{
    bool is_saved = is_complete;
    if (is_complete && !memory_stream_close(output))
        is_saved = error_set(error, TUMBLE_ERROR_MEMORY, "%s: out of memory", path);
    else if (is_complete)
        is_saved = save(output, path) || output_fail(path, error);
    output_discard(output);
    return is_saved;
}

bool output_begin(output *output, tumble_error *error)
{
    return memory_stream_open(output) || error_out_of_memory(error);
}

void output_discard(output *output)
{
    memory_stream_close(output);
    free(output->bytes);
    *output = (memory_stream){0};
}

bool output_check(const char *path, const string_list *inputs, tumble_error *error)
{
    if (strcmp(path, "-") == 0)
        return true;
    const file_state old = file_state_of(path);
    if (old.kind == ENTRY_MISSING) {
        char folder[PATH_SIZE], target[PATH_SIZE];
        return (errno == ENOENT && find_folder(folder, target, path) && file_is_writable(folder)) ||
               output_fail(path, error);
    }
    for (size_t i = 0; i < inputs->count; i++)
        if (file_is_same(old, file_state_of(inputs->items[i])))
            return error_set(error, TUMBLE_ERROR_FILE, "%s: is an input; not overwritten", path);
    errno = EISDIR;
    return (old.kind != ENTRY_FOLDER && file_is_writable(path)) || output_fail(path, error);
}

bool output_identify(char identity[OUTPUT_IDENTITY_SIZE], const char *path)
{
    enum { MAX_NAME = 255 };
    char folder[PATH_SIZE], target[PATH_SIZE] = "";
    file_state state = strcmp(path, "-") == 0 ? stream_state_of(stdout) : file_state_of(path);
    if (state.kind == ENTRY_MISSING && find_folder(folder, target, path))
        state = file_state_of(folder);
    snprintf(identity, OUTPUT_IDENTITY_SIZE, "%jx:%jx/%.*s", (uintmax_t)state.volume,
             (uintmax_t)state.number, MAX_NAME, path_file_name(target));
    return state.kind != ENTRY_MISSING && !state.is_device;
}

bool output_make_folders(const char *path, tumble_error *error)
{
    char folder[PATH_SIZE];
    return folder_make_parents(path, false, folder) ||
           error_set(error, TUMBLE_ERROR_FILE, "%s: cannot make the folder: %s", folder,
                     strerror(errno));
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
