#include "os/program.h"

#include "os/memory.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

void program_begin(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

int program_id(void)
{
    return getpid();
}

void program_catch_ending(void (*handler)(int cause))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
    }
}

void program_end_by(int cause)
{
    signal(cause, SIG_DFL);
    kill(getpid(), cause);
}

void program_take_channel(FILE **input, FILE **output)
{
    *input = fdopen(dup(STDIN_FILENO), "r");
    *output = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void program_limit(uint64_t seconds, uint64_t bytes)
{
    struct rlimit time, memory;
    getrlimit(RLIMIT_CPU, &time);
    getrlimit(RLIMIT_DATA, &memory);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MIN(seconds, time.rlim_max), time.rlim_max});
    setrlimit(RLIMIT_DATA, &(struct rlimit){MIN(bytes, memory.rlim_max), memory.rlim_max});
}

void program_seal(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
}

FILE *program_open_bytes(const void *bytes, size_t size)
{
    return fmemopen((void *)bytes, size, "r");
}
