/* Recursive LU of a panel. The recursion halves the columns down to a leaf one vector wide, which
 * is turned on its side, so that the search for a pivot and the elimination use whole vectors. */
#include "bench/dense/loops/tiles.h"

typedef vec square[LANES]; /* LANES rows of a leaf, by column */

typedef struct {
    const hr_panel *panel;
    size_t first; /* its row and column in the panel */
    size_t rows;
    vec *stored;
    square *squares;
} leaf;

/* Of each lane, the largest magnitude so far and the first row of its square. */
typedef struct {
    vec magnitude, row;
} search;

VEC_INLINE void search_add(search *best, vec values, vec row)
{
    vec magnitude = vec_magnitude(values);
    best->row = vec_where_greater(magnitude, best->magnitude, row, best->row);
    best->magnitude = vec_larger(magnitude, best->magnitude);
}

/* `least` if there is nothing but zeros. */
VEC_INLINE size_t search_end(search best, size_t least)
{
    double rows[LANES];
    memcpy(rows, &best.row, sizeof rows);
    size_t lane = vec_largest_lane(best.magnitude), row = (size_t)(long)rows[lane] + lane;
    return row < least ? least : row;
}

VEC_INLINE double *element(const leaf *self, size_t row, size_t column)
{
    return (double *)&self->squares[row / LANES][column] + row % LANES;
}

VEC_INLINE void square_load(const leaf *self, size_t row, size_t rows, search *best, vec first_row)
{
    square values;
    UNROLLED (i, 0, LANES)
        values[i] = i < rows ? self->stored[(row + i) * STRIP_VECTORS] : vec_broadcast(0);
    vec_transpose(values);
    UNROLLED (j, 0, LANES)
        self->squares[row / LANES][j] = values[j];
    search_add(best, values[0], first_row);
}

VEC_INLINE search leaf_load(const leaf *self)
{
    search best = {0};
    size_t row = 0;
    vec first_row = vec_broadcast(0);
    for (; row + LANES <= self->rows; row += LANES, first_row += (double)LANES)
        square_load(self, row, LANES, &best, first_row);
    if (row < self->rows)
        square_load(self, row, self->rows - row, &best, first_row);
    return best;
}

VEC_INLINE void square_store(const leaf *self, size_t row, size_t rows)
{
    square values;
    UNROLLED (j, 0, LANES)
        values[j] = self->squares[row / LANES][j];
    vec_transpose(values);
    UNROLLED (i, 0, LANES)
        if (i < rows)
            self->stored[(row + i) * STRIP_VECTORS] = values[i];
}

VEC_INLINE void leaf_store(const leaf *self)
{
    size_t row = 0;
    for (; row + LANES <= self->rows; row += LANES)
        square_store(self, row, LANES);
    if (row < self->rows)
        square_store(self, row, self->rows - row);
}

/* The other ranks see whole rows of the panel, so the two rows at stake go there and back. */
static size_t pivot_agree(leaf self, size_t step, size_t best)
{
    size_t rows[] = {step, best};
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < LANES; j++)
            ((double *)self.stored)[rows[i] * STRIP + j] = *element(&self, rows[i], j);
    size_t row = self.panel->pivot_agree(self.panel->context, self.first + step, self.first + best);
    for (size_t i = 0; i < 2; i++)
        for (size_t j = 0; j < LANES; j++)
            *element(&self, rows[i], j) = ((double *)self.stored)[rows[i] * STRIP + j];
    return row - self.first;
}

/* Eliminates below the pivot, and searches the next column on the way. */
VEC_INLINE search leaf_step(const leaf *self, size_t step, size_t pivot)
{
    square u;
    UNROLLED (j, 0, LANES) {
        double value = *element(self, pivot, j);
        *element(self, pivot, j) = *element(self, step, j);
        u[j] = vec_broadcast(value);
    }
    vec inverse = 1 / u[step], lanes = vec_lane_numbers(), at = vec_broadcast((double)step);
    vec row = vec_broadcast(0), *top = self->squares[0];
    vec l = vec_where_greater(lanes, at, top[step] * inverse, row);
    search best = {0};
    UNROLLED (j, 0, LANES) {
        vec below = j == step ? l : top[j];
        if (j > step)
            below = vec_product_subtract(l, u[j], top[j]);
        top[j] = vec_where_greater(lanes, at, below, vec_where_greater(at, lanes, top[j], u[j]));
        if (j == step + 1)
            search_add(&best, vec_where_greater(lanes, at, below, row), row);
    }
    square *end = self->squares + hr_groups(self->rows, LANES);
    for (square *values = self->squares + 1; values < end; values++) {
        (*values)[step] = l = (*values)[step] * inverse;
        row += (double)LANES;
        UNROLLED (j, step + 1, LANES) {
            vec below = (*values)[j] = vec_product_subtract(l, u[j], (*values)[j]);
            if (j == step + 1)
                search_add(&best, below, row);
        }
    }
    return best;
}

static void leaf_factor(const hr_panel *panel, size_t first)
{
    const leaf self = {panel, first, panel->rows - first, vectors_at(panel->a, first, first),
                       (square *)panel->scratch};
    size_t steps = hr_least(panel->order - first, LANES);
    hr_strips rest = part(panel->a, first, 0);
    size_t strips = hr_groups(panel->columns, STRIP);
    search best = leaf_load(&self);
    UNROLLED (step, 0, LANES) {
        if (step == steps)
            break;
        size_t pivot = hr_least(search_end(best, step), self.rows - 1);
        if (panel->pivot_agree)
            pivot = pivot_agree(self, step, pivot);
        best = leaf_step(&self, step, pivot);
        if (panel->pivots)
            panel->pivots[first + step] = first + pivot;
        for (size_t strip = 0; strip < strips; strip++)
            strip_rows_exchange((vec *)(rest.at + strip * rest.stride), step, pivot);
    }
    leaf_store(&self);
}

static void columns_factor(const hr_panel *panel, size_t first, size_t columns)
{
    if (first >= panel->order)
        return;
    if (columns <= LANES) {
        leaf_factor(panel, first);
        return;
    }
    size_t unit = columns > STRIP ? STRIP : LANES;
    size_t left = hr_groups(columns, unit) / 2 * unit, right = columns - left;
    columns_factor(panel, first, left);
    size_t depth = hr_least(left, panel->order - first), below = first + depth;
    hr_strips a = panel->a, u = part(a, first, first + left);
    VEC_NAME(hr_dense_lower_solve)(u, part(a, first, first), depth, right);
    VEC_NAME(hr_dense_product_subtract)
    (part(u, depth, 0), part(a, below, first), u, panel->rows - below, right, depth);
    columns_factor(panel, first + left, right);
}

void VEC_NAME(hr_dense_factor)(const hr_panel *panel)
{
    columns_factor(panel, 0, panel->columns);
}
