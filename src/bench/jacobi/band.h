/* A rank's rows, and a sweep over them in each of the three hybrid kinds.
 *
 * jacobi.c times the sweeps, whose inner loop is in loops/. */
#ifndef HR_BENCH_JACOBI_BAND_H
#define HR_BENCH_JACOBI_BAND_H

#include "bench/grid/halo.h"
#include "bench/jacobi/loops.h"

typedef enum {
    HR_JACOBI_MASTER_ONLY,
    HR_JACOBI_SINGLE_OVERLAP,
    HR_JACOBI_MULTIPLE_OVERLAP,
    HR_JACOBI_KINDS
} hr_jacobi_kind;

typedef struct hr_jacobi_piece hr_jacobi_piece;

typedef struct {
    const hr_jacobi_loops *loops;
    hr_jacobi_kind kind;
    hr_field field;
    hr_halo halo;
    size_t sweeps;
    HR_ARRAY(hr_jacobi_piece) pieces;
    hr_field seams;
} hr_jacobi_band;

/* Cuts the band for its threads, once the first four members are set and the field is filled. */
void hr_jacobi_band_cut(hr_jacobi_band *band, int threads);

/* Exchanges and sweeps. Returns the sum of this rank's squared changes. */
double hr_jacobi_band_sweep(hr_jacobi_band *band);

/* What hr_jacobi_band_cut() allocates at most. */
double hr_jacobi_seams_bytes(double width, int threads);

void hr_jacobi_band_free(hr_jacobi_band *band);

#endif
