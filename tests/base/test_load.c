/* The judge of a busy machine, on hand-made signs of runs of 10 s. */
#include "base/load.h"
#include "near.h"

/* On CPUs 0 to `cpus` - 1 of a host that has no others. */
static hr_load_signs signs_of(double cpus, double own_s, double waited_s, double others_s)
{
    return (hr_load_signs){.wall_s = 10,
                           .own_s = own_s,
                           .waited_s = waited_s,
                           .cpus = cpus,
                           .busy_s = own_s + others_s,
                           .host_cpus = cpus,
                           .host_busy_s = own_s + others_s};
}

static void a_rival_on_the_same_cpu_disturbs(void **state)
{
    (void)state;
    hr_load load = hr_load_judge(signs_of(1, 5, 4, 5));
    assert_near(load.lost_s, 4);
    assert_near(load.lost_fraction, 0.4);
    assert_true(load.is_disturbed);
    assert_false(hr_load_judge(signs_of(1, 9.1, 0.9, 0.9)).is_disturbed);
    assert_false(hr_load_judge((hr_load_signs){0}).is_disturbed);
}

static void a_login_node_with_free_cores_only_crowds(void **state)
{
    (void)state;
    hr_load load = hr_load_judge(signs_of(64, 10, 0.02, 315.08));
    assert_false(load.is_disturbed);
    assert_near(load.lost_s, 0.02);
    assert_near(load.crowding, 0.5); /* 315 of 630 s, past 0.08 s of rounding */
}

static void threads_that_wait_for_each_other_are_no_busy_machine(void **state)
{
    (void)state;
    assert_near(hr_load_judge(signs_of(4, 40, 120, 0)).lost_s, 0);
    hr_load_signs pinned = signs_of(1, 10, 70, 0);
    pinned.host_cpus = 64, pinned.host_busy_s = 640;
    assert_near(hr_load_judge(pinned).lost_s, 0);
    assert_near(hr_load_judge(signs_of(4, 37, 120, 3.02)).lost_s, 3.04); /* with the rounding */
}

static void rounding_widens_the_loss_of_a_short_run_and_does_not_disturb_it(void **state)
{
    (void)state;
    hr_load_signs signs = signs_of(1, 0.08, 0.05, 0.015);
    signs.wall_s = 0.1;
    assert_near(hr_load_judge(signs).lost_s, 0.025);
    assert_false(hr_load_judge(signs).is_disturbed);
}

static void a_quota_is_no_other_work_until_others_share_it(void **state)
{
    (void)state;
    hr_load_signs signs = signs_of(64, 20, 60, 300);
    signs.quota_cpus = 2;
    assert_near(hr_load_judge(signs).lost_s, 0);
    signs.own_s = 12;
    assert_near(hr_load_judge(signs).lost_s, 8);
}

static void stolen_time_counts_by_the_share_of_the_work(void **state)
{
    (void)state;
    hr_load_signs signs = signs_of(4, 17, 0, 17);
    signs.stolen_s = 6.02;
    assert_near(hr_load_judge(signs).lost_s, 3);
}

static void daemons_do_not_disturb_a_large_team_but_one_busy_process_does(void **state)
{
    (void)state;
    assert_false(hr_load_judge(signs_of(128, 1277, 3, 3)).is_disturbed);
    assert_true(hr_load_judge(signs_of(128, 1273, 7, 7)).is_disturbed);
}

static void ranks_are_not_each_others_load(void **state)
{
    (void)state;
    hr_load_signs ranks[4];
    for (int i = 0; i < 4; i++) {
        ranks[i] = signs_of(1, 5, 5, 5);
        ranks[i].first_cpu = i % 2, ranks[i].host_cpus = 2, ranks[i].host_busy_s = 20;
    }
    assert_true(hr_load_judge(ranks[0]).is_disturbed);
    hr_load_signs all = hr_load_signs_join(ranks, 4);
    assert_near(all.cpus, 2);
    assert_near(hr_load_judge(all).lost_s, 0);
    assert_true(hr_load_judge(hr_load_signs_join(ranks, 3)).is_disturbed);
    ranks[3] = (hr_load_signs){0}; /* its time would pass for other work */
    assert_near(hr_load_signs_join(ranks, 4).wall_s, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rival_on_the_same_cpu_disturbs),
        cmocka_unit_test(a_login_node_with_free_cores_only_crowds),
        cmocka_unit_test(threads_that_wait_for_each_other_are_no_busy_machine),
        cmocka_unit_test(rounding_widens_the_loss_of_a_short_run_and_does_not_disturb_it),
        cmocka_unit_test(a_quota_is_no_other_work_until_others_share_it),
        cmocka_unit_test(stolen_time_counts_by_the_share_of_the_work),
        cmocka_unit_test(daemons_do_not_disturb_a_large_team_but_one_busy_process_does),
        cmocka_unit_test(ranks_are_not_each_others_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
