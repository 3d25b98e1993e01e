/* OpenMP programs for `tune --live`. Usage: tune_regions CASE SECONDS [TWIN TWIN]
 *
 * A twin is this file as a library, built with -DTWIN. The two take turns on the same data and
 * threads, and the time of each is printed. The second calls the OpenMP runtime past any preloaded
 * library, so it is a native run that meets the same machine as the first. */
#include <dlfcn.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1 << 23, BODIES = 256, FIELD = 400, SIDE = 384 };
static const double TURN_S = 0.003;

extern double a[MOST], b[MOST], c[MOST];
#ifndef TWIN
double a[MOST], b[MOST], c[MOST];
#endif

static void blend(double *restrict to, const double *restrict from, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        to[i] = 0.5 * to[i] + 0.25 * from[i] + 0.25;
}

static void pairs(int count)
{
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < count; i++) {
        double potential = 0;
        for (int j = 0; j < i; j++)
            potential += 1 / sqrt(1 + (b[i] - b[j]) * (b[i] - b[j]));
        c[i] = potential;
    }
}

/* A triangle of pairs, and then sub-steps of a small field. */
static void uneven(void)
{
    pairs(BODIES);
    for (int part = 0; part < 20; part++) {
        blend(a + BODIES, b + BODIES, FIELD);
        blend(b + BODIES, a + BODIES, FIELD);
    }
}

/* The rest are as fast as a setting can make them. */

static void stream(void)
{
    blend(a, b, MOST);
}

static void stencil(void)
{
    for (int turn = 0; turn < 2; turn++) {
        const double *restrict from = turn ? a : b;
        double *restrict to = turn ? b : a;
#pragma omp parallel for
        for (int row = 1; row < SIDE - 1; row++)
            for (int i = row * SIDE + 1; i < (row + 1) * SIDE - 1; i++)
                to[i] = 0.25 * (from[i - 1] + from[i + 1] + from[i - SIDE] + from[i + SIDE]);
    }
}

/* A few microseconds, just worth a team. */
static void brief(void)
{
#pragma omp parallel for
    for (int i = 0; i < 2000; i++)
        a[i] = sqrt(a[i] + 1) / (1 + b[i]);
}

/* One region serves all sizes. */
static void levels(void)
{
    for (int count = 1 << 20; count >= 1 << 12; count /= 2)
        blend(a, b, count);
}

/* Few and long calls of an even loop whose schedule is open. */
static void even(void)
{
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 512; i++) {
        double sum = 0;
        for (int j = 0; j < 10000; j++)
            sum += 1 / sqrt(1 + b[i] + b[j]);
        c[i] = sum;
    }
}

typedef struct {
    const char *name;
    void (*step)(void);
    double steps_per_s;
} program;

const program cases[] = {
    {"uneven", uneven, 8000}, {"stream", stream, 300},  {"stencil", stencil, 12000},
    {"brief", brief, 200000}, {"levels", levels, 2500}, {"even", even, 120},
};

static int twins_run(size_t index, long steps, char **paths)
{
    const program *twins[2];
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(paths[i], RTLD_NOW | (i ? RTLD_DEEPBIND : 0));
        if (!library || !(twins[i] = dlsym(library, "cases")))
            return 1;
    }
    long turn_steps = lround(ceil(TURN_S * cases[index].steps_per_s));
    double times_s[2] = {0};
    for (long turn = 0; turn < 2 * (steps / turn_steps); turn++) {
        long twin = (turn + 1) / 2 % 2;
        double start_s = omp_get_wtime();
        for (long step = 0; step < turn_steps; step++)
            twins[twin][index].step();
        times_s[twin] += omp_get_wtime() - start_s;
    }
    return printf("twins %f %f\n", times_s[0], times_s[1]) < 0;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; (argc == 3 || argc == 5) && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0)
            continue;
#pragma omp parallel for
        for (int j = 0; j < MOST; j++)
            a[j] = b[j] = j % 7;
        long steps = lround(cases[i].steps_per_s * strtod(argv[2], NULL));
        if (argc == 5)
            return twins_run(i, steps, argv + 3);
        for (long step = 0; step < steps; step++)
            cases[i].step();
        printf("%.17g\n", a[1000] + a[BODIES] + c[100]);
        return 0;
    }
    return 2;
}
