/* Counters in made-up trees, laid out as the kernel's powercap class and Cray's pm_counters are. */
#include "base/directory.h"
#include "fake_root.h"
#include "platform/energy.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "near.h"

#define RAPL "sys/class/powercap/intel-rapl"
#define ZONE(number, name, energy_uj)                                                              \
    RAPL number "/name", name "\n", RAPL number "/energy_uj", energy_uj "\n",                      \
        RAPL number "/max_energy_range_uj", "100000000\n"
#define CRAY "sys/cray/pm_counters/energy"

static void counter_set(const char *root, const char *name, const char *text)
{
    FILE *file = fopen(hr_path_in(root, name).text, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void packages_and_memory_count_once_and_wrap_round(void **state)
{
    (void)state;
    char *root = FAKE_ROOT(ZONE(":0", "package-0", "90000000"), ZONE(":0:0", "core", "0"),
                           ZONE(":0:1", "dram", "1000000"), ZONE(":1", "psys", "0"),
                           ZONE("-mmio:0", "package-0", "0"));
    hr_energy_meter *meter = hr_energy_meter_start(root);
    counter_set(root, RAPL ":0/energy_uj", "50000000\n"); /* 60 J */
    hr_energy_meter_look(meter);
    counter_set(root, RAPL ":0/energy_uj", "20000000\n");  /* 70 J */
    counter_set(root, RAPL ":0:1/energy_uj", "6000000\n"); /* 5 J */
    counter_set(root, RAPL ":0:0/energy_uj", "9000000\n");
    counter_set(root, RAPL ":1/energy_uj", "9000000\n");
    counter_set(root, RAPL "-mmio:0/energy_uj", "9000000\n");
    hr_energy used = hr_energy_meter_finish(meter);
    fake_root_free(root);
    assert_near(used.processor_j, 135);
    assert_true(isnan(used.node_j));
}

static void a_cray_node_is_metered_whole(void **state)
{
    (void)state;
    char *root = FAKE_ROOT(CRAY, "1000 J 1700000000000000 us\n");
    hr_energy_meter *meter = hr_energy_meter_start(root);
    counter_set(root, CRAY, "1450 J 1700000001000000 us\n");
    hr_energy used = hr_energy_meter_finish(meter);
    fake_root_free(root);
    assert_near(used.node_j, 450);
    assert_true(isnan(used.processor_j));
}

static void a_hidden_or_still_counter_shows_nothing(void **state)
{
    (void)state;
    char *root =
        FAKE_ROOT(ZONE(":0", "package-0", "0"), RAPL ":1/name", "package-1\n", CRAY, "7 J");
    hr_energy_meter *meter = hr_energy_meter_start(root);
    counter_set(root, RAPL ":0/energy_uj", "5000000\n");
    hr_energy used = hr_energy_meter_finish(meter);
    fake_root_free(root);
    assert_true(isnan(used.processor_j) && isnan(used.node_j));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packages_and_memory_count_once_and_wrap_round),
        cmocka_unit_test(a_cray_node_is_metered_whole),
        cmocka_unit_test(a_hidden_or_still_counter_shows_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
