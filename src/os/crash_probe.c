// The child reports through a pipe, since a program that ignores SIGCHLD gets no exit statuses.
#include "os/crash_probe.h"

#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STALL_MILLISECONDS = 1000, MAX_ATTEMPTS = 5 };

typedef enum outcome { FINISHED, CRASHED, UNKNOWN } outcome;

_Noreturn static void run_child(void (*task)(void *context), void *context, int report)
{
    // A crash is to leave no core file, message or crash report.
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        signal(crashes[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (report != STDERR_FILENO)
        close(STDERR_FILENO);
    task(context);
    _exit(write(report, "", 1) != 1);
}

static int64_t cpu_nanoseconds(pid_t process)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

// A lock that another thread held at the fork stays held in the child, which then does no work.
static outcome await_report(pid_t child, int report)
{
    for (int64_t worked = -1;;) {
        const int ready = poll(&(struct pollfd){report, POLLIN, 0}, 1, STALL_MILLISECONDS);
        char byte;
        if (ready > 0)
            return read(report, &byte, 1) == 1 ? FINISHED : CRASHED;
        if (ready < 0 && errno == EINTR)
            continue;
        const int64_t worked_before = worked;
        worked = cpu_nanoseconds(child);
        if (worked == worked_before) {
            kill(child, SIGKILL);
            return UNKNOWN;
        }
    }
}

static outcome attempt(void (*task)(void *context), void *context)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return UNKNOWN;
    const pid_t child = fork();
    if (child == 0)
        run_child(task, context, ends[1]);
    close(ends[1]);
    const outcome outcome = child > 0 ? await_report(child, ends[0]) : UNKNOWN;
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return outcome;
}

bool crash_probe_crashes(void (*task)(void *context), void *context)
{
    outcome outcome = UNKNOWN;
    for (int i = 0; i < MAX_ATTEMPTS && outcome == UNKNOWN; i++)
        outcome = attempt(task, context);
    return outcome == CRASHED;
}
