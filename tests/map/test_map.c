/* The search for schedules against trying every assignment and order, and rank placement. */
#include "base/numbers/noise.h"
#include "map/ranks/map.h"
#include "map/schedule/parts.h"

#include "trace_sketch.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_TASKS = 7, MOST_LANES = 4 };

typedef struct {
    hr_map_problem problem;
    double bytes[MOST_TASKS][MOST_TASKS]; /* [from][to]; negative for no edge */
} example;

static double draw(uint64_t *state, double most, bool whole)
{
    double value = (double)(hr_noise_next(state) >> 11) * 0x1p-53 * most;
    return whole ? floor(value) : value;
}

/* Whole numbers bring ties and tasks of no time; the other bits of the seed bring alike lanes,
 * barred lanes, links that differ, and a fork and join of like tasks. */
static example example_draw(uint64_t seed)
{
    bool whole = seed & 1, alike = seed & 2, barred = seed & 4, uneven = seed & 8,
         forked = seed & 16;
    uint32_t lanes = 1 + (uint32_t)draw(&seed, MOST_LANES, true);
    uint32_t tasks = (lanes > 3 ? 6u : 7u) - (uint32_t)draw(&seed, 3, true);
    double density = draw(&seed, 0.6, false), most_bytes = 1 + draw(&seed, 12, false);
    example made = {.problem = hr_map_problem_create(tasks, lanes)};
    for (uint32_t a = 0; a < lanes; a++)
        for (uint32_t b = 0; b < a; b++)
            made.problem.links[a * lanes + b] = made.problem.links[b * lanes + a] =
                uneven ? (hr_map_link){draw(&seed, 2, whole), draw(&seed, 2, whole)}
                       : (hr_map_link){0, 1};
    HR_ARRAY(hr_map_dependency) edges = {0};
    for (uint32_t to = 0; to < tasks; to++) {
        double *time_s = hr_map_times(&made.problem, to);
        for (uint32_t lane = 0; lane < lanes; lane++)
            time_s[lane] = alike && lane > 0 && lane != 3 ? time_s[0] : draw(&seed, 9, whole);
        if (barred && lanes > 1 && draw(&seed, 2, true) > 0)
            time_s[(uint32_t)draw(&seed, lanes, true)] = INFINITY;
        if (forked && to > 1 && to < tasks - 1 && draw(&seed, 4, true) > 0)
            memcpy(time_s, time_s - lanes, lanes * sizeof *time_s);
        for (uint32_t from = 0; from < tasks; from++) {
            bool has_edge = from > to && (forked ? (to == 0) != (from == tasks - 1)
                                                 : draw(&seed, 1, false) < density);
            made.bytes[from][to] = !has_edge ? -1
                                   : forked  ? floor(most_bytes / 3)
                                             : draw(&seed, most_bytes, whole);
            if (has_edge)
                HR_PUSH(edges, (hr_map_dependency){from, to, made.bytes[from][to]});
        }
    }
    assert_int_equal(hr_map_problem_connect(&made.problem, edges.items, edges.count).count, 0);
    free(edges.items);
    return made;
}

typedef struct {
    unsigned done;
    uint32_t lane[MOST_TASKS];
    double end_s[MOST_TASKS], free_s[MOST_LANES], makespan_s;
} partial;

static double ready_s(const example *given, const partial *so_far, uint32_t task, uint32_t lane)
{
    double time_s = 0;
    for (uint32_t from = 0; from < given->problem.tasks; from++) {
        if (given->bytes[from][task] < 0)
            continue;
        hr_map_link link = given->problem.links[so_far->lane[from] * given->problem.lanes + lane];
        time_s = so_far->done >> from & 1
                     ? fmax(time_s, so_far->end_s[from] + link.latency_s +
                                        given->bytes[from][task] * link.s_per_byte)
                     : INFINITY;
    }
    return time_s;
}

/* Every task that is ready, on every lane. It stops only where it is already too long. */
static double exhaust(const example *given, const partial *so_far, double best_s)
{
    const hr_map_problem *problem = &given->problem;
    if (so_far->done + 1 == 1u << problem->tasks)
        return so_far->makespan_s;
    for (uint32_t task = 0; task < problem->tasks; task++)
        for (uint32_t lane = 0; !(so_far->done >> task & 1) && lane < problem->lanes; lane++) {
            partial next = *so_far;
            next.done |= 1u << task;
            next.lane[task] = lane;
            next.end_s[task] = next.free_s[lane] =
                fmax(so_far->free_s[lane], ready_s(given, so_far, task, lane)) +
                hr_map_times(problem, task)[lane];
            next.makespan_s = fmax(next.makespan_s, next.end_s[task]);
            if (next.makespan_s < best_s)
                best_s = exhaust(given, &next, best_s);
        }
    return best_s;
}

static void assert_valid(const example *given, const hr_schedule *schedule)
{
    partial all = {.done = ~0u};
    for (uint32_t task = 0; task < given->problem.tasks; task++) {
        all.lane[task] = schedule->lane[task];
        all.end_s[task] =
            schedule->start_s[task] + hr_map_times(&given->problem, task)[all.lane[task]];
        all.makespan_s = fmax(all.makespan_s, all.end_s[task]);
    }
    assert_true(isfinite(all.makespan_s) && all.makespan_s == schedule->makespan_s);
    for (uint32_t a = 0; a < given->problem.tasks; a++) {
        assert_true(schedule->start_s[a] >= ready_s(given, &all, a, all.lane[a]) - 1e-9);
        for (uint32_t b = 0; b < a; b++)
            assert_true(all.lane[a] != all.lane[b] || all.end_s[a] <= schedule->start_s[b] ||
                        all.end_s[b] <= schedule->start_s[a]);
    }
}

