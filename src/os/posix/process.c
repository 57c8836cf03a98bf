#include "os/process.h"

#include "os/posix/flavor.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): macOS does not declare it.

bool system_find_program(char path[PATH_SIZE], const char *own_file)
{
    struct stat status, own;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return false;
    // Above a program in /tmp/x, any user could have planted a /tmp/libexec.
    return !own_file || status.st_uid == 0 || status.st_uid == geteuid() ||
           (stat(own_file, &own) == 0 && status.st_uid == own.st_uid);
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
    if (!flavor_socket_pair(ends))
        return errno;
    *process = (struct process){.channel = ends[0]};
    const int cause = spawn(process, arguments, ends[1], output, messages);
    close(ends[1]);
    if (cause != 0)
        close(ends[0]);
    return cause;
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
    poll(&(struct pollfd){process->channel, POLLOUT, 0}, 1, milliseconds);
    return count_moved(send(process->channel, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int64_t process_receive(process *process, void *bytes, size_t size, int milliseconds)
{
    poll(&(struct pollfd){process->channel, POLLIN, 0}, 1, milliseconds);
    return count_moved(recv(process->channel, bytes, size, MSG_DONTWAIT));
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
    close(process->channel);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU;
}

bool process_finish(process *process)
{
    int status = 0;
    close(process->channel);
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
