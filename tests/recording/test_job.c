/* Several hosts' clocks and ranks' recordings, made by hand, become one. */
#include "near.h"
#include "profile/overlap.h"
#include "recording/files/append.h"
#include "recording/merge/clock_offsets.h"
#include "recording/merge/job.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { HOSTS = 3, ROUNDS = 400, PERIOD_NS = 10000000, LATENCY_NS = 2000 };

/* One rank a host, whose clock reads offset + rate x the true time. */
typedef struct {
    double offset_ns, rate;
    uint8_t bytes[4 * ROUNDS * HR_EVENT_MAX_BYTES], *at;
    uint64_t last;
    hr_trace_thread thread;
} host;

static uint64_t reading(const host *h, double true_ns)
{
    return (uint64_t)(h->offset_ns + h->rate * true_ns);
}

static void event_add(host *h, hr_mpi_call call, double true_ns, uint64_t peer)
{
    hr_event event = {
        HR_EVENT_MPI + call, 0, reading(h, true_ns), reading(h, true_ns), {1, peer, 8}};
    h->at = hr_event_encode(h->at ? h->at : h->bytes, &h->last, &event);
}

static void message_add(host *hosts, uint64_t from, uint64_t to, double true_ns)
{
    event_add(&hosts[from], HR_CALL_Send, true_ns, to + 1);
    event_add(&hosts[to], HR_CALL_Recv, true_ns + LATENCY_NS, from + 1);
}

static void fit(host *hosts, hr_host *found)
{
    static const hr_event_tally called = {.kind = HR_EVENT_MPI};
    hr_trace_communicator world = {.identity = 99, .size = HOSTS};
    hr_trace_process processes[HOSTS];
    for (uint32_t i = 0; i < HOSTS; i++) {
        host *h = &hosts[i];
        h->thread = (hr_trace_thread){.events = h->bytes,
                                      .event_bytes = h->at ? (size_t)(h->at - h->bytes) : 0,
                                      .tallies = &called,
                                      .tally_count = 1};
        processes[i] = (hr_trace_process){.rank = i,
                                          .host = i,
                                          .clock.ns_per_tick = 1,
                                          .threads = {&h->thread, 1, 1},
                                          .communicators = {&world, 1, 1}};
        found[i] = (hr_host){.error_ns = i ? HR_UNKNOWN_ERROR : 0};
    }
    hr_clock_offsets_fit(&(hr_trace){.ranks = HOSTS, .processes = {processes, HOSTS, HOSTS}}, found,
                         HOSTS);
}

static void assert_aligned(const host *h, hr_host found, double true_ns)
{
    double ns = (double)(int64_t)(reading(h, true_ns) - found.start_ns) *
                (1 + 1e-9 * (double)found.drift_ppb);
    assert_true(fabs(ns - true_ns) <
                LATENCY_NS / 2.0); /* so no message arrives before it is sent */
}

/* Host 1 talks only to host 2, which gains 200 us a second. */
static void offsets_and_drift_follow_from_messages(void **state)
{
    (void)state;
    static host hosts[HOSTS] = {
        {.rate = 1}, {.offset_ns = 7e9, .rate = 1}, {.offset_ns = 3e6, .rate = 1.0002}};
    for (int round = 0; round < ROUNDS; round++) {
        double ns = (double)round * PERIOD_NS;
        message_add(hosts, 0, 2, ns);
        message_add(hosts, 2, 0, ns + 1e5);
        message_add(hosts, 2, 1, ns + 2e5);
        message_add(hosts, 1, 2, ns + 3e5);
    }
    hr_host found[HOSTS];
    fit(hosts, found);
    for (int i = 1; i < HOSTS; i++) {
        assert_aligned(&hosts[i], found[i], 0);
        assert_aligned(&hosts[i], found[i], (double)ROUNDS * PERIOD_NS);
        assert_in_range(found[i].error_ns, LATENCY_NS - 200, LATENCY_NS + 200);
    }
}

static void barriers_will_do_and_a_silent_host_stays(void **state)
{
    (void)state;
    static host hosts[HOSTS] = {{.rate = 1}, {.offset_ns = 5e8, .rate = 1}, {.rate = 1}};
    event_add(&hosts[0], HR_CALL_Barrier, 1000, 0);
    event_add(&hosts[1], HR_CALL_Barrier, 1000, 0);
    hr_host found[HOSTS];
    fit(hosts, found);
    assert_int_equal(found[1].start_ns, 500000000);
    assert_int_equal(found[2].start_ns, 0);
    assert_int_equal(found[2].error_ns, HR_UNKNOWN_ERROR);
}

static hr_rank_run rank_make(uint32_t rank, char *on, double start_s, double clock_s, double wall_s,
                             int signal)
{
    return (hr_rank_run){rank,
                         0,
                         true,
                         {.host = on,
                          .ranks = 4,
                          .complete = !signal,
                          .signal = signal,
                          .exit_status = signal ? -1 : 0,
                          .start_unix_s = start_s,
                          .start_ns = (uint64_t)(clock_s * 1e9),
                          .wall_s = wall_s,
                          .user_s = 1}};
}

