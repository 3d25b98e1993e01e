/* OpenMP's figures and placement faults, from tallies written by hand. A tick is a millisecond. */
#include "sketch.h"

#include "profile/parallel/placement.h"

enum { MOST_TALLIES = 16, MOST_THREADS = 16 };

typedef struct {
    hr_recording recording;
    hr_event_tally tallies[MOST_THREADS][MOST_TALLIES];
    size_t threads;
} fixture;

static void process_add(fixture *f, uint32_t rank, uint32_t host)
{
    hr_recording *recording = &f->recording;
    recording->run.wall_s = 10;
    if (!recording->sites.count)
        HR_PUSH(recording->sites, (hr_event_site){HR_NO_MODULE, .address = 0x1000});
    hr_trace_process process = {.rank = rank, .host = host, .clock.ns_per_tick = 1e6};
    HR_PUSH(process.sites, 0);
    HR_PUSH(recording->trace.processes, process);
}

static hr_trace_thread *thread_last(fixture *f)
{
    hr_trace_process *process =
        &f->recording.trace.processes.items[f->recording.trace.processes.count - 1];
    return &process->threads.items[process->threads.count - 1];
}

static void tally_add(fixture *f, hr_event_tally tally)
{
    f->tallies[f->threads - 1][thread_last(f)->tally_count++] = tally;
}

static void thread_add(fixture *f, uint64_t cpus)
{
    HR_PUSH(f->recording.trace.processes.items[f->recording.trace.processes.count - 1].threads,
            (hr_trace_thread){.cpus = {cpus}, .tallies = f->tallies[f->threads++]});
}

static void member_add(fixture *f, uint32_t number, uint64_t cpus, const uint64_t *sums)
{
    thread_add(f, cpus);
    tally_add(f, (hr_event_tally){HR_TALLY_OMP_THREAD, 0, hr_omp_detail(number, 0, 0), {number}});
    for (uint32_t i = 0; i < HR_OMP_SUMS; i++) {
        hr_event_tally tally = {HR_TALLY_OMP_SUMS + i / 4, 0, hr_omp_detail(number, 1, 1), {0}};
        tally.sums[i % 4] = sums[i];
        if (sums[i])
            tally_add(f, tally);
    }
}

/* A team that works throughout. */
static void team_add(fixture *f, uint32_t size, uint64_t cpus)
{
    for (uint32_t i = 0; i < size; i++)
        member_add(f, i, cpus,
                   (uint64_t[HR_OMP_SUMS]){[HR_OMP_WORK] = 10000, [HR_OMP_WALL] = i ? 0 : 10000});
}

static void test_a_region_and_its_threads(void **state)
{
    (void)state;
    fixture f = {0};
    process_add(&f, HR_NO_RANK, 0);
    member_add(&f, 0, 3,
               (uint64_t[HR_OMP_SUMS]){[HR_OMP_WORK] = 2000,
                                       [HR_OMP_BARRIER] = 4000,
                                       [HR_OMP_CALLS] = 5,
                                       [HR_OMP_FORKS] = 5,
                                       [HR_OMP_MEMBERS] = 10,
                                       [HR_OMP_WALL] = 6000});
    member_add(
        &f, 1, 3,
        (uint64_t[HR_OMP_SUMS]){
            [HR_OMP_WORK] = 5000, [HR_OMP_LOCK] = 1000, [HR_OMP_CALLS] = 5, [HR_OMP_TASKS] = 7});
    hr_openmp openmp = hr_openmp_create(&f.recording);
    assert_int_equal(openmp.regions.count, 1);
    const hr_openmp_region *region = openmp.regions.items;
    assert_near(region->calls, 5);
    assert_near(region->tasks, 7);
    assert_near(region->team_size, 2);
    assert_near(region->imbalance_s, 2);
    assert_near(region->load_balance, 3.5 / 5);
    assert_int_equal(region->slowest, 1);
    assert_near(openmp.processes.items->serial_s, 4);
    assert_near(openmp.threads.items[0].useful_s, 2 + 4);
    assert_near(openmp.threads.items[1].useful_s, 5);
    assert_near(openmp.idle_s, 4);
    hr_openmp_free(&openmp);
    hr_recording_free(&f.recording);
}

