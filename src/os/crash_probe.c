// The child reports through a pipe, since a program that ignores SIGCHLD gets no exit statuses.
#include "os/crash_probe.h"

#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Each attempt waits twice as long as the last, in case the stall was only a slow disk.
enum { STALL_MILLISECONDS = 1000, MAX_ATTEMPTS = 5 };

typedef struct probe {
    void (*task)(void *context);
    void *context;
    double cpu_seconds;
    pid_t parent;
} probe;

_Noreturn static void run_child(const probe *probe, int report)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    if (getppid() != probe->parent)
        _exit(1);
    // The parent ends it sooner. This holds even if the parent is stopped or gone.
    const rlim_t limit =
        (rlim_t)probe->cpu_seconds + 2 + (STALL_MILLISECONDS / 1000 << MAX_ATTEMPTS);
    setrlimit(RLIMIT_CPU, &(struct rlimit){limit, limit});
    // A crash is to leave no core file, message or crash report.
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        signal(crashes[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (report != STDERR_FILENO)
        close(STDERR_FILENO);
    probe->task(probe->context);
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
static probe_outcome await_report(const probe *probe, pid_t child, int report, int patience)
{
    for (int64_t worked = -1;;) {
        const int ready = poll(&(struct pollfd){report, POLLIN, 0}, 1, patience);
        char byte;
        if (ready > 0)
            return read(report, &byte, 1) == 1 ? PROBE_FINISHED : PROBE_CRASHED;
        if (ready < 0 && errno == EINTR)
            continue;
        const int64_t worked_before = worked;
        worked = cpu_nanoseconds(child);
        if (worked == worked_before || (double)worked > probe->cpu_seconds * 1e9) {
            kill(child, SIGKILL);
            return worked == worked_before ? PROBE_UNKNOWN : PROBE_TOO_SLOW;
        }
    }
}

static probe_outcome attempt(const probe *probe, int patience)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return PROBE_UNKNOWN;
    const pid_t child = fork();
    if (child == 0)
        run_child(probe, ends[1]);
    close(ends[1]);
    const probe_outcome outcome =
        child > 0 ? await_report(probe, child, ends[0], patience) : PROBE_UNKNOWN;
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return outcome;
}

probe_outcome crash_probe(void (*task)(void *context), void *context, double cpu_seconds)
{
    const probe probe = {task, context, cpu_seconds, getpid()};
    probe_outcome outcome = PROBE_UNKNOWN;
    for (int i = 0; i < MAX_ATTEMPTS && outcome == PROBE_UNKNOWN; i++)
        outcome = attempt(&probe, STALL_MILLISECONDS << i);
    return outcome;
}
