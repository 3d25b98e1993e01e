/* Loop kernels whose bounds the source fixes, for `headroom estimate`. Prints each one's time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef REPEATS
#define REPEATS 1
#endif

#define KERNEL __attribute__((noinline)) void

enum { LONG = 1 << 23, SHORT = 1000, SIDE = 200, GRID = 1000, BODIES = 600, POINTS = 1 << 14 };

typedef struct {
    double x, y, z, mass;
} body;

double result;

KERNEL triad(int n, double *a, const double *b, const double *c)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 3 * c[i];
}

KERNEL dot(int n, const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    result = sum;
}

KERNEL axpy_single(size_t n, float a, const float *x, float *y)
{
    for (const float *end = x + n; x != end;)
        *y++ += a * *x++;
}

KERNEL product(int n, double (*c)[n], double (*a)[n], double (*b)[n])
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i][j] += a[i][k] * b[k][j];
}

KERNEL tiled_product(int n, double *restrict c, const double *a, const double *b)
{
    for (int kk = 0; kk < n; kk += 64)
        for (int i = 0; i < n; i++)
            for (int k = kk; k < (kk + 64 < n ? kk + 64 : n); k++)
                for (int j = 0; j < n; j++)
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL stencil(int n, double *next, const double *u)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            next[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                                      u[i * n + j + 1]);
}

KERNEL gravity(int n, const body *bodies, double *force)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            if (j == i)
                continue;
            double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
            double dz = bodies[j].z - bodies[i].z, square = dx * dx + dy * dy + dz * dz + 1;
            force[i] += bodies[j].mass * dx / (square * square);
        }
}

KERNEL horner(int n, double *y, const double *x, const double *terms)
{
    for (int i = 0; i < n; i++) {
        double value = 0;
        for (int k = 11; k >= 0; k--)
            value = value * x[i] + terms[k];
        y[i] = value;
    }
}

KERNEL recurrence(int n, double *x, const double *a)
{
    for (int i = 1; i < n; i++)
        x[i] = 1 / (a[i] + x[i - 1]);
}

KERNEL butterflies(int n, double *x)
{
    for (int half = 1; half < n; half *= 2)
        for (int start = 0; start < n; start += 2 * half)
            for (int i = start; i < start + half; i++) {
                double a = x[i], b = x[i + half];
                x[i] = (a + b) * 0.7071;
                x[i + half] = (a - b) * 0.7071;
            }
}

KERNEL waves(int n, double *y, const double *x)
{
    int i = 0;
    do
        y[i] = 2 * exp(-x[i]) * sin(3 * x[i]) + 1;
    while (++i < n);
}

KERNEL transposed_sum(int n, double *a, const double *b)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i * n + j] += b[j * n + i];
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#define TIME(calls, name, ...)                                                                     \
    for (int repeat = 0; repeat < REPEATS; repeat++) {                                             \
        double start_s = now_s();                                                                  \
        for (int call = 0; call < (calls); call++) {                                               \
            name(__VA_ARGS__);                                                                     \
            __asm__ volatile("" ::: "memory");                                                     \
        }                                                                                          \
        printf(#name " %g\n", (now_s() - start_s) / (calls));                                      \
    }

int main(void)
{
    double *a = malloc(3 * sizeof(double[LONG])), *b = a + LONG, *c = b + LONG;
    static float x[SHORT], y[SHORT];
    for (int i = 0; i < 3 * LONG; i++)
        a[i] = 1 + i % 7;
    TIME(1, triad, LONG, a, b, c)
    TIME(2000, dot, SHORT, b, c)
    TIME(4000, axpy_single, SHORT, 0.5f, x, y)
    TIME(1, product, SIDE, (void *)a, (void *)b, (void *)c)
    TIME(1, tiled_product, SIDE, a, b, c)
    TIME(4, stencil, GRID, a, b)
    TIME(4, gravity, BODIES, (body *)b, a)
    TIME(400, horner, SHORT, a, b, c)
    TIME(800, recurrence, SHORT, a, b)
    TIME(20, butterflies, POINTS, a)
    TIME(400, waves, SHORT, a, b)
    TIME(1, transposed_sum, 2 * GRID, a, b)
    free(a);
    return 0;
}
