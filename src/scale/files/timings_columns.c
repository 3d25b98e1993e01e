#include "scale/files/timings_columns.h"

#include "base/columns/heading.h"
#include "base/words.h"

#include <math.h>

static bool has(const hr_input_columns *columns, int role)
{
    return hr_column_of(columns, role) != HR_NO_COLUMN;
}

static bool has_any_up_to(const hr_input_columns *columns, int last_role)
{
    for (int role = 0; role <= last_role; role++)
        if (has(columns, role))
            return true;
    return false;
}

static bool holds_units(const hr_timings_grid *grid, size_t column)
{
    return hr_time_unit_read(hr_grid_cell(grid, grid->rows.items, column)) > 0;
}

/* A column called MPI may hold times, and sizes such as 64x64 are cases. A few words among counts
 * stand for a serial run. */
static bool values_suit(const hr_timings_grid *grid, size_t column, hr_named_role named, bool weak)
{
    hr_column_values values = hr_column_values_of(grid, column);
    if (named.role < HR_TIMING_SIZE)
        return named.is_weak ? values.wholes == values.numbers && 2 * values.wholes > values.filled
                             : values.filled > 0;
    if (named.role == HR_TIMING_SIZE)
        return values.filled && (weak || values.numbers == grid->rows.count) &&
               (values.varies || !named.is_weak ||
                !has_any_up_to(grid->columns, HR_TIMING_PER_NODE));
    if (named.role == HR_TIMING_CASE)
        return named.is_weak ? values.varies : values.filled > 0;
    return named.role != HR_TIMING_TIME_UNIT || holds_units(grid, column);
}

static bool columns_equal(const hr_timings_grid *grid, size_t a, size_t b)
{
    HR_EACH (row, grid->rows)
        if (hr_grid_place(grid, row, a) != hr_grid_place(grid, row, b))
            return false;
    return true;
}

/* Workers are ranks beside threads, threads beside ranks, and else cores. */
static int worker_role(const hr_input_columns *columns)
{
    if (has(columns, HR_TIMING_THREADS))
        return HR_TIMING_RANKS;
    return has(columns, HR_TIMING_RANKS) ? HR_ROLE_OPEN : HR_TIMING_CORES;
}

static void names_apply(hr_timings_grid *grid, bool weak_names, bool weak_study)
{
    hr_input_columns *columns = grid->columns;
    size_t count = grid->first_metric ? grid->first_metric : columns->all.count;
    for (size_t i = 0; i < count; i++) {
        hr_named_role named = hr_timings_role_named(columns->all.items[i].name);
        if (columns->all.items[i].role != HR_ROLE_OPEN || named.is_weak != weak_names)
            continue;
        if (named.role == HR_TIMING_CORES && named.is_weak)
            named.role = worker_role(columns);
        if (named.role < 0 || columns->absent & 1U << named.role ||
            !values_suit(grid, i, named, weak_study))
            continue;
        size_t earlier = hr_column_of(columns, named.role);
        if (earlier == HR_NO_COLUMN || named.role == HR_TIMING_CASE) {
            columns->all.items[i].role = named.role;
        } else if (!named.is_weak && named.role < HR_TIMING_SIZE &&
                   !columns->all.items[earlier].is_chosen && !columns_equal(grid, earlier, i)) {
            hr_columns_doubt(columns, "%s and %s could each be the %s",
                             hr_column_shown(columns, earlier).text,
                             hr_column_shown(columns, i).text, hr_timing_roles.names[named.role]);
            hr_columns_propose(columns, named.role, earlier);
            columns->all.items[earlier].is_chosen = true;
        }
    }
}

static void guess_drop(hr_input_columns *columns, int role)
{
    size_t column = hr_column_of(columns, role);
    if (column != HR_NO_COLUMN && !columns->all.items[column].is_chosen)
        columns->all.items[column].role = HR_ROLE_OPEN;
}

static bool is_chosen(const hr_input_columns *columns, int role)
{
    return has(columns, role) && columns->all.items[hr_column_of(columns, role)].is_chosen;
}

/* Nodes count with the tasks on each, or alone. A column of all cores or ranks outranks both. */
static void nodes_settle(hr_input_columns *columns)
{
    bool has_totals = has(columns, HR_TIMING_CORES) || has(columns, HR_TIMING_RANKS);
    if (is_chosen(columns, HR_TIMING_NODES) || is_chosen(columns, HR_TIMING_PER_NODE)) {
        guess_drop(columns, HR_TIMING_CORES);
        guess_drop(columns, HR_TIMING_RANKS);
    } else if (has_totals ||
               (has(columns, HR_TIMING_THREADS) && !has(columns, HR_TIMING_PER_NODE))) {
        guess_drop(columns, HR_TIMING_NODES);
        guess_drop(columns, HR_TIMING_PER_NODE);
    }
    if (has(columns, HR_TIMING_NODES) && !has(columns, HR_TIMING_PER_NODE))
        HR_SAY(columns->notes, "The table does not give the tasks on each node, so each node "
                               "counts as one.");
}