static void a_job_spans_its_ranks_and_names_the_lost(void **state)
{
    (void)state;
    hr_rank_run ranks[] = {rank_make(0, "a", 101, 11, 5, 15), rank_make(1, "b", 100, 500, 3, 11),
                           rank_make(3, "a", 102, 12, 1, 0)};
    hr_rank_runs runs = {ranks, 3, 3};
    hr_recording job = {0};
    hr_job_hosts_find(&runs, &job);
    HR_PUSH(job.placements, (hr_placement){1, 1});
    HR_PUSH(job.threads, (hr_recorded_thread){.start_ns = 500500000000, .end_ns = 503000000000});
    hr_job_sum_up(&runs, &job);
    assert_int_equal(job.hosts.count, 2);
    assert_int_equal(ranks[2].host, 0);
    assert_int_equal(job.run.start_ns, 10000000000);
    assert_int_equal(job.threads.items[0].start_ns, 10500000000);
    assert_within(job.run.wall_s, 6, 1e-6);
    assert_within(job.run.user_s, 3, 0);
    assert_int_equal(job.run.signal, 11);
    assert_int_equal(job.run.dead_ranks.count, 2);
    assert_int_equal(job.run.dead_ranks.items[0], 1);
    assert_int_equal(job.run.missing_ranks.count, 1);
    assert_int_equal(job.run.missing_ranks.items[0], 2);
    assert_false(job.run.complete);
    hr_recording_free(&job);
}

static void memory_and_energy_are_summed_by_host(void **state)
{
    (void)state;
    hr_rank_run ranks[4];
    for (uint32_t rank = 0; rank < 4; rank++) {
        ranks[rank] = rank_make(rank, rank % 2 ? "b" : "a", 100, 10, 1, 0);
        ranks[rank].run.peak_memory_bytes = 100 * (rank + 1);
        ranks[rank].run.node_energy_j = 50 + rank;
        ranks[rank].run.processor_energy_j = rank % 2 ? NAN : 7;
    }
    hr_rank_runs runs = {ranks, 4, 4};
    hr_recording job = {0};
    hr_job_hosts_find(&runs, &job);
    hr_job_sum_up(&runs, &job);
    assert_within(job.run.job_memory_bytes, 1000, 0);
    assert_within(job.run.node_memory_bytes, 200 + 400, 0);
    assert_within(job.run.node_energy_j, 52 + 53, 0);
    assert_true(isnan(job.run.processor_energy_j));
    hr_recording_free(&job);
}

static void part_add(hr_recording *job, const char *first_module, const char *second_module)
{
    hr_recording part = {0};
    hr_recording_module(&part, first_module, "");
    hr_recording_module(&part, second_module, "");
    HR_PUSH(part.processes, (hr_process){.name = hr_string_copy("p")});
    HR_PUSH(part.threads, (hr_recorded_thread){0});
    HR_PUSH(part.code, 0x90);
    HR_PUSH(part.blocks, (hr_block){.module = 0, .length = 1, .count = 1});
    HR_PUSH(part.samples, (hr_sample){.module = HR_NO_MODULE});
    HR_PUSH(part.paths, (hr_path_node){.parent = HR_NO_PATH});
    HR_PUSH(part.paths, (hr_path_node){.parent = 0, .module = 1});
    hr_recording_append(job, &part);
    hr_recording_free(&part);
}

static void a_part_keeps_its_references(void **state)
{
    (void)state;
    hr_recording job = {0};
    part_add(&job, "/x", "/y");
    part_add(&job, "/y", "/x");
    assert_int_equal(job.modules.count, 2);
    assert_string_equal(job.processes.items[1].name, "p");
    assert_int_equal(job.threads.items[1].process, 1);
    assert_int_equal(job.blocks.items[1].module, 1);
    assert_int_equal(job.blocks.items[1].code, 1);
    assert_int_equal(job.samples.items[1].module, HR_NO_MODULE);
    assert_int_equal(job.samples.items[1].thread, 1);
    assert_int_equal(job.paths.items[2].parent, HR_NO_PATH);
    assert_int_equal(job.paths.items[3].parent, 2);
    assert_int_equal(job.paths.items[3].module, 0);
    hr_recording_free(&job);
}

static void roofs_are_shared_within_a_host_only(void **state)
{
    (void)state;
    hr_recording job = {0};
    hr_thread_times times = {0};
    for (uint32_t rank = 0; rank < 12; rank++) {
        if (rank % 4 == 0)
            HR_PUSH(job.hosts, (hr_host){0});
        HR_PUSH(job.placements, (hr_placement){rank, rank / 4});
        HR_PUSH(job.threads, (hr_recorded_thread){.process = rank});
        HR_PUSH(times, (hr_thread_time){rank, 1});
    }
    assert_int_equal(hr_threads_on_host(12, hr_overlap_host_share(&job, &times)), 4);
    times.count = 3; /* code that only the first host's ranks run */
    assert_int_equal(hr_threads_on_host(3, hr_overlap_host_share(&job, &times)), 3);
    free(times.items);
    hr_recording_free(&job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_and_drift_follow_from_messages),
        cmocka_unit_test(barriers_will_do_and_a_silent_host_stays),
        cmocka_unit_test(a_job_spans_its_ranks_and_names_the_lost),
        cmocka_unit_test(memory_and_energy_are_summed_by_host),
        cmocka_unit_test(a_part_keeps_its_references),
        cmocka_unit_test(roofs_are_shared_within_a_host_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
