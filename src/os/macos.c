// What macOS does in its own way. The rest is in posix/.
#include "os/cores.h"
#include "os/file.h"
#include "os/posix/flavor.h"
#include "os/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

uint32_t cores_available(void)
{
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (uint32_t)online : 1;
}

void system_advise_large(void *memory, size_t size)
{
    (void)memory, (void)size;
}

bool system_find_own_file(char path[PATH_SIZE])
{
    static const char marker = 0;
    Dl_info symbol;
    return dladdr(&marker, &symbol) && file_real_path(symbol.dli_fname, path);
}

bool system_read_variable(const char *name, char value[PATH_SIZE])
{
    const char *text = issetugid() ? NULL : getenv(name);
    return text && *text && snprintf(value, PATH_SIZE, "%s", text) < PATH_SIZE;
}

struct timespec flavor_change_time(const struct stat *status)
{
    return status->st_ctimespec;
}

bool flavor_socket_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    // Here send() heeds the socket's mode, and not MSG_DONTWAIT.
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return true;
}

// Opening /dev/stdout here would share its position with the writer, so the file has a name.
bool scratch_open(scratch_file *scratch)
{
    char folder[PATH_SIZE];
    snprintf(scratch->name, PATH_SIZE, "%s/tumble-XXXXXX",
             system_read_variable("TMPDIR", folder) ? folder : "/tmp");
    const int descriptor = mkstemp(scratch->name);
    scratch->stream = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    return scratch->stream;
}

void scratch_close(scratch_file *scratch)
{
    if (scratch->stream) {
        fclose(scratch->stream);
        unlink(scratch->name);
    }
}
