#include "importers/host.h"

#include "base/list.h"
#include "base/name_table.h"
#include "os/memory.h"
#include "os/path.h"
#include "os/program.h"
#include "os/thread.h"

#include <stdarg.h>
#include <stdio.h>

static FILE *from_library, *to_library;

// It is held from the start of a message to the end of its answer.
static mutex channel_mutex = MUTEX_INITIALIZER;

static void send_bytes(const void *bytes, size_t size)
{
    if (size > 0 && fwrite(bytes, size, 1, to_library) != 1)
        _Exit(1);
}

static void receive_bytes(void *bytes, size_t size)
{
    if (size > 0 && fread(bytes, size, 1, from_library) != 1)
        _Exit(1);
}

static void send_message(message_kind kind, uint32_t detail, const void *content, size_t size)
{
    send_bytes(&(message_header){kind, detail, size}, sizeof(message_header));
    send_bytes(content, size);
    if (fflush(to_library) != 0)
        _Exit(1);
}

static void tell(message_kind kind, uint32_t detail, const void *content, size_t size)
{
    mutex_lock(&channel_mutex);
    send_message(kind, detail, content, size);
    mutex_unlock(&channel_mutex);
}

// Returns the answer's content, followed by a zero, or NULL bytes if nothing was found.
static host_file ask(message_kind kind, const char *content, size_t size)
{
    mutex_lock(&channel_mutex);
    send_message(kind, 0, content, size);
    answer_header header;
    receive_bytes(&header, sizeof header);
    program_limit(header.max_seconds, header.max_bytes);
    char *bytes = header.is_found ? memory_allocate((size_t)header.size + 1, 1) : NULL;
    if (header.is_found && !bytes)
        _Exit(1);
    receive_bytes(bytes, (size_t)header.size);
    if (bytes)
        bytes[header.size] = '\0';
    mutex_unlock(&channel_mutex);
    return (host_file){bytes, (size_t)header.size};
}

host_job host_begin(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "%s is started by tumble, and has no other use.\n", argv[0]);
        exit(2);
    }
    static char buffer[1 << 16];
    program_take_channel(&from_library, &to_library);
    setvbuf(to_library, buffer, _IOFBF, sizeof buffer);
    return (host_job){argv[1], host_open(argv[1]), (uint32_t)strtoul(argv[2], NULL, 10),
                      strtod(argv[3], NULL), strtoull(argv[4], NULL, 10)};
}

void host_seal(void)
{
    program_seal();
}

const char *host_find(const char *name, const char *named_in)
{
    char both[2 * PATH_SIZE - 2];
    const int size = snprintf(both, sizeof both, "%s%c%s", name, 0, named_in);
    return size < (int)sizeof both ? ask(MESSAGE_FIND, both, (size_t)size).bytes : NULL;
}

host_file host_open(const char *path)
{
    static mutex files_mutex = MUTEX_INITIALIZER;
    static name_table paths;
    static LIST_OF(host_file) files;
    mutex_lock(&files_mutex);
    const uint32_t number = name_table_add(&paths, path);
    OR_EXIT(number != NO_NAME &&
            (number < files.count || LIST_ADD(files, ask(MESSAGE_OPEN, path, strlen(path)))));
    const host_file file = files.items[number];
    mutex_unlock(&files_mutex);
    return file;
}

void host_progress(double fraction)
{
    // Each message wakes the library, so only steps that could be seen are sent.
    enum { STEPS = 200 };
    static _Atomic uint32_t last_step;
    const uint32_t step = (uint32_t)(CLAMP(fraction, 0, 1) * STEPS);
    if (step > last_step) {
        last_step = step;
        tell(MESSAGE_PROGRESS, step * (PROGRESS_DONE / STEPS), NULL, 0);
    }
}

static void tell_formatted(message_kind kind, uint32_t detail, const char *format,
                           va_list arguments) __attribute__((format(printf, 3, 0)));

static void tell_formatted(message_kind kind, uint32_t detail, const char *format,
                           va_list arguments)
{
    char text[1024];
    // clang-tidy 14 loses sight of va_start() in a file that two targets compile.
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
    vsnprintf(text, sizeof text, format, arguments);
    tell(kind, detail, text, strlen(text));
}

void host_warn(tumble_warning_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell_formatted(MESSAGE_WARNING, code, format, arguments);
    va_end(arguments);
}

void host_lack(const char *name)
{
    tell(MESSAGE_LACK, 0, name, strnlen(name, PATH_SIZE));
}

void host_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell_formatted(MESSAGE_FAILURE, 0, format, arguments);
    va_end(arguments);
    _Exit(1);
}

void host_out_of_memory(void)
{
    tell(MESSAGE_OUT_OF_MEMORY, 0, NULL, 0);
    _Exit(1);
}

void host_send_points(const point_record *points, size_t count)
{
    for (size_t done = 0; done < count; done += MESSAGE_MAX_POINTS)
        tell(MESSAGE_POINTS, 0, points + done,
             MIN(count - done, MESSAGE_MAX_POINTS) * sizeof *points);
}

void host_send_scene(const host_file *pieces, size_t count)
{
    message_header header = {.kind = MESSAGE_SCENE};
    for (size_t i = 0; i < count; i++)
        header.size += pieces[i].size;
    mutex_lock(&channel_mutex);
    send_bytes(&header, sizeof header);
    for (size_t i = 0; i < count; i++)
        send_bytes(pieces[i].bytes, pieces[i].size);
    _Exit(fflush(to_library) != 0);
}

void *host_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    OR_EXIT(memory);
    return memory;
}
