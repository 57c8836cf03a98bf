#include "os/crash_probe.h"
#include "support/test.h"

#include <signal.h>
#include <sys/mman.h>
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
        assert_false(crash_probe_crashes(count, &calls));
        assert_int_equal(calls, 0);
        assert_true(crash_probe_crashes(crash, NULL));
    }
}

static void a_child_that_stalls_is_replaced(void **state)
{
    (void)state;
    int *calls =
        mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(crash_probe_crashes(stall_once_and_then_crash, calls));
    assert_int_equal(*calls, 2);
    munmap(calls, sizeof *calls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_verdict_comes_back),
        cmocka_unit_test(a_child_that_stalls_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
