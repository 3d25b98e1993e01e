/* Kernels whose time grows with n in different ways. Arguments: the kernel, and n. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *filled(size_t count)
{
    double *values = calloc(count, sizeof *values);
    if (!values)
        exit(1);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(i * 2654435761U % 1009) / 1009;
    return values;
}

/* n^2: the potential energy of n bodies, in ten steps. */
static double pairs(size_t n)
{
    double *x = filled(3 * n), energy = 0;
    for (int step = 1; step <= 10; step++)
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < i; j++) {
                double dx = x[3 * i] - x[3 * j], dy = x[3 * i + 1] - x[3 * j + 1];
                double dz = x[3 * i + 2] - x[3 * j + 2];
                energy += 1 / sqrt(dx * dx + dy * dy + dz * dz + step);
            }
    free(x);
    return energy;
}

/* n^3: Gaussian elimination. */
static double eliminate(size_t n)
{
    double *a = filled(n * n);
    for (size_t k = 0; k < n; k++) {
        a[k * n + k] += (double)n;
        for (size_t i = k + 1; i < n; i++) {
            double factor = a[i * n + k] / a[k * n + k];
            for (size_t j = k + 1; j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
        }
    }
    double last = a[n * n - 1];
    free(a);
    return last;
}

/* n^2 in time and in memory, so it leaves the caches: sweeps of a grid. */
static double stencil(size_t n)
{
    double *from = filled(n * n), *to = filled(n * n);
    for (int sweep = 0; sweep < 200; sweep++) {
        for (size_t i = n; i < n * n - n; i++)
            to[i] = 0.25 * (from[i - n] + from[i - 1] + from[i + 1] + from[i + n]);
        double *swapped = from;
        from = to;
        to = swapped;
    }
    double middle = from[n * n / 2];
    free(from);
    free(to);
    return middle;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*run)(size_t n);
    } kernels[] = {{"pairs", pairs}, {"eliminate", eliminate}, {"stencil", stencil}};
    for (size_t i = 0; argc == 3 && i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(argv[1], kernels[i].name) == 0)
            return printf("%g\n", kernels[i].run(strtoul(argv[2], NULL, 10))) < 0;
    return 2;
}
