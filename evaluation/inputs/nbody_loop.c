/* The direct sum as a plain loop, to be compiled with -DREAL=float or double. Takes a snapshot
 * and a number of steps; prints interactions a second and the 99th-percentile error. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <tgmath.h>

#ifndef REAL
#define REAL float
#endif

enum { MOST = 1 << 16, SAMPLE = 2000 };

static const double softening2 = 1e-4;
static double exact[4][MOST];
static _Alignas(64) REAL m[MOST], x[MOST], y[MOST], z[MOST], a[3][MOST];

__attribute__((noinline)) static void accelerate(long n)
{
#pragma omp parallel for schedule(static)
    for (long i = 0; i < n; i++) {
        REAL ax = 0, ay = 0, az = 0;
        for (long j = 0; j < n; j++) {
            REAL dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            REAL inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + (REAL)softening2);
            REAL pull = m[j] * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        a[0][i] = ax;
        a[1][i] = ay;
        a[2][i] = az;
    }
}

static double error_of(long i, long n)
{
    double sum[3] = {0};
    for (long j = 0; j < n; j++) {
        double dx = exact[1][j] - exact[1][i], dy = exact[2][j] - exact[2][i];
        double dz = exact[3][j] - exact[3][i], r2 = dx * dx + dy * dy + dz * dz + softening2;
        double pull = exact[0][j] / (r2 * sqrt(r2));
        sum[0] += pull * dx;
        sum[1] += pull * dy;
        sum[2] += pull * dz;
    }
    return hypot(hypot(a[0][i] - sum[0], a[1][i] - sum[1]), a[2][i] - sum[2]) /
           hypot(hypot(sum[0], sum[1]), sum[2]);
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    long n = 0, steps = strtol(argv[2], NULL, 10);
    REAL *rows[] = {m, x, y, z};
    for (char line[512]; n < MOST && fgets(line, sizeof line, file);) {
        char *at = line;
        if (*line == '#' || *line == 'm')
            continue;
        for (int k = 0; k < 4; k++, at++)
            rows[k][n] = (REAL)(exact[k][n] = strtod(at, &at));
        n++;
    }
    fclose(file);
    accelerate(n);
    double start_s = omp_get_wtime();
    for (long step = 0; step < steps; step++)
        accelerate(n);
    double time_s = omp_get_wtime() - start_s, errors[SAMPLE];
    for (long k = 0; k < SAMPLE; k++)
        errors[k] = error_of(k * (n / SAMPLE), n);
    qsort(errors, SAMPLE, sizeof *errors, compare);
    printf("%g %g\n", (double)(n * n * steps) / time_s, errors[SAMPLE * 99 / 100 - 1]);
    return 0;
}