/* The call forked at 7 s. One worker started at 8 s; the other's frame is from an earlier call. */
static void test_a_call_that_was_cut_off(void **state)
{
    (void)state;
    fixture f = {0};
    process_add(&f, HR_NO_RANK, 0);
    const uint64_t started[] = {7000, 8000, 2000};
    for (uint32_t i = 0; i < 3; i++) {
        member_add(&f, i, 7, (uint64_t[HR_OMP_SUMS]){[HR_OMP_CALLS] = 1});
        tally_add(&f, (hr_event_tally){HR_TALLY_OMP_FRAME,
                                       0,
                                       hr_omp_detail(i, 0, 0),
                                       {hr_omp_detail(i, 1, 1), started[i],
                                        hr_omp_frame_label(0, i == 0) + HR_OMP_LOCK, started[i]}});
    }
    hr_openmp openmp = hr_openmp_create(&f.recording);
    assert_near(openmp.regions.items->wall_s, 3);
    assert_near(openmp.state_s[HR_OMP_LOCK], 3 + 2);
    assert_near(openmp.state_s[HR_OMP_FORK], 1);
    hr_openmp_free(&openmp);
    hr_recording_free(&f.recording);
}

static void test_crowding(void **state)
{
    (void)state;
    static const struct {
        uint64_t threads; /* of each of two ranks; 0 for no OpenMP */
        uint64_t cpus[2];
        uint32_t second_host;
        int host_cpus;
        double quota;
        uint64_t kind; /* hr_crowding_kind */
        double crowd, on_cpus;
    } cases[] = {
        {2, {0x3, 0xc}, 0, 4, NAN, HR_CROWDING_NONE, 0, 0},
        {2, {0x1, 0x4}, 0, 4, NAN, HR_CROWDING_PINNED, 2, 1},
        {2, {0x3, 0x3}, 0, 4, NAN, HR_CROWDING_PINNED, 4, 2},
        {2, {0x3, 0x3}, 1, 4, NAN, HR_CROWDING_NONE, 0, 0},
        {4, {0xf, 0xf}, 0, 4, NAN, HR_CROWDING_OVERSUBSCRIBED, 8, 4},
        {2, {0x1, 0x2}, 0, 2, NAN, HR_CROWDING_OVERSUBSCRIBED, 4, 2},
        {2, {0xf, 0xf}, 0, 4, 1.5, HR_CROWDING_OVERSUBSCRIBED, 4, 1.5},
        {0, {0x2, 0x2}, 0, 4, NAN, HR_CROWDING_PINNED, 2, 1},
        {0, {0x1, 0x1}, 0, 1, NAN, HR_CROWDING_OVERSUBSCRIBED, 2, 1},
        {0, {0x1, 0x2}, 0, 2, NAN, HR_CROWDING_NONE, 0, 0},
    };
    for (size_t i = 0; i < HR_LENGTH(cases); i++) {
        fixture f = {0};
        for (uint32_t rank = 0; rank < 2; rank++) {
            process_add(&f, rank, rank * cases[i].second_host);
            team_add(&f, (uint32_t)cases[i].threads, cases[i].cpus[rank]);
            if (!cases[i].threads)
                thread_add(&f, cases[i].cpus[rank]);
        }
        hr_machine machine = {.threads = cases[i].host_cpus, .cpu_quota = cases[i].quota};
        hr_openmp openmp = hr_openmp_create(&f.recording);
        hr_crowding crowd = hr_crowding_find(&f.recording, &openmp, &machine);
        assert_int_equal(crowd.kind, cases[i].kind);
        assert_near(crowd.threads, cases[i].crowd);
        assert_near(crowd.cpus, cases[i].on_cpus);
        hr_openmp_free(&openmp);
        hr_recording_free(&f.recording);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_region_and_its_threads),
        cmocka_unit_test(test_a_call_that_was_cut_off),
        cmocka_unit_test(test_crowding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
