#include "os/cores.h"
#include "os/path.h"
#include "os/pool.h"
#include "support/test.h"

#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int make_root(void **state)
{
    *state = strdup("/tmp/tumble-cores-XXXXXX");
    return !*state || !mkdtemp(*state);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    const int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_tightest_ancestor_sets_a_version_2_quota(void **state)
{
    const char *root = *state;
    assert_int_equal(cores_quota(root), UINT32_MAX);
    put(root, "proc/self/cgroup", "0::/pod/app\n");
    put(root, "sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
    assert_int_equal(cores_quota(root), UINT32_MAX);
    put(root, "sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    assert_int_equal(cores_quota(root), 3);
    put(root, "sys/fs/cgroup/pod/app/cpu.max", "100000 50000\n");
    assert_int_equal(cores_quota(root), 2);
    put(root, "sys/fs/cgroup/cpu.max", "1000 100000\n");
    assert_int_equal(cores_quota(root), 1);
}

static void a_version_1_container_finds_its_quota_at_the_root(void **state)
{
    const char *root = *state;
    put(root, "proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
    put(root, "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
    put(root, "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cores_quota(root), UINT32_MAX);
    put(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(cores_quota(root), 4);
}

static void a_pool_pinned_to_one_core_has_one_worker(void **state)
{
    (void)state;
    cpu_set_t before, one;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    pool *pool = pool_create(0);
    sched_setaffinity(0, sizeof before, &before);
    assert_int_equal(pool_worker_count(pool), 1);
    pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_ancestor_sets_a_version_2_quota, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_version_1_container_finds_its_quota_at_the_root,
                                        make_root, remove_root),
        cmocka_unit_test(a_pool_pinned_to_one_core_has_one_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
