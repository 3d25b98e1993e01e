/* HPCG's linear system on its four grids. Only its generation knows the geometry: everything after
 * that sees general sparse matrices. */
#ifndef HR_BENCH_HPCG_PROBLEM_H
#define HR_BENCH_HPCG_PROBLEM_H

#include "base/array.h"
#include "bench/ranks/ranks.h"
#include "bench/sparse/loops.h"

enum { HR_HPCG_LEVELS = 4, HR_HPCG_NEIGHBOURS = 26 };

typedef struct {
    size_t points[3]; /* of each rank, along x, y and z */
    size_t ranks[3];
} hr_hpcg_shape;

/* What a rank swaps with its neighbours. What it receives follows its own rows in a vector. */
typedef struct {
    int neighbours, ranks[HR_HPCG_NEIGHBOURS];
    size_t starts[HR_HPCG_NEIGHBOURS + 1]; /* of each one's values, sent and received alike */
    uint32_t *sent_rows;
    double *sent;
} hr_hpcg_halo;

/* A thread's rows of a reordered matrix. */
typedef struct {
    _Alignas(64) _Atomic size_t done; /* stages, since it was made */
    char rest_of_line[56];            /* which other threads poll */
    hr_sliced_part rows;
    size_t *stage_starts;         /* in slices */
    HR_ARRAY(size_t) halo_slices; /* those that refer to the halo */
} hr_hpcg_share;

typedef struct {
    size_t rows, columns; /* with any empty rows, where all vectors are 0 and the diagonal is 1 */
    double *diagonal;
    hr_hpcg_halo halo;
    uint32_t *fine_rows; /* where each row lies in the next finer level, or HR_NO_ROW */
    double *b, *x, *product;

    hr_csr off_diagonal; /* as generated */

    /* Once reordered: see reorder.h. */
    uint32_t *places;     /* of each generated column */
    size_t stages, reach; /* no row refers to one more than `reach` stages before it */
    int threads;
    hr_hpcg_share *shares;
} hr_hpcg_level;

typedef struct hr_hpcg_problem hr_hpcg_problem;

typedef void hr_hpcg_step(const hr_hpcg_problem *problem, const hr_hpcg_level *level);

/* None of them exchanges the halo. */
typedef struct {
    void (*multiply)(const hr_hpcg_problem *problem, const hr_hpcg_level *level, double *x,
                     double *y);
    hr_hpcg_step *sweep_forward, *sweep_backward; /* Gauss-Seidel, over level->x */

    /* The first sweeps backward. Once the second has had a fresh halo, level->product is A x. */
    hr_hpcg_step *sweep_and_start_product, *finish_product;
} hr_hpcg_kernels;

struct hr_hpcg_problem {
    const hr_ranks *ranks;
    const hr_hpcg_kernels *kernels;
    const hr_sparse_loops *loops;
    hr_hpcg_level levels[HR_HPCG_LEVELS]; /* the finest first */
    double *b, *x, *direction;            /* the solution is all ones */
};

/* In HPCG's own order, with plain kernels. */
hr_hpcg_problem hr_hpcg_problem_generate(const hr_ranks *ranks, hr_hpcg_shape shape);

/* Zeros, with room for the halo. For hr_bench_array_free(). */
double *hr_hpcg_vector_create(const hr_hpcg_level *level);

/* Allocates the diagonals and all vectors, once the levels have their sizes and halos. */
void hr_hpcg_vectors_allocate(hr_hpcg_problem *problem);
void hr_hpcg_problem_free(hr_hpcg_problem *problem);

/* Fills the end of x with the neighbours' values. */
void hr_hpcg_halo_exchange(const hr_hpcg_problem *problem, const hr_hpcg_level *level, double *x);

#endif