/* Whether the cores can be ranks x threads. A column that never changes may be the machine's. */
static bool cores_are_product(const hr_timings_grid *grid)
{
    size_t cores = hr_column_of(grid->columns, HR_TIMING_CORES),
           ranks = hr_column_of(grid->columns, HR_TIMING_RANKS),
           threads = hr_column_of(grid->columns, HR_TIMING_THREADS);
    bool has_both = ranks != HR_NO_COLUMN && threads != HR_NO_COLUMN;
    size_t factor = ranks == HR_NO_COLUMN ? threads : ranks;
    HR_EACH (row, grid->rows) {
        double rest = hr_cell_value(hr_grid_cell(grid, row, cores)) /
                      hr_cell_value(hr_grid_cell(grid, row, factor));
        double other = has_both ? hr_cell_value(hr_grid_cell(grid, row, threads)) : floor(rest);
        if (isfinite(rest) && other >= 0 && rest != other && !(has_both && other == 0))
            return false;
    }
    return has_both || hr_column_values_of(grid, cores).varies ||
           !hr_column_values_of(grid, factor).varies;
}

static void cores_settle(hr_timings_grid *grid)
{
    hr_input_columns *columns = grid->columns;
    bool chose_factor =
        is_chosen(columns, HR_TIMING_RANKS) || is_chosen(columns, HR_TIMING_THREADS);
    if (!has(columns, HR_TIMING_CORES) ||
        !(has(columns, HR_TIMING_RANKS) || has(columns, HR_TIMING_THREADS)) ||
        (chose_factor && is_chosen(columns, HR_TIMING_CORES)) || cores_are_product(grid))
        return;
    size_t cores = hr_column_of(columns, HR_TIMING_CORES);
    if (is_chosen(columns, HR_TIMING_CORES)) {
        guess_drop(columns, HR_TIMING_RANKS);
        guess_drop(columns, HR_TIMING_THREADS);
    } else if (chose_factor) {
        guess_drop(columns, HR_TIMING_CORES);
    } else {
        hr_columns_doubt(columns, "%s may not be ranks x threads, but what the machine has",
                         hr_column_shown(columns, cores).text);
        hr_columns_propose(columns, HR_ROLE_IGNORED, cores);
    }
}

/* Ranks and threads multiply, so a name that may count pieces of work or steps is not enough. */
static void factor_doubt(hr_timings_grid *grid, int role)
{
    enum { USUAL_MOST = 64 };
    hr_input_columns *columns = grid->columns;
    if (!has(columns, HR_TIMING_RANKS) || !has(columns, HR_TIMING_THREADS) ||
        has(columns, HR_TIMING_CORES) || is_chosen(columns, role))
        return;
    size_t column = hr_column_of(columns, role);
    hr_heading heading = hr_heading_read(columns->all.items[column].name);
    if (!hr_heading_words_have(&heading.outer, "tasks jobs cpu nt") ||
        hr_heading_words_have(&heading.outer, "mpi omp"))
        return;
    const char *name = hr_timing_roles.names[role];
    hr_columns_doubt(columns, "%s could be the %s (%s=%zu), or count something else (%s=none)",
                     hr_column_shown(columns, column).text, name, name, column + 1, name);
    if (hr_column_values_of(grid, column).most <= USUAL_MOST) {
        hr_columns_propose(columns, role, column);
    } else {
        hr_columns_propose_item(columns, hr_word_format("%s=none", name).text);
        guess_drop(columns, role);
    }
}

/* Takes columns such as "1 thread" and "2 threads" as the times, if nothing else gives the cores.
 */
static bool counted_times_take(hr_input_columns *columns)
{
    size_t counted = 0;
    bool has_times = has(columns, HR_TIMING_TIME);
    int wanted = has_times ? HR_TIMING_TIME : HR_ROLE_OPEN;
    HR_EACH (column, columns->all) {
        bool is_counted = hr_timings_count_named(column->name).count > 0;
        if (column->role == HR_TIMING_TIME && !is_counted)
            return false;
        counted += is_counted && column->role == wanted ? 1 : 0;
    }
    if (counted < 2 || has_any_up_to(columns, HR_TIMING_PER_NODE))
        return false;
    HR_EACH (column, columns->all)
        if (column->role == wanted && hr_timings_count_named(column->name).count > 0)
            column->role = HR_TIMING_TIME;
    HR_SAY(columns->notes, "The heading of each time gives its cores.");
    return true;
}

/* Beside p and a time, t is likely to be the threads of each of p ranks. */
static void letters_doubt(hr_timings_grid *grid)
{
    hr_input_columns *columns = grid->columns;
    size_t p = hr_column_named(columns, "p"), t = hr_column_named(columns, "t");
    if (p == HR_NO_COLUMN || t == HR_NO_COLUMN || columns->all.items[p].role != HR_TIMING_CORES ||
        columns->all.items[t].role != HR_ROLE_OPEN ||
        !hr_role_is_open(columns, HR_TIMING_THREADS) ||
        hr_column_values_of(grid, t).wholes < grid->rows.count)
        return;
    hr_columns_doubt(columns,
                     "\"t\" could be the threads of each rank, or something else (threads=none)");
    hr_columns_propose(columns, HR_TIMING_RANKS, p);
    hr_columns_propose(columns, HR_TIMING_THREADS, t);
}

