/* The matrix product and the triangular solve: one tile in registers, in each of its shapes. */
#include "bench/dense/loops/tiles.h"

/* Divides a strip, so that the triangle of a tile lies in one. */
enum { SOLVE_ROWS = STRIP < 4 ? STRIP : 4 };

/* So much of u stays in L2 while l and c stream through it. */
enum { CACHED_DOUBLES = 192 * 192 };

typedef struct {
    size_t rows, vectors; /* constants, so that the loops over them vanish */
    bool solves;          /* c is the rows of u that follow the first `depth` */
} shape;

typedef struct {
    vec *c;
    hr_strips l;
    const vec *u;
    size_t depth;
    const double *next_c, *next_l; /* a tile of each, to fetch meanwhile */
} operands;

typedef vec tile[TILE_ROWS][STRIP_VECTORS];

VEC_INLINE void outer_subtract(shape size, tile c, const double *l, const vec *u)
{
    vec row[STRIP_VECTORS];
    UNROLLED (v, 0, size.vectors)
        row[v] = vec_opaque(u[v]);
    UNROLLED (i, 0, size.rows) {
        vec factor = vec_broadcast(l[i * STRIP]);
        UNROLLED (v, 0, size.vectors)
            c[i][v] = vec_opaque(vec_product_subtract(factor, row[v], c[i][v]));
    }
}

VEC_INLINE void triangle_solve(shape size, tile c, const double *l)
{
    UNROLLED (k, 0, size.rows)
        UNROLLED (i, k + 1, size.rows)
            UNROLLED (v, 0, size.vectors)
                c[i][v] = vec_product_subtract(vec_broadcast(l[i * STRIP + k]), c[k][v], c[i][v]);
}

VEC_INLINE void tile_run(shape size, operands given)
{
    tile c;
    UNROLLED (i, 0, size.rows)
        UNROLLED (v, 0, size.vectors)
            c[i][v] = given.c[i * STRIP_VECTORS + v];
    const double *l = given.l.at, *ahead = given.next_c;
    const vec *u = given.u;
    for (size_t strips = given.depth / STRIP; strips; strips--) {
        UNROLLED (k, 0, STRIP) {
            if (!size.solves)
                __builtin_prefetch(ahead + k * TILE_ROWS);
            outer_subtract(size, c, l + k, u + k * STRIP_VECTORS);
        }
        u += STRIP * STRIP_VECTORS;
        l += given.l.stride;
        ahead = ahead == given.next_c ? given.next_l : l + given.l.stride;
    }
    for (size_t k = given.depth % STRIP; k; k--, u += STRIP_VECTORS)
        outer_subtract(size, c, l++, u);
    if (size.solves)
        triangle_solve(size, c, l);
    UNROLLED (i, 0, size.rows)
        UNROLLED (v, 0, size.vectors)
            given.c[i * STRIP_VECTORS + v] = c[i][v];
}

VEC_INLINE void tile_run_columns(size_t rows, size_t columns, bool solves, operands given)
{
    if (columns > STRIP - LANES)
        tile_run((shape){rows, STRIP_VECTORS, solves}, given);
    else if (STRIP_VECTORS > 3 && columns > 2 * LANES)
        tile_run((shape){rows, 3, solves}, given);
    else if (STRIP_VECTORS > 2 && columns > LANES)
        tile_run((shape){rows, 2, solves}, given);
    else
        tile_run((shape){rows, 1, solves}, given);
}

/* Going along the rows, each tile fetches one strip of the l that the next rows need. */
VEC_INLINE void rows_subtract(size_t rows, hr_strips c, hr_strips l, hr_strips u, size_t columns,
                              size_t depth)
{
    const double *below = c.at + rows * STRIP, *next_l = l.at + rows * STRIP;
    for (size_t done = 0; done < columns; done += STRIP) {
        const double *next_c = done + STRIP < columns ? c.at + c.stride : below;
        tile_run_columns(rows, columns - done, false,
                         (operands){(vec *)c.at, l, (const vec *)u.at, depth, next_c, next_l});
        c.at += c.stride;
        u.at += u.stride;
        next_l += l.stride;
    }
}

static void columns_subtract(hr_strips c, hr_strips l, hr_strips u, size_t rows, size_t columns,
                             size_t depth)
{
    size_t row = 0;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
        rows_subtract(TILE_ROWS, part(c, row, 0), part(l, row, 0), u, columns, depth);
    if (row + 4 <= rows) {
        rows_subtract(4, part(c, row, 0), part(l, row, 0), u, columns, depth);
        row += 4;
    }
    if (row + 2 <= rows) {
        rows_subtract(2, part(c, row, 0), part(l, row, 0), u, columns, depth);
        row += 2;
    }
    if (row < rows)
        rows_subtract(1, part(c, row, 0), part(l, row, 0), u, columns, depth);
}

void VEC_NAME(hr_dense_product_subtract)(hr_strips c, hr_strips l, hr_strips u, size_t rows,
                                         size_t columns, size_t depth)
{
    size_t share = columns;
    if (depth * columns > CACHED_DOUBLES)
        share = hr_groups(columns, hr_groups(depth * columns, CACHED_DOUBLES) * STRIP) * STRIP;
    for (size_t done = 0; done < columns; done += share)
        columns_subtract(part(c, 0, done), l, part(u, 0, done), rows,
                         hr_least(share, columns - done), depth);
}

VEC_INLINE void rows_solve(size_t rows, hr_strips u, hr_strips l, size_t row, size_t columns)
{
    operands given = {vectors_at(u, row, 0), part(l, row, 0), (const vec *)u.at, row, NULL, NULL};
    tile_run_columns(rows, columns, true, given);
}

void VEC_NAME(hr_dense_lower_solve)(hr_strips u, hr_strips l, size_t order, size_t columns)
{
    for (size_t done = 0; done < columns; done += STRIP, u.at += u.stride) {
        size_t row = 0;
        for (; row + SOLVE_ROWS <= order; row += SOLVE_ROWS)
            rows_solve(SOLVE_ROWS, u, l, row, columns - done);
        for (; row < order; row++)
            rows_solve(1, u, l, row, columns - done);
    }
}
