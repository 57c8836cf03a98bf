#include "importers/host.h"

#include "base/importer_protocol.h"
#include "base/list.h"
#include "base/name_table.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// The socket to the library. It is moved off standard output, where a library might print.
static int channel;

const char *host_begin(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "%s is started by tumble, and has no other use.\n", argv[0]);
        exit(2);
    }
    channel = dup(STDIN_FILENO);
    const rlim_t seconds = strtoull(argv[2], NULL, 10), bytes = strtoull(argv[3], NULL, 10);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // A call fails only where the limit is lower already.
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    return argv[1];
}

static void send_bytes(const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(channel, (const char *)bytes + done, size - done);
        if (count <= 0)
            _exit(1);
        done += (size_t)count;
    }
}

static void receive_bytes(void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = read(channel, (char *)bytes + done, size - done);
        if (count <= 0)
            _exit(1);
        done += (size_t)count;
    }
}

static void send_text(message_kind kind, const char *text)
{
    send_bytes(&(message_header){kind, strlen(text)}, sizeof(message_header));
    send_bytes(text, strlen(text));
}

byte_span host_read_file(const char *name)
{
    static name_table names;
    static LIST_OF(byte_span) files;
    const uint32_t number = name_table_add(&names, name);
    OR_EXIT(number != NO_NAME);
    if (number < files.count)
        return files.items[number];
    send_text(MESSAGE_OPEN, name);
    message_header header;
    receive_bytes(&header, sizeof header);
    uint8_t *bytes = header.kind == MESSAGE_FILE ? host_allocate((size_t)header.size + 1, 1) : NULL;
    receive_bytes(bytes, (size_t)header.size);
    OR_EXIT(LIST_ADD(files, (byte_span){bytes, (size_t)header.size}));
    return files.items[number];
}

void host_fail(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    // clang-tidy 14 loses sight of va_start() in a file that two targets compile.
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    send_text(MESSAGE_FAILURE, text);
    _exit(1);
}

void host_out_of_memory(void)
{
    send_text(MESSAGE_OUT_OF_MEMORY, "");
    _exit(1);
}

void host_send_scene(const byte_span *pieces, size_t count)
{
    message_header header = {.kind = MESSAGE_SCENE};
    for (size_t i = 0; i < count; i++)
        header.size += pieces[i].size;
    send_bytes(&header, sizeof header);
    for (size_t i = 0; i < count; i++)
        send_bytes(pieces[i].bytes, pieces[i].size);
    _exit(0);
}

void *host_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    OR_EXIT(memory);
    return memory;
}
