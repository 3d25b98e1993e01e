/* Constructs whose arguments the wrappers must pass on untouched. Prints what they compute. */
#include <errno.h>
#include <omp.h>
#include <stdio.h>

enum { SIDE = 12 };

static void reductions(void)
{
    long sum = 0, wide = 0;
    for (int round = 0; round < 70; round++) {
#pragma omp parallel num_threads(2)
#pragma omp atomic
        sum++;
#pragma omp parallel reduction(task, + : sum) num_threads(2)
        {
#pragma omp task in_reduction(+ : sum)
            sum += 3;
        }
    }
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop reduction(+ : wide) grainsize(7)
    for (unsigned long long i = 1ULL << 63; i < (1ULL << 63) + 100; i += 3)
        wide += (long)(i % 1000);
    printf("reductions %ld %ld\n", sum, wide);
}

static void wavefront(void)
{
    static unsigned cells[SIDE][SIDE];
    cells[0][1] = 1;
#pragma omp parallel for ordered(2) schedule(static, 1) num_threads(2)
    for (int i = 1; i < SIDE; i++)
        for (int j = 1; j < SIDE; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
            cells[i][j] = cells[i - 1][j] + cells[i][j - 1];
#pragma omp ordered depend(source)
        }
    printf("wavefront %u\n", cells[SIDE - 1][SIDE - 1]);
}

static void sharing(void)
{
    long sum = 0;
    long double wide = 0;
    int first = 0, second = 0;
#pragma omp parallel for schedule(guided, 3) reduction(+ : sum) num_threads(2)
    for (int i = 5; i < 500; i += 7)
        sum += i;
#pragma omp parallel for schedule(runtime) num_threads(2)
    for (int i = 0; i < 50; i++) {
#pragma omp atomic
        wide += i;
    }
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        first = 1;
#pragma omp section
        second = 2;
    }
#pragma omp parallel num_threads(2) reduction(+ : sum)
    {
        int value = 0;
#pragma omp single copyprivate(value)
        value = 1000;
        sum += value;
    }
    printf("sharing %ld %Lg %d %d\n", sum, wide, first, second);
}

static void dependences(void)
{
    int value = 1;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) depend(out : value) shared(value)
        {
            value += 2;
            omp_fulfill_event(event);
        }
#pragma omp task depend(inout : value) shared(value) priority(3)
        value *= 5;
#pragma omp taskwait
    }
    printf("dependences %d\n", value);
}

/* Deeper than regions are recorded. */
static int descend(int depth)
{
    int leaves = depth == 0;
    if (depth > 0) {
#pragma omp parallel num_threads(depth % 6 ? 1 : 2) reduction(+ : leaves)
        {
#pragma omp barrier
            leaves += descend(depth - 1);
        }
    }
    return leaves;
}

#ifndef __clang__
/* As GCC called the runtime before version 4.9. */
void GOMP_parallel_start(void (*function)(void *), void *argument, unsigned threads);
void GOMP_parallel_end(void);

static void old_body(void *argument)
{
    __atomic_fetch_add((int *)argument, 1 + omp_get_thread_num(), __ATOMIC_RELAXED);
}

static void old_sort(void)
{
    int sum = 0;
    GOMP_parallel_start(old_body, &sum, 2);
    old_body(&sum);
    GOMP_parallel_end();
    printf("old sort %d\n", sum);
}
#endif

int main(void)
{
    reductions();
    wavefront();
    sharing();
    dependences();
    omp_set_max_active_levels(4);
    printf("leaves %d\n", descend(12));
#ifndef __clang__
    old_sort();
    errno = EDOM;
#pragma omp parallel num_threads(1)
    printf("errno kept %d\n", errno == EDOM);
#endif
    return 0;
}
