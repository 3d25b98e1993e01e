/* OpenMP regions with planted waits. Each case times them itself, so that it knows the truth on a
 * busy machine too, and prints "STATE SECONDS" summed over threads, and "tasks COUNT".
 * Arguments: the case, and optionally the unit of time in ms. SPIN in the environment makes the
 * work spin; otherwise it sleeps. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 4 };

static double unit_s = 0.01;
static int spins;
static long worked_ns, waited_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void busy(double units)
{
    long end_ns = now_ns() + (long)(units * unit_s * 1e9);
    if (!spins)
        usleep((useconds_t)(units * unit_s * 1e6));
    while (now_ns() < end_ns)
        for (volatile int i = 0; i < 200; i++) {
        }
}

static void since_add(long *sum_ns, long start_ns) // NOLINT(readability-non-const-parameter)
{
    __atomic_fetch_add(sum_ns, now_ns() - start_ns, __ATOMIC_RELAXED);
}

static void work(double units)
{
    long start_ns = now_ns();
    busy(units);
    since_add(&worked_ns, start_ns);
}

static void closing_add(const long *arrivals_ns)
{
    waited_ns += labs(arrivals_ns[0] - arrivals_ns[1]);
}

/* The serial part is longer than the wait, and must not be taken for one. */
static void closing(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        long arrivals_ns[2];
#pragma omp parallel num_threads(2) /* closing */
        {
            work(omp_get_thread_num() ? 1 : 3);
            arrivals_ns[omp_get_thread_num()] = now_ns();
        }
        closing_add(arrivals_ns);
        busy(3);
    }
}

static void barrier(void)
{
    long arrivals_ns[2];
#pragma omp parallel num_threads(2)
    {
        for (int round = 0; round < ROUNDS; round++) {
            work((omp_get_thread_num() + round) % 2 ? 1 : 3);
            long start_ns = now_ns();
#pragma omp barrier
            since_add(&waited_ns, start_ns);
        }
        arrivals_ns[omp_get_thread_num()] = now_ns();
    }
    closing_add(arrivals_ns);
}

static void loop(void)
{
    long arrivals_ns[2];
#pragma omp parallel num_threads(2)
    {
        for (int round = 0; round < ROUNDS; round++) {
            long start_ns = now_ns();
#pragma omp for schedule(dynamic)
            for (int i = 0; i < 2; i++) {
                work(1 + 2 * i);
                start_ns = now_ns();
            }
            since_add(&waited_ns, start_ns);
        }
        arrivals_ns[omp_get_thread_num()] = now_ns();
    }
    closing_add(arrivals_ns);
}

static void critical(void)
{
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2)
        {
            long start_ns = now_ns();
#pragma omp critical(planted)
            {
                since_add(&waited_ns, start_ns);
                work(2);
            }
        }
    }
}

/* A failed attempt, and a lock that its owner takes again, are no waits. */
static void lock(void)
{
    omp_lock_t plain, taken;
    omp_nest_lock_t nested;
    omp_init_lock(&plain);
    omp_init_lock(&taken);
    omp_init_nest_lock(&nested);
    omp_set_lock(&taken);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2)
        {
            if (omp_get_thread_num() && omp_test_lock(&taken))
                abort();
            work(1);
            long start_ns = now_ns();
            round % 2 ? omp_set_lock(&plain) : omp_set_nest_lock(&nested);
            since_add(&waited_ns, start_ns);
            if (round % 2 == 0)
                omp_set_nest_lock(&nested);
            work(2);
            for (int i = 0; i < 2 - round % 2; i++)
                round % 2 ? omp_unset_lock(&plain) : omp_unset_nest_lock(&nested);
        }
    }
}

static void ordered(void)
{
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int i = 0; i < 2 * ROUNDS; i++) {
        long start_ns = now_ns();
#pragma omp ordered
        {
            since_add(&waited_ns, start_ns);
            work(1);
        }
    }
}

/* The other thread has started the task before its parent waits. */
static void taskwait(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    for (int round = 0; round < ROUNDS; round++) {
        int started = 0;
#pragma omp task shared(started)
        {
            __atomic_store_n(&started, 1, __ATOMIC_RELEASE);
            work(3);
        }
        do
            work(0.5);
        while (!__atomic_load_n(&started, __ATOMIC_ACQUIRE));
        long start_ns = now_ns();
#pragma omp taskwait
        since_add(&waited_ns, start_ns);
    }
    printf("tasks %d\n", ROUNDS);
}

/* Nearly all the work is done at the closing barrier, or inside the taskloop. */
static void tasks(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    {
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
        for (int i = 0; i < 4; i++) {
            work(1);
            sum += i;
        }
        for (int i = 0; i < 8; i++) {
#pragma omp task if (i > 0)
            work(1);
        }
    }
    printf("tasks %d\n", sum == 6 ? 12 : -1);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* outer */
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2) /* inner */
        {
            work(1 + 2 * omp_get_thread_num());
        }
        work(1);
    }
}

static void sizes(void)
{
    static const int team_sizes[] = {4, 2, 1, 3, 4, 2};
    for (int round = 0; round < 6; round++) {
#pragma omp parallel num_threads(team_sizes[round])
        work(1);
    }
}

static void *region_run(void *argument)
{
#pragma omp parallel num_threads(2)
    work(0.1);
    return argument;
}

/* The program's own threads, one after another. */
static void masters(void)
{
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, region_run, NULL);
        pthread_join(thread, NULL);
    }
}

/* libgomp cannot make a second team in a child, so the parent's has one thread. */
static void forks(void)
{
#pragma omp parallel num_threads(1)
    work(1);
    if (fork() == 0) {
        region_run(NULL);
        region_run(NULL);
        _exit(0);
    }
    wait(NULL);
    region_run(NULL);
}

/* The master has waited since the start when the worker ends the process. */
static void killed(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num()) {
        work(30);
        printf("work %g\n", (double)worked_ns / 1e9);
        fflush(stdout);
        raise(SIGKILL);
    }
}

static void empty(void)
{
    static volatile int sink[64];
    long start_ns = 0;
    int count = (int)(unit_s * 1e6);
    for (int i = -count / 10; i < count; i++) {
        start_ns = i == 0 ? now_ns() : start_ns;
#pragma omp parallel num_threads(2)
        sink[32 * omp_get_thread_num()] = 1;
    }
    printf("region %g\n", (double)(now_ns() - start_ns) / 1e9 / count);
}

static const struct {
    const char *name, *state;
    void (*run)(void);
} cases[] = {
    {"closing", "barrier", closing},
    {"barrier", "barrier", barrier},
    {"loop", "barrier", loop},
    {"critical", "critical", critical},
    {"lock", "lock", lock},
    {"ordered", "ordered", ordered},
    {"taskwait", "taskwait", taskwait},
    {"tasks", NULL, tasks},
    {"nested", NULL, nested},
    {"sizes", NULL, sizes},
    {"masters", NULL, masters},
    {"forks", NULL, forks},
    {"killed", NULL, killed},
    {"empty", NULL, empty},
};

int main(int argc, char **argv)
{
    spins = getenv("SPIN") != NULL;
    if (argc > 2)
        unit_s = strtod(argv[2], NULL) / 1e3;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
        cases[i].run();
        printf("work %g\n", (double)worked_ns / 1e9);
        if (cases[i].state)
            printf("%s %g\n", cases[i].state, (double)waited_ns / 1e9);
        return 0;
    }
    return 2;
}
