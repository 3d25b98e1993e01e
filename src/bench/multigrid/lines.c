/* Rows are numbered from 1 here. A stage has the rows whose numbers its spacing divides, and passes
 * on the even multiples. Its equations are all alike, but for the last. */
#include "bench/multigrid/lines.h"

#include <stdlib.h>

enum { USUAL, LAST, KINDS }; /* of rows */

struct hr_lines_stage {
    long spacing;
    double *coupling, *reciprocal[KINDS], *weight[KINDS]; /* weight = coupling x reciprocal */
    hr_halo odd_halo, even_halo;                          /* bring the neighbours of that parity */
};

enum { STAGE_ARRAYS = 1 + 2 * KINDS };

/* This rank's rows among the odd or the even multiples of the spacing: 2 x spacing apart. */
typedef struct {
    long first, count;
} row_run;

static row_run rows_own(const hr_lines *lines, long spacing, bool odd)
{
    hr_grid_box box = lines->field.box;
    long period = 2 * spacing, shift = odd ? spacing : 0;
    long before = (box.y + shift) / period, through = (box.y + box.height + shift) / period;
    return (row_run){(before + 1) * period - shift, through - before};
}

/* A row that is another rank's is in a ghost row. */
static double *row_at(const hr_lines *lines, long number)
{
    hr_grid_box box = lines->field.box;
    if (number < 1 || number > lines->rows)
        return lines->zeros;
    long y = number <= box.y ? box.y - 1 : number - 1;
    return hr_field_row(&lines->field, y < box.y + box.height ? y : box.y + box.height);
}

static int row_kind(const hr_lines *lines, long number, long spacing)
{
    return number + spacing > lines->rows ? LAST : USUAL;
}

static void stage_eliminate(const hr_lines *lines, hr_lines_stage *stage)
{
    long spacing = stage->spacing, width = lines->field.box.width;
    row_run run = rows_own(lines, spacing, false);
    hr_halo_exchange(&stage->odd_halo);
#pragma omp parallel for schedule(static) if (run.count * width >= HR_MULTIGRID_LEAST_SHARED_CELLS)
    for (long i = 0; i < run.count; i++) {
        long row = run.first + 2 * spacing * i;
        lines->loops->eliminate(row_at(lines, row), row_at(lines, row - spacing),
                                stage->weight[USUAL], row_at(lines, row + spacing),
                                stage->weight[row_kind(lines, row + spacing, spacing)], width);
    }
}

static void stage_substitute(const hr_lines *lines, hr_lines_stage *stage)
{
    long spacing = stage->spacing, width = lines->field.box.width;
    row_run run = rows_own(lines, spacing, true);
    hr_halo_exchange(&stage->even_halo);
#pragma omp parallel for schedule(static) if (run.count * width >= HR_MULTIGRID_LEAST_SHARED_CELLS)
    for (long i = 0; i < run.count; i++) {
        long row = run.first + 2 * spacing * i;
        lines->loops->substitute(row_at(lines, row), row_at(lines, row - spacing),
                                 row_at(lines, row + spacing), stage->coupling,
                                 stage->reciprocal[row_kind(lines, row, spacing)], width);
    }
}

void hr_lines_solve(hr_lines *lines)
{
    for (size_t i = 0; i + 1 < lines->stages.count; i++)
        stage_eliminate(lines, &lines->stages.items[i]);
    for (size_t i = lines->stages.count; i--;)
        stage_substitute(lines, &lines->stages.items[i]);
}

double hr_lines_flops(long rows)
{
    long combined = rows;
    for (long left = rows / 2; left; left /= 2)
        combined += left;
    return (double)combined * HR_MULTIGRID_COMBINE_FLOPS;
}

/* Links this rank's outermost row on one side, if there is one, to its neighbour on another rank.
 */
static void side_link(const hr_lines *lines, hr_lines_stage *stage, long row, long other)
{
    hr_grid_box box = lines->field.box;
    if (row <= box.y || row > box.y + box.height || other < 1 || other > lines->rows)
        return;
    int rank = (int)((other * stage->odd_halo.post->ranks->count - 1) / lines->rows);
    bool odd = row / stage->spacing % 2;
    hr_halo_add_sent(odd ? &stage->odd_halo : &stage->even_halo, rank, &lines->field,
                     (hr_grid_box){0, row - 1, box.width, 1});
    hr_halo_add_received(
        odd ? &stage->even_halo : &stage->odd_halo, rank, &lines->field,
        (hr_grid_box){0, other < row ? box.y - 1 : box.y + box.height, box.width, 1});
}

static hr_lines_stage stage_create(const hr_lines *lines, long spacing, hr_halo_post *post)
{
    hr_grid_box box = lines->field.box;
    double *all = hr_allocate((size_t)(STAGE_ARRAYS * box.width), sizeof *all);
    hr_lines_stage stage = {spacing, all, .odd_halo.post = post, .even_halo.post = post};
    for (int kind = 0; kind < KINDS; kind++) {
        stage.reciprocal[kind] = all + (1 + kind) * box.width;
        stage.weight[kind] = all + (1 + KINDS + kind) * box.width;
    }
    long lowest = (box.y / spacing + 1) * spacing,
         highest = (box.y + box.height) / spacing * spacing;
    side_link(lines, &stage, lowest, lowest - spacing);
    side_link(lines, &stage, highest, highest + spacing);
    return stage;
}

static void column_factor(const hr_lines *lines, long column, double diagonal)
{
    /* The coupling falls like a tower of squares; ending it keeps denormal numbers away. */
    static const double negligible = 1e-30;
    double coupling = 1, last = diagonal;
    HR_EACH (stage, lines->stages) {
        stage->coupling[column] = coupling;
        stage->reciprocal[USUAL][column] = 1 / diagonal;
        stage->reciprocal[LAST][column] = 1 / last;
        double weight = stage->weight[USUAL][column] = coupling / diagonal;
        double last_weight = stage->weight[LAST][column] = coupling / last;
        bool last_stays = lines->rows / stage->spacing % 2 == 0;
        last = last_stays ? last - coupling * weight : diagonal - coupling * (weight + last_weight);
        diagonal -= 2 * coupling * weight;
        coupling = coupling * weight > negligible ? coupling * weight : 0;
    }
}

hr_lines hr_lines_create(const hr_multigrid_loops *loops, const hr_field *field, long rows,
                         const double *diagonal, hr_halo_post *post)
{
    hr_lines lines = {loops, *field, rows,
                      .zeros = hr_allocate((size_t)field->box.width, sizeof(double))};
    for (long spacing = 1; spacing <= rows; spacing *= 2) {
        hr_lines_stage stage = stage_create(&lines, spacing, post);
        HR_PUSH(lines.stages, stage);
    }
    for (long column = 0; column < field->box.width; column++)
        column_factor(&lines, column, diagonal[column]);
    return lines;
}

void hr_lines_free(hr_lines *lines)
{
    HR_EACH (stage, lines->stages) {
        free(stage->coupling);
        hr_halo_free(&stage->odd_halo);
        hr_halo_free(&stage->even_halo);
    }
    free(lines->stages.items);
    free(lines->zeros);
}