/* How likely a column of whole numbers is to be what a study varies. */
typedef enum { CONSTANT, VARYING, SIZE_LIKE, CORES_LIKE } likeness;

static likeness likeness_of(const char *name, hr_column_values values)
{
    hr_heading heading = hr_heading_read(name);
    if (!values.varies)
        return CONSTANT;
    if (values.most <= 1e6 &&
        hr_heading_words_have(&heading.outer, "thread* rank* proc* core* cpu* node* worker* gpu*"))
        return CORES_LIKE;
    return hr_heading_words_have(&heading.outer, "size width length rows") ? SIZE_LIKE : VARYING;
}

/* False if no column could be the cores. */
static bool cores_doubt(hr_timings_grid *grid)
{
    hr_input_columns *columns = grid->columns;
    char *list = NULL;
    size_t first = HR_NO_COLUMN;
    likeness best = CONSTANT;
    for (size_t i = 0; i < (grid->first_metric ? grid->first_metric : columns->all.count); i++) {
        hr_column_values values = hr_column_values_of(grid, i);
        if (columns->all.items[i].role != HR_ROLE_OPEN || !values.numbers ||
            values.wholes < values.filled || hr_timings_names_result(columns->all.items[i].name))
            continue;
        hr_column_list_add(&list, columns, i);
        likeness own = likeness_of(columns->all.items[i].name, values);
        if (first == HR_NO_COLUMN || own > best) {
            first = i;
            best = own;
        }
    }
    if (!list)
        return false;
    hr_columns_doubt(columns, "the cores, or the size (size=), could be in %s", list);
    bool is_size =
        best == SIZE_LIKE || (best != CORES_LIKE && hr_column_values_of(grid, first).most > 1e5);
    hr_columns_propose(columns, is_size ? HR_TIMING_SIZE : HR_TIMING_CORES, first);
    free(list);
    return true;
}

static bool options_apply(hr_timings_grid *grid, hr_timings_options options, hr_error *why)
{
    hr_input_columns *columns = grid->columns;
    if (!hr_columns_choose(columns, options.columns, why))
        return false;
    if (columns->unit && !(hr_time_unit_read(columns->unit) > 0))
        return hr_fail(why, "--columns takes unit=ns, us, ms, s, min, h, d, h:mm or m:ss");
    if (options.size_column) {
        size_t size = hr_column_named(columns, options.size_column);
        if (size == HR_NO_COLUMN)
            return hr_fail(why, "no column has the name that --size gives");
        if (has(columns, HR_TIMING_SIZE))
            return hr_fail(why, "--size and --columns both give the size; keep one");
        columns->all.items[size].role = HR_TIMING_SIZE;
        columns->all.items[size].is_chosen = true;
    }
    /* Two columns with no header are the cores and the time. */
    hr_input_column *all = columns->all.items;
    if (columns->all.count == 2 && !*all[0].name && !*all[1].name) {
        if (all[0].role == HR_ROLE_OPEN && !has_any_up_to(columns, HR_TIMING_SIZE))
            all[0].role = HR_TIMING_CORES;
        if (all[1].role == HR_ROLE_OPEN && !has(columns, HR_TIMING_TIME))
            all[1].role = HR_TIMING_TIME;
    }
    return true;
}

static bool roles_find(hr_timings_grid *grid, hr_timings_options options, hr_time_columns *times,
                       hr_error *why)
{
    hr_input_columns *columns = grid->columns;
    if (!options_apply(grid, options, why))
        return false;
    names_apply(grid, false, options.weak);
    names_apply(grid, true, options.weak);
    nodes_settle(columns);
    cores_settle(grid);
    factor_doubt(grid, HR_TIMING_RANKS);
    factor_doubt(grid, HR_TIMING_THREADS);
    if (counted_times_take(columns))
        times->differ = HR_TIMES_BY_CORES;
    bool has_cores = times->differ == HR_TIMES_BY_CORES || has_any_up_to(columns, HR_TIMING_SIZE);
    if (!(has_cores || cores_doubt(grid)) || !hr_time_columns_find(grid, times))
        return hr_fail(why, "no line names both the cores and the time; head those columns "
                            "\"cores\" (or \"ranks\" and \"threads\") and \"seconds\"");
    letters_doubt(grid);
    hr_case_columns_find(grid, times);
    return hr_columns_are_settled(columns, why);
}

bool hr_timings_columns_find(hr_timings_grid *grid, hr_timings_options options,
                             hr_time_columns *times)
{
    *times = (hr_time_columns){0};
    grid->text.line = grid->header_line;
    hr_error why;
    return roles_find(grid, options, times, &why) || hr_text_fail(&grid->text, "%s", why.message);
}
