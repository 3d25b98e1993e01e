/* The halo exchange of all the workloads. It is described once and then run at every step. All that
 * goes from one rank to another is one message. */
#ifndef HR_BENCH_GRID_HALO_H
#define HR_BENCH_GRID_HALO_H

#include "base/array.h"
#include "bench/grid/field.h"
#include "bench/ranks/ranks.h"

/* The ranks, and what this one's exchanges have sent to others and taken so far. */
typedef struct {
    const hr_ranks *ranks;
    double messages, sent_bytes, time_s;
} hr_halo_post;

typedef struct hr_halo_peer hr_halo_peer;

/* Starts as {post}. */
typedef struct {
    hr_halo_post *post;
    HR_ARRAY(hr_halo_peer) peers;
} hr_halo;

/* A grid cut into blocks by whole rows and columns. All ranks have the same. */
typedef struct {
    hr_grid_box box;
    int rank;
} hr_grid_block;

typedef struct {
    HR_ARRAY(hr_grid_block) blocks;
    long period_x, period_y; /* the grid's width or height if it wraps around, and otherwise 0 */
} hr_layout;

/* Parts of a grid in each direction. */
typedef struct {
    long x, y;
} hr_tiling;

/* Nearly equal tiles, one for each rank, row by row. Free the blocks' items. */
hr_layout hr_layout_of_tiles(long width, long height, hr_tiling tiles);

/* How many ghost cells are filled in each direction. */
typedef struct {
    long x, y;
    bool corners;
} hr_halo_depth;

/* Adds the ghost cells of one quantity. `fields` has one for each of this rank's blocks, in their
 * order. Ghosts outside the grid are left alone. */
void hr_halo_add(hr_halo *halo, const hr_layout *layout, const hr_field *fields,
                 hr_halo_depth depth);

/* For other patterns: these add some cells of a field. A rank must add what it receives from
 * another, or from itself, in the order and shapes in which that one adds what it sends. */
void hr_halo_add_sent(hr_halo *halo, int to, const hr_field *field, hr_grid_box cells);
void hr_halo_add_received(hr_halo *halo, int from, const hr_field *field, hr_grid_box cells);

/* With blocking calls. Only a process's first thread may call these three. */
void hr_halo_exchange(hr_halo *halo);

/* With non-blocking calls. Between them, cells that are sent may be read, and ghosts not used. */
void hr_halo_start(hr_halo *halo);
void hr_halo_finish(hr_halo *halo);

void hr_halo_free(hr_halo *halo);

#endif
