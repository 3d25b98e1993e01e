/* The tuned sparse loops. Each is one thread's work. */
#ifndef HR_BENCH_SPARSE_LOOPS_H
#define HR_BENCH_SPARSE_LOOPS_H

#include "bench/loops.h"
#include "bench/sparse/sliced.h"

/* A thread's rows of a square matrix, whose diagonal is kept apart. The vectors that go with it
 * are whole, and aligned to 64 bytes. */
typedef struct {
    hr_sliced off_diagonal;
    size_t first_row; /* a multiple of HR_SLICE_ROWS */
} hr_sliced_part;

/* Slices `first` to before `end`. */
typedef struct {
    size_t first, end;
} hr_slice_run;

typedef struct {
    const double *diagonal, *b;
    double *x, *y;
} hr_sparse_vectors;

typedef struct {
    /* y = A x for rows `first` to before `end`. */
    void (*csr_multiply)(const hr_csr *matrix, size_t first, size_t end, const double *x,
                         double *y);

    /* y = A x for the `rows` that the matrix was created from; only the last slice has empty ones.
     */
    void (*sliced_multiply)(const hr_sliced *matrix, const uint32_t *rows, const double *x,
                            double *y);

    /* y = A x */
    void (*part_multiply)(const hr_sliced_part *part, hr_slice_run run, hr_sparse_vectors vectors);

    /* A Gauss-Seidel step towards A x = b, for slices whose rows do not refer to each other. */
    void (*relax_forward)(const hr_sliced_part *part, hr_slice_run run, hr_sparse_vectors vectors);

    /* The same from the last slice down. In between it does part_multiply for the slices
     * `multiplied`, which should be in the cache and must not refer to those of `run`. */
    void (*relax_backward)(const hr_sliced_part *part, hr_slice_run run, hr_slice_run multiplied,
                           hr_sparse_vectors vectors);
} hr_sparse_loops;

HR_LOOPS_DECLARE(hr_sparse_loops, hr_sparse_loops_f64);

#endif
