/* The choice of CPUs on computers that hwloc makes up. */
#include "fake_root.h"
#include "platform/topology.h"

#include <hwloc.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* CPUs 2n and 2n + 1 share a core; 0 to 7 are in the first package. */
#define SERVER "pack:2 numa:1 l3:1(size=33554432) l2:4(size=1048576) l1:1(size=32768) core:1 pu:2"

static hr_topology topology_read(const char *variable, const char *value, const char *allowed,
                                 double quota_cpus)
{
    setenv(variable, value, 1);
    hr_topology found;
    hr_error error;
    bool ok = hr_topology_read(allowed, quota_cpus, &found, &error);
    unsetenv(variable);
    assert_true(ok);
    return found;
}

static void order_expect(hr_topology *found, const char *expected)
{
    char order[128] = "";
    HR_EACH (cpu, found->cpus)
        snprintf(order + strlen(order), sizeof order - strlen(order), " %d", cpu->number);
    assert_string_equal(order + 1, expected);
    hr_topology_free(found);
}

static void cores_come_before_siblings_and_spread_over_caches(void **state)
{
    (void)state;
    hr_topology found = topology_read("HWLOC_SYNTHETIC", SERVER, "0-15", INFINITY);
    assert_int_equal(found.cores, 8);
    assert_int_equal(found.packages, 2);
    assert_int_equal(found.numa_nodes, 2);
    assert_int_equal(found.caches[HR_LEVEL_L2].size_bytes, 1 << 20);
    assert_int_equal(found.caches[HR_LEVEL_L2].instances, 8);
    assert_int_equal(found.cpus.items[0].cache_instances[HR_LEVEL_L3], 1);
    assert_int_equal(found.cpus.items[1].cache_instances[HR_LEVEL_L3], 2);
    assert_int_equal(found.cpus.items[15].cache_instances[HR_LEVEL_L1], 8);
    order_expect(&found, "0 8 2 10 4 12 6 14 1 9 3 11 5 13 7 15");
}

static void a_set_with_gaps_and_without_cpu_0(void **state)
{
    (void)state;
    hr_topology found = topology_read("HWLOC_SYNTHETIC", SERVER, "1,4-5,7", INFINITY);
    assert_int_equal(found.cores, 3);
    assert_int_equal(found.packages, 1);
    assert_int_equal(found.numa_nodes, 1);
    order_expect(&found, "1 4 7 5");
}

static void a_quota_limits_the_threads(void **state)
{
    (void)state;
    hr_topology found = topology_read("HWLOC_SYNTHETIC", SERVER, "0-15", 3.5);
    assert_int_equal(found.cores, 3);
    order_expect(&found, "0 8 2");
    found = topology_read("HWLOC_SYNTHETIC", SERVER, "6-15", 0.25);
    order_expect(&found, "6");
}

static void no_cores_or_caches_reported(void **state)
{
    (void)state;
    hr_topology found = topology_read("HWLOC_SYNTHETIC", "pu:3", "0-2", INFINITY);
    assert_int_equal(found.cores, 3);
    assert_int_equal(found.caches[HR_LEVEL_L1].size_bytes, 0);
    order_expect(&found, "0 1 2");
}

static void performance_cores_come_first(void **state)
{
    (void)state;
    hwloc_topology_t hybrid;
    hwloc_topology_init(&hybrid);
    hwloc_topology_set_synthetic(hybrid, "pack:1 core:4 pu:1");
    hwloc_topology_load(hybrid);
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    for (int efficiency = 0; efficiency < 2; efficiency++) {
        hwloc_bitmap_list_sscanf(set, efficiency ? "2-3" : "0-1");
        hwloc_cpukinds_register(hybrid, set, efficiency, 0, NULL, 0);
    }
    char *root = FAKE_ROOT("hybrid.xml", ""), *path = hr_string_format("%s/hybrid.xml", root);
    hwloc_topology_export_xml(hybrid, path, 0);
    hr_topology all = topology_read("HWLOC_XMLFILE", path, "0-3", INFINITY);
    hr_topology frugal = topology_read("HWLOC_XMLFILE", path, "0-1", INFINITY);
    free(path);
    fake_root_free(root);
    hwloc_bitmap_free(set);
    hwloc_topology_destroy(hybrid);
    assert_int_equal(all.core_kinds, 2);
    assert_int_equal(frugal.core_kinds, 1);
    order_expect(&all, "2 3 0 1");
    order_expect(&frugal, "0 1");
}

static void no_known_cpu_is_an_error(void **state)
{
    (void)state;
    setenv("HWLOC_SYNTHETIC", "pu:2", 1);
    hr_topology found;
    hr_error error;
    assert_false(hr_topology_read("5", INFINITY, &found, &error));
    unsetenv("HWLOC_SYNTHETIC");
    assert_non_null(strstr(error.message, "allowed CPUs (5)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_come_before_siblings_and_spread_over_caches),
        cmocka_unit_test(a_set_with_gaps_and_without_cpu_0),
        cmocka_unit_test(a_quota_limits_the_threads),
        cmocka_unit_test(no_cores_or_caches_reported),
        cmocka_unit_test(performance_cores_come_first),
        cmocka_unit_test(no_known_cpu_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