/* With no schedule to start from, the tree must find the optimum and refute anything below. */
static void assert_tree_decides(const example *given, double optimum_s)
{
    hr_map_bounds bounds = hr_map_bounds_find(&given->problem);
    assert_true(bounds.makespan_s <= optimum_s + 1e-9);
    hr_map_tree *tree = hr_map_tree_create(&given->problem, &bounds);
    hr_schedule found = hr_schedule_create(&given->problem);
    hr_map_effort effort = {INFINITY, INFINITY};
    assert_int_equal(hr_map_tree_search(tree, optimum_s + 1e-6, &effort, &found), HR_MAP_FOUND);
    assert_valid(given, &found);
    assert_true(found.makespan_s <= optimum_s + 1e-6);
    assert_int_equal(hr_map_tree_search(tree, optimum_s - 1e-6, &effort, &found),
                     HR_MAP_IMPOSSIBLE);
    hr_schedule_free(&found);
    hr_map_tree_free(tree);
    hr_map_bounds_free(&bounds);
}

static void every_method_agrees_with_exhaustive_search(void **state)
{
    (void)state;
    const char *wanted = getenv("HEADROOM_TEST_SEEDS");
    for (uint64_t seed = 0; seed < (wanted ? strtoul(wanted, NULL, 10) : 800); seed++) {
        example given = example_draw(seed);
        double optimum_s = exhaust(&given, &(partial){0}, INFINITY);
        assert_tree_decides(&given, optimum_s);
        for (hr_map_method method = 0; method < HR_MAP_METHODS; method++) {
            bool proves = method == HR_MAP_AUTO || method == HR_MAP_EXACT;
            hr_mapping mapping = hr_map_solve(&given.problem, method, proves ? INFINITY : 3e-4);
            assert_valid(&given, &mapping.schedule);
            assert_true(mapping.lower_bound_s <= optimum_s + 1e-7);
            assert_true(mapping.schedule.makespan_s <= mapping.heft_s);
            assert_true(mapping.optimal || !proves);
            assert_true(!mapping.optimal || fabs(mapping.schedule.makespan_s - optimum_s) < 1e-7);
            hr_mapping_free(&mapping);
        }
        hr_map_problem_free(&given.problem);
    }
}

static void a_lane_is_bounded_by_its_busiest_window(void **state)
{
    (void)state;
    /* The last two start at 4 at the earliest, take 3 + 2, and have 6 to follow. */
    hr_map_piece pieces[] = {{{0, 1}, 5}, {{5, 7}, 2}, {{4, 6}, 3}};
    assert_true(hr_map_pieces_bound(pieces, 3) == 15);
}

static void message_add(trace_sketch *s, uint32_t from, uint64_t to, uint64_t bytes)
{
    hr_event_tally tally = {.kind = HR_TALLY_MESSAGES, .detail = to << 8};
    tally.sums[HR_SUM_SENT_BYTES] = bytes;
    sketch_stream *stream = &s->streams[from][0];
    HR_PUSH(stream->tallies, tally);
    hr_trace_thread *thread = s->recording.trace.processes.items[from].threads.items;
    thread->tallies = stream->tallies.items;
    thread->tally_count = stream->tallies.count;
}

/* Right but for one rank, so that the sizes need mending. */
static bool lopsided_cut(const hr_cut_request *request, int trial, int32_t *part)
{
    for (int32_t vertex = 0; vertex < request->vertices; vertex++)
        part[vertex] = vertex != 3 && vertex % 2;
    return trial == 0;
}

static void ranks_that_talk_share_a_host(void **state)
{
    (void)state;
    trace_sketch *s = sketch_create(6);
    for (uint32_t rank = 0; rank < 6; rank++) {
        message_add(s, rank, (rank + 2) % 6, 100); /* a ring of the even, and one of the odd */
        message_add(s, rank, rank, 7000);
    }
    message_add(s, 0, 1, 5);
    hr_rank_graph graph = hr_rank_graph_create(&s->recording);
    assert_true(graph.bytes == 605);
    hr_rank_host hosts[] = {{"a", 3}, {"b", 4}};
    hr_seat *seats = hr_seats_fill((hr_rank_hosts){hosts, 2, 2}, (hr_host_cores){.count = 8}, 6);
    assert_true(seats[2].first_core == 5 && seats[2].cores == 2 && seats[5].first_core == 4);
    uint32_t seat_of[] = {0, 1, 2, 3, 4, 5};
    double bytes[HR_DOMAINS];
    hr_ranks_traffic(&graph, seats, seat_of, bytes);
    assert_true(bytes[HR_DOMAIN_HOST] == 400);
    hr_ranks_place(&graph, seats, lopsided_cut, seat_of);
    hr_ranks_traffic(&graph, seats, seat_of, bytes);
    assert_true(bytes[HR_DOMAIN_HOST] == 5);
    assert_memory_equal(seat_of, ((uint32_t[]){0, 3, 1, 4, 2, 5}), sizeof seat_of);
    free(seats);
    hr_rank_graph_free(&graph);
    sketch_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_agrees_with_exhaustive_search),
        cmocka_unit_test(a_lane_is_bounded_by_its_busiest_window),
        cmocka_unit_test(ranks_that_talk_share_a_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
