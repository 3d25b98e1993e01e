/* Limits read from made-up trees, laid out as the kernel's documentation describes. */
#include "fake_root.h"
#include "platform/cgroup.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define V2_MOUNT "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static void limits_expect(char *root, double cpus, double memory_bytes, double available_bytes)
{
    hr_cgroup_limits limits = hr_cgroup_limits_read(root);
    double available = hr_memory_available_bytes(root);
    fake_root_free(root);
    assert_true(limits.cpus == cpus);
    assert_true(limits.memory_bytes == memory_bytes);
    assert_true(available == available_bytes);
}

static void no_groups_leave_the_free_memory(void **state)
{
    (void)state;
    limits_expect(FAKE_ROOT("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    2000 kB\n"),
                  INFINITY, INFINITY, 2048000);
}

static void version_2_takes_the_tightest_ancestor(void **state)
{
    (void)state;
    limits_expect(FAKE_ROOT("proc/self/cgroup", "0::/job/step\n", "proc/self/mountinfo", V2_MOUNT,
                            "sys/fs/cgroup/job/cpu.max", "250000 100000\n",
                            "sys/fs/cgroup/job/memory.max", "5000\n",
                            "sys/fs/cgroup/job/memory.current", "4500\n",
                            "sys/fs/cgroup/job/step/cpu.max", "max 100000\n",
                            "sys/fs/cgroup/job/step/memory.max", "max\n",
                            "sys/fs/cgroup/job/step/memory.high", "3000\n",
                            "sys/fs/cgroup/job/step/memory.current", "1000\n"),
                  2.5, 3000, 500);
}

static void cached_files_count_as_free(void **state)
{
    (void)state;
    limits_expect(FAKE_ROOT("proc/self/cgroup", "0::/\n", "proc/self/mountinfo", V2_MOUNT,
                            "sys/fs/cgroup/memory.max", "5000\n", "sys/fs/cgroup/memory.current",
                            "4900\n", "sys/fs/cgroup/memory.stat",
                            "anon 900\nfile 4000\ninactive_file 3000\nactive_file 500\n"),
                  INFINITY, 5000, 3600);
}

/* The container's mounts start at its own group, and cpuset is not cpu. */
static void version_1_in_a_container(void **state)
{
    (void)state;
    const char *mounts = "1 0 0:1 / /set ro - cgroup cgroup rw,cpuset\n"
                         "2 0 0:2 /docker/ab /c\\040g/cpu ro - cgroup cgroup rw,cpuacct,cpu\n"
                         "3 0 0:3 /docker/ab /mem ro - cgroup cgroup rw,memory\n";
    limits_expect(
        FAKE_ROOT("proc/self/cgroup",
                  "5:cpuset:/other\n4:memory:/docker/ab/in\n3:cpuacct,cpu:/docker/ab\n0::/\n",
                  "proc/self/mountinfo", mounts, "set/cpu.cfs_quota_us", "1\n",
                  "c g/cpu/cpu.cfs_quota_us", "25000\n", "c g/cpu/cpu.cfs_period_us", "50000\n",
                  "mem/in/memory.limit_in_bytes", "8000\n", "mem/in/memory.usage_in_bytes",
                  "3000\n", "mem/in/memory.stat",
                  "cache 1\ninactive_file 1\ntotal_inactive_file 1000\n"),
        0.5, 8000, 6000);
}

static void version_1_without_limits(void **state)
{
    (void)state;
    limits_expect(FAKE_ROOT("proc/self/cgroup", "1:cpu,memory:/\n", "proc/self/mountinfo",
                            "cut short - cgroup2\n2 0 0:2 / /g rw - cgroup cgroup rw,cpu,memory\n",
                            "g/cpu.cfs_quota_us", "-1\n", "g/cpu.cfs_period_us", "100000\n",
                            "g/memory.limit_in_bytes", "9223372036854771712\n"),
                  INFINITY, INFINITY, INFINITY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_groups_leave_the_free_memory),
        cmocka_unit_test(version_2_takes_the_tightest_ancestor),
        cmocka_unit_test(cached_files_count_as_free),
        cmocka_unit_test(version_1_in_a_container),
        cmocka_unit_test(version_1_without_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
