// What Linux does in its own way. The rest is in posix/.
#include "os/cores.h"
#include "os/file.h"
#include "os/posix/flavor.h"
#include "os/system.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// A container usually sees all of its host's cores, and is held to its share by a quota. The files
// are described in Linux's Documentation/admin-guide/cgroup-v2.rst and scheduler/sched-bwc.rst.

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_SIZE];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_SIZE ? fopen(path, "re") : NULL;
}

// Reads the file's first or second word as a number. A missing file and the word "max" give 0.
static long long read_number(const char *folder, const char *name, bool is_second)
{
    char line[64] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    const bool is_read = fgets(line, sizeof line, file);
    fclose(file);
    return is_read ? strtoll(line + (is_second ? strcspn(line, " ") : 0), NULL, 10) : 0;
}

static uint32_t group_quota(const char *folder, bool is_v2)
{
    const long long quota = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", false);
    if (quota <= 0)
        return UINT32_MAX;
    const long long period = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    if (period <= 0 || quota / period >= UINT32_MAX)
        return UINT32_MAX;
    return (uint32_t)((quota - 1) / period + 1);
}

// Every ancestor's quota binds too. Going up also finds a container's own group, which is mounted
// as the root while its path is still the host's.
static uint32_t hierarchy_quota(const char *root, char *group, bool is_v2)
{
    uint32_t least = UINT32_MAX;
    for (;;) {
        char folder[PATH_SIZE];
        const int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root,
                                    is_v2 ? "" : "/cpu", group);
        const uint32_t quota = length < PATH_SIZE ? group_quota(folder, is_v2) : UINT32_MAX;
        least = quota < least ? quota : least;
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static bool lists_cpu(const char *controllers)
{
    while (*controllers) {
        const size_t length = strcspn(controllers, ",");
        if (length == 3 && strncmp(controllers, "cpu", 3) == 0)
            return true;
        controllers += length + (controllers[length] == ',');
    }
    return false;
}

uint32_t cores_quota(const char *root)
{
    uint32_t least = UINT32_MAX;
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return least;
    // Each line is "number:controllers:group", and version 2 lists no controllers.
    for (char line[PATH_SIZE]; fgets(line, sizeof line, groups);) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        group[strcspn(group, "\n")] = '\0';
        if (*controllers && !lists_cpu(controllers))
            continue;
        const uint32_t quota = hierarchy_quota(root, group, !*controllers);
        least = quota < least ? quota : least;
    }
    fclose(groups);
    return least;
}

static uint32_t allowed_core_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (uint32_t)CPU_COUNT(&allowed);
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (uint32_t)online : 1;
}

uint32_t cores_available(void)
{
    const uint32_t allowed = allowed_core_count(), quota = cores_quota("");
    return quota < allowed ? quota : allowed;
}

// The first touch of small pages costs several times what filling them does.
void system_advise_large(void *memory, size_t size)
{
    madvise(memory, size, MADV_HUGEPAGE);
}

bool system_find_own_file(char path[PATH_SIZE])
{
    static const char marker;
    Dl_info symbol;
    struct link_map *object = NULL;
    dladdr1(&marker, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    return file_real_path(object && *object->l_name ? object->l_name : "/proc/self/exe", path);
}

bool system_read_variable(const char *name, char value[PATH_SIZE])
{
    const char *text = secure_getenv(name);
    return text && *text && snprintf(value, PATH_SIZE, "%s", text) < PATH_SIZE;
}

struct timespec flavor_change_time(const struct stat *status)
{
    return status->st_ctim;
}

bool flavor_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

// The file has no name of its own, so nothing is left behind however the program ends.
bool scratch_open(scratch_file *scratch)
{
    *scratch = (scratch_file){tmpfile(), "/dev/stdout"};
    return scratch->stream;
}

void scratch_close(scratch_file *scratch)
{
    if (scratch->stream)
        fclose(scratch->stream);
}
