/* Regions that are far too small for a team, so that the tuner wants each on one thread. Most would
 * then go wrong. Each case checks its own result, and the first argument names it. A second makes
 * it brief. Link it with cpu_clock.c. */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 64, TEAM = 2, STEPS = 2000, FEW_STEPS = 100, LONG_LOOP = 20000 };

static volatile int given_size = SIZE;
static int size, team;
static long values[LONG_LOOP], partials[TEAM];

static void require(int holds, const char *what)
{
    if (!holds) {
        printf("wrong: %s\n", what);
        exit(3);
    }
}

static void values_check(int step)
{
    for (int i = 0; i < size; i++)
        require(values[i] == step + 1, "an iteration ran other than once");
}

static void tiny(int step)
{
#pragma omp parallel for /* tiny */
    for (int i = 0; i < size; i++)
        values[i]++;
    values_check(step);
}

/* More shared variables than fit in registers, two loops, and a reduction. */
static void wide(int step)
{
    long a = step, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5, g = a + 6, sum = 0;
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < size; i++)
            values[i]++;
#pragma omp for reduction(+ : sum)
        for (int i = 0; i < size; i++)
            sum += a - b + 2 * (c - d) + 4 * (e - f) + g;
    }
    values_check(step);
    require(sum == (long)size * (step - 1), "shared variables");
}

/* Work split by a count of threads that was taken earlier. */
static void own_split(int step)
{
#pragma omp parallel
    for (int i = omp_get_thread_num() * (size / team), end = i + size / team; i < end; i++)
        values[i]++;
    values_check(step);
}

/* The compiler's split and the program's own index come from one call. */
static void stale_partials(int step)
{
#pragma omp parallel
    {
        long *own = &partials[omp_get_thread_num()];
        *own = 0;
#pragma omp for
        for (int i = 0; i < size; i++)
            *own += step;
    }
    require(partials[0] + partials[1] == (long)size * step, "a partial sum is stale");
}

static void two_roles(int step)
{
    int served = 0;
#pragma omp parallel
    {
        if (omp_get_thread_num() != 0)
            served = 1;
#pragma omp for
        for (int i = 0; i < size; i++)
            values[i]++;
    }
    values_check(step);
    require(served, "no second thread");
}

static void team_size(int step)
{
#pragma omp parallel for
    for (int i = 0; i < size; i++)
        values[i] += omp_get_num_threads() / TEAM;
    values_check(step);
}

static void clause(int step)
{
#pragma omp parallel for num_threads(TEAM)
    for (int i = 0; i < size; i++)
        values[i]++;
    values_check(step);
}

static void not_dynamic(int step)
{
    omp_set_dynamic(0);
    tiny(step);
}

static void asks_dynamic(int step)
{
    require(!omp_get_dynamic(), "teams are dynamic");
    tiny(step);
}

static void in_parallel(int step)
{
#pragma omp parallel for
    for (int i = 0; i < size; i++)
        values[i] += omp_in_parallel();
    values_check(step);
}

static void head_count(int step)
{
    (void)step;
    int heads = 0;
#pragma omp parallel reduction(+ : heads)
    heads++;
    require(heads == TEAM, "a thread is missing");
}

static void nested(int step)
{
#pragma omp parallel for
    for (int i = 0; i < TEAM; i++) {
#pragma omp parallel for
        for (int j = i; j < size; j += TEAM)
            values[j]++;
    }
    values_check(step);
}

static void late(int step)
{
#pragma omp parallel for schedule(dynamic, SIZE)
    for (int i = 0; i < size; i++)
        values[i] += step < STEPS * 3 / 4 || omp_get_thread_num() >= 0;
    values_check(step);
}

#ifdef THREADPRIVATE
static long kept;
#pragma omp threadprivate(kept)
#endif

static void threadprivate(int step)
{
    (void)step;
#ifdef THREADPRIVATE
#pragma omp parallel for schedule(static)
    for (int i = 0; i < TEAM; i++)
        values[i] = ++kept;
    require(values[0] == step + 1 && values[1] == step + 1, "threadprivate data");
#endif
}

/* Fetching each iteration costs far more than running it. */
static void fine(int step)
{
    omp_sched_t kind_before, kind;
    int chunk_before, chunk, count = size * 16;
    omp_get_schedule(&kind_before, &chunk_before);
#pragma omp parallel for schedule(runtime) num_threads(TEAM)
    for (int i = 0; i < count; i++)
        values[i]++;
    omp_get_schedule(&kind, &chunk);
    values_check(step);
    require(kind == kind_before && chunk == chunk_before, "the schedule is left changed");
}

static void sets_schedule(int step)
{
    omp_set_schedule(omp_sched_dynamic, 1);
    fine(step);
}

static void in_order(int step)
{
    int next = 0, last = -1;
#pragma omp parallel firstprivate(last)
    {
#pragma omp for schedule(runtime) ordered
        for (int i = 0; i < TEAM; i++) {
#pragma omp ordered
            require(next++ == i, "out of order");
        }
#pragma omp for schedule(monotonic : runtime)
        for (int i = 0; i < size; i++) {
            require(i > last, "not monotonic");
            values[last = i]++;
        }
    }
    values_check(step);
}

static void static_pair(int step)
{
#pragma omp parallel num_threads(TEAM)
    {
#pragma omp for schedule(runtime) nowait
        for (int i = 0; i < size; i++)
            values[SIZE + i] = step + 1;
#pragma omp for schedule(runtime)
        for (int i = 0; i < size; i++)
            values[i] = values[SIZE + i];
    }
    values_check(step);
}

static void static_owners(int step)
{
    (void)step;
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < size; i++)
        require(omp_get_thread_num() == i / (size / TEAM), "another thread's iteration");
}

static void killed(int step)
{
    tiny(step);
    if (step == STEPS - 1)
        raise(SIGKILL);
}

/* libgomp's team does not survive a fork, so the child runs alone. */
static void forks(int step)
{
    tiny(step);
    if (step < STEPS - 1)
        return;
    if (fork() == 0) {
        omp_set_num_threads(1);
        tiny(step + 1);
        _exit(0);
    }
    int status;
    require(wait(&status) > 0 && status == 0, "the child failed");
}

// clang-format off
#define CASE(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(int step);
} cases[] = {
    CASE(tiny), CASE(wide), CASE(own_split), CASE(stale_partials), CASE(two_roles), CASE(team_size),
    CASE(clause), CASE(not_dynamic), CASE(head_count), CASE(nested), CASE(late), CASE(threadprivate),
    CASE(fine), CASE(sets_schedule), CASE(in_order), CASE(static_pair), CASE(killed), CASE(forks),
    CASE(asks_dynamic), CASE(in_parallel), CASE(static_owners),
};
// clang-format on

int main(int argc, char **argv)
{
    size = given_size;
    team = omp_get_max_threads();
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        for (int step = 0; step < (argc > 2 ? FEW_STEPS : STEPS); step++)
            cases[i].run(step);
        puts("right");
        return 0;
    }
    return 2;
}
