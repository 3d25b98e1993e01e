/* Rectangles of a grid, and the doubles on them. Coordinates are those of the whole grid. */
#ifndef HR_BENCH_GRID_FIELD_H
#define HR_BENCH_GRID_FIELD_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    long x, y, width, height;
} hr_grid_box;

/* A box, with a ghost row below and above it and ghost cells at the ends of each row. */
typedef struct {
    hr_grid_box box;
    long stride;    /* from a row to the next */
    double *origin; /* the box's first cell. Each row's first cell starts a cache line */
    double *array;
} hr_field;

enum { HR_FIELD_MARGIN = 16 }; /* ghost cells at each end of a row */

/* Zeroed, with each page near the thread that has its rows under `schedule(static)`. */
hr_field hr_field_create(hr_grid_box box);
void hr_field_free(hr_field *field);

/* What a field of this size allocates. */
double hr_field_bytes(double width, double height);

/* The cell (box.x, y). */
static inline double *hr_field_row(const hr_field *field, long y)
{
    return field->origin + (y - field->box.y) * field->stride;
}

/* Depends on each cell's bits and place. The sum over the boxes of a grid, which wraps, does not
 * depend on how the grid is cut. */
uint64_t hr_field_checksum(const hr_field *field);

/* Part `index` of `parts` nearly equal parts of `count` cells starts at this cell. */
static inline long hr_cut(long count, long index, long parts)
{
    return count * index / parts;
}

#endif
