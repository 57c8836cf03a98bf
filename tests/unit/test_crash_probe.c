#include "os/crash_probe.h"
#include "support/test.h"

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void count(void *context)
{
    ++*(int *)context;
}

static void crash(void *context)
{
    (void)context;
    raise(SIGSEGV);
}

static void stall_once_and_then_crash(void *context)
{
    if (++*(int *)context == 1)
        pause();
    crash(NULL);
}

static void only_the_verdict_comes_back(void **state)
{
    (void)state;
    void (*const reapers[])(int) = {SIG_IGN, SIG_DFL};
    for (int i = 0; i < 2; i++) {
        signal(SIGCHLD, reapers[i]);
        int calls = 0;
        assert_int_equal(crash_probe(count, &calls, 60), PROBE_FINISHED);
        assert_int_equal(calls, 0);
        assert_int_equal(crash_probe(crash, NULL, 60), PROBE_CRASHED);
    }
}

static void a_child_that_stalls_is_replaced(void **state)
{
    (void)state;
    int *calls =
        mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(crash_probe(stall_once_and_then_crash, calls, 60), PROBE_CRASHED);
    assert_int_equal(*calls, 2);
    munmap(calls, sizeof *calls);
}

static void spin(void *context)
{
    if (context && write(*(const int *)context, "", 1) != 1)
        return;
    for (volatile bool goes_on = true; goes_on;)
        continue;
}

static void a_child_that_spins_is_ended(void **state)
{
    (void)state;
    assert_int_equal(crash_probe(spin, NULL, 0.01), PROBE_TOO_SLOW);
}

// The pipe ends only when no process holds it.
static void a_child_ends_with_its_parent(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const pid_t parent = fork();
    if (parent == 0)
        _exit((int)crash_probe(spin, &ends[1], 100));
    close(ends[1]);
    char byte;
    assert_int_equal(read(ends[0], &byte, 1), 1);
    kill(parent, SIGKILL);
    waitpid(parent, NULL, 0);
    assert_int_equal(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 20000), 1);
    close(ends[0]);
}

static void with_no_child_there_is_no_verdict(void **state)
{
    (void)state;
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
    const probe_outcome outcome = crash_probe(crash, NULL, 60);
    setrlimit(RLIMIT_NOFILE, &files);
    assert_int_equal(outcome, PROBE_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_verdict_comes_back),
        cmocka_unit_test(a_child_that_stalls_is_replaced),
        cmocka_unit_test(a_child_that_spins_is_ended),
        cmocka_unit_test(a_child_ends_with_its_parent),
        cmocka_unit_test(with_no_child_there_is_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
