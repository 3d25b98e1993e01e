/* Heat spreading along a rod whose conductivity depends on its temperature.
 *
 * Its three loops fall short of the machine for three different reasons:
 *
 *   conductivity_update  is scalar, because sqrt() may set errno, and waits for the divider.
 *                        Build with -fno-math-errno and the compiler vectorises it.
 *   archive_blend        streams through far more memory than the caches hold.
 *   rod_diffuse          is vectorised and stays in cache: there is little to gain. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1024, SNAPSHOTS = 16384, ROUNDS = 40 };

/* Each loop stays a function of its own, compiled for every common vector width. */
#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((target_clones("avx512f", "fma", "default")))
#endif

KERNEL void conductivity_update(double *restrict conductivity, const double *restrict heat)
{
    for (int i = 0; i < CELLS; i++)
        conductivity[i] = 0.2 / (1 + sqrt(heat[i]) / (2 + heat[i]));
}

KERNEL void rod_diffuse(double *restrict next, const double *restrict heat,
                        const double *restrict conductivity)
{
    for (int i = 1; i < CELLS - 1; i++)
        next[i] = heat[i] + conductivity[i] * (heat[i - 1] - 2 * heat[i] + heat[i + 1]);
}

KERNEL void archive_blend(double *restrict mean, const double *restrict archive)
{
    for (long i = 0; i < (long)SNAPSHOTS * CELLS; i++)
        mean[i] = 0.9 * mean[i] + 0.1 * archive[i];
}

int main(void)
{
    static double heat[CELLS], next[CELLS], conductivity[CELLS];
    const size_t archived = (size_t)SNAPSHOTS * CELLS;
    double *archive = calloc(2 * archived, sizeof *archive);
    if (!archive) {
        perror("heat");
        return 1;
    }
    double *mean = archive + archived;
    for (int i = 0; i < CELLS; i++)
        heat[i] = next[i] = i < CELLS / 4 ? 100 : 1;

    for (int round = 0; round < ROUNDS; round++) {
        for (size_t snapshot = 0; snapshot < SNAPSHOTS; snapshot++) {
            conductivity_update(conductivity, heat);
            rod_diffuse(next, heat, conductivity);
            rod_diffuse(heat, next, conductivity);
            for (size_t i = 0; round == 0 && i < CELLS; i++)
                archive[snapshot * CELLS + i] = heat[i];
        }
        archive_blend(mean, archive);
    }
    printf("The middle of the rod ends at %.3f; it averaged %.3f early on.\n", heat[CELLS / 2],
           mean[archived - CELLS / 2]);
    free(archive);
    return 0;
}
