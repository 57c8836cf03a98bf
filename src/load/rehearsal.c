// The copy reports through a pipe, since a program that ignores SIGCHLD gets no exit statuses.
#include "load/rehearsal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

_Noreturn static void rehearse(void (*task)(void *context), void *context, int report)
{
    // A crash is to leave neither a core file nor a message.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (report != STDERR_FILENO)
        close(STDERR_FILENO);
    task(context);
    _exit(write(report, "", 1) != 1);
}

static bool reports(int pipe_end)
{
    char byte;
    ssize_t count;
    do
        count = read(pipe_end, &byte, 1);
    while (count < 0 && errno == EINTR);
    return count == 1;
}

bool rehearsal_crashes(void (*task)(void *context), void *context)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const pid_t copy = fork();
    if (copy == 0)
        rehearse(task, context, ends[1]);
    close(ends[1]);
    const bool has_crashed = copy > 0 && !reports(ends[0]);
    close(ends[0]);
    while (copy > 0 && waitpid(copy, NULL, 0) < 0 && errno == EINTR)
        continue;
    return has_crashed;
}
