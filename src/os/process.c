#include "os/process.h"

#include "os/file.h"
#include "os/helper_folders.h"
#include "os/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Finds the shared library or the program that this file was linked into.
static bool find_own_file(char path[PATH_SIZE])
{
    static const char marker;
    Dl_info symbol;
    struct link_map *object = NULL;
    dladdr1(&marker, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    return file_real_path(object && *object->l_name ? object->l_name : "/proc/self/exe", path);
}

bool process_find_helper(const char *name, char path[PATH_SIZE])
{
    const char *chosen = secure_getenv("TUMBLE_IMPORTERS");
    if (chosen && *chosen)
        return snprintf(path, PATH_SIZE, "%s/%s", chosen, name) < PATH_SIZE &&
               access(path, X_OK) == 0;
    char own[PATH_SIZE];
    struct stat own_status = {0}, status;
    const bool knows_own = find_own_file(own) && stat(own, &own_status) == 0;
    static const char *const folders[] = {HELPER_FOLDERS};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const bool is_relative = folders[i][0] != '/';
        if ((is_relative && !knows_own) ||
            snprintf(path, PATH_SIZE, "%.*s%s/%s", is_relative ? path_folder_length(own) : 0, own,
                     folders[i], name) >= PATH_SIZE ||
            stat(path, &status) != 0 || access(path, X_OK) != 0)
            continue;
        // Above a program in /tmp/x, any user could have planted a /tmp/libexec.
        if (status.st_uid == 0 || status.st_uid == geteuid() || status.st_uid == own_status.st_uid)
            return true;
    }
    return false;
}

// The program starts with no signal blocked or ignored, whatever the calling thread has.
static int spawn(process *process, const char *const *arguments, int its_end, FILE *output,
                 FILE *messages)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const bool has_memory =
        posix_spawn_file_actions_adddup2(&actions, its_end, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output ? fileno(output) : its_end,
                                         STDOUT_FILENO) == 0 &&
        (messages ? posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO)
                  : posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY,
                                                     0)) == 0;
    const int cause = has_memory ? posix_spawnp(&process->id, arguments[0], &actions, &attributes,
                                                (char *const *)arguments, environ)
                                 : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

int process_start_filter(process *process, const char *const *arguments, FILE *output,
                         FILE *messages)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    *process = (struct process){.socket = ends[0]};
    const int cause = spawn(process, arguments, ends[1], output, messages);
    close(ends[1]);
    if (cause != 0)
        close(ends[0]);
    return cause;
}

int process_start(process *process, const char *const *arguments)
{
    return process_start_filter(process, arguments, NULL, NULL);
}

// Interprets the result of send() or recv().
static int64_t count_moved(ssize_t result)
{
    if (result < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    return result > 0 ? result : -1;
}

int64_t process_send(process *process, const void *bytes, size_t size, int milliseconds)
{
    poll(&(struct pollfd){process->socket, POLLOUT, 0}, 1, milliseconds);
    return count_moved(send(process->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int64_t process_receive(process *process, void *bytes, size_t size, int milliseconds)
{
    poll(&(struct pollfd){process->socket, POLLIN, 0}, 1, milliseconds);
    return count_moved(recv(process->socket, bytes, size, MSG_DONTWAIT));
}

// A caller that ignores SIGCHLD gets no status, and the id of its ended child may be reused. So the
// signal is sent only while waitpid() says that the program is still this process's running child.
bool process_end(process *process)
{
    int status = 0;
    if (waitpid(process->id, &status, WNOHANG) == 0) {
        kill(process->id, SIGKILL);
        while (waitpid(process->id, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    close(process->socket);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU;
}

bool process_finish(process *process)
{
    int status = 0;
    close(process->socket);
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
