#include "profile/view/rows.h"

#include "profile/loops/reason.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *const hr_role_names[HR_ROLES] = {"program", "openmp", "mpi"};
const char *const hr_bound_names[HR_BOUNDS] = {NULL, "compute", "l1",     "l2",
                                               "l3", "memory",  "latency"};
const char *const hr_pattern_names[HR_PATTERNS] = {NULL, "unit", "strided", "indirect"};
static const char *const precision_names[HR_FP_PRECISIONS] = {"f64", "f32", "f16", "x87"};
static const char *const width_names[HR_WIDTHS] = {"scalar", "128", "256", "512"};
static const char *const op_names[HR_OPS] = {"add",        "mul",    "fma",  "div",    "sqrt",
                                             "other_flop", "vector", "move", "gather", "integer",
                                             "branch",     "call",   "other"};

#define ONLY(applies, key, member)                                                                 \
    {                                                                                              \
        key, offsetof(hr_row, member), HR_FOR_##applies, NULL, 1                                   \
    }
#define FIELD(member) ONLY(BOTH, #member, member)
#define FIGURE(member) ONLY(BOTH, #member, figures.member)
#define GROUP(key, member, names, count)                                                           \
    {                                                                                              \
        key, offsetof(hr_row, member), HR_FOR_BOTH, names, count                                   \
    }

const hr_row_column hr_columns[] = {
    FIELD(line),
    ONLY(LOOPS, "depth", depth),
    ONLY(LOOPS, "parent", parent),
    FIGURE(time_s),
    FIGURE(flops),
    FIGURE(flops_per_s),
    FIGURE(flops_per_byte),
    FIGURE(ceiling_flops_per_s),
    FIGURE(ceiling_fraction),
    FIGURE(could_save_s),
    FIGURE(peak_flops_per_s),
    FIGURE(mix_flops_per_s),
    FIGURE(l1_flops_per_s),
    FIGURE(bytes_per_s),
    FIGURE(threads),
    FIGURE(time_error_s),
    FIGURE(counted_fraction),
    FIELD(samples),
    FIELD(syscall_time_s),
    FIELD(fault_time_s),
    FIELD(own_time_s),
    FIELD(own_flops),
    ONLY(FUNCTIONS, "calls", entries),
    ONLY(LOOPS, "entries", entries),
    ONLY(LOOPS, "iterations", iterations),
    ONLY(LOOPS, "trips", trips),
    FIELD(calls_made),
    FIELD(instructions),
    FIELD(loaded_bytes),
    FIELD(stored_bytes),
    GROUP("bytes", figures.traffic.bytes, hr_level_names, HR_LEVELS),
    GROUP("allocated_bytes", figures.traffic.allocated_bytes, hr_level_names, HR_LEVELS),
    GROUP("written_bytes", figures.traffic.written_bytes, hr_level_names, HR_LEVELS),
    GROUP("roof_fraction", figures.level_fraction, hr_level_names, HR_LEVELS),
    FIGURE(compute_fraction),
    FIELD(memory_assumed_bytes),
    FIELD(working_set_bytes),
    FIELD(working_set_exceeds_bytes),
    ONLY(BOTH, "stride_bytes", figures.traffic.stride_bytes),
    ONLY(BOTH, "split_fraction", figures.traffic.split_fraction),
    GROUP("flops_by_precision", flops.precision, precision_names, HR_FP_PRECISIONS),
    GROUP("flops_by_width", flops.width, width_names, HR_WIDTHS),
    GROUP("flops_by_kind", flops.kind, op_names, HR_FLOP_KINDS),
    GROUP("mix", mix, op_names, HR_OPS),
};
const size_t hr_column_count = HR_LENGTH(hr_columns);

const double *hr_row_values(const hr_row *row, const hr_row_column *column)
{
    if (column->applies == (row->scope->depth ? HR_FOR_FUNCTIONS : HR_FOR_LOOPS))
        return NULL;
    return (const double *)((const char *)row + column->offset);
}

static void values_copy(double *to, const double *from, size_t count, bool known)
{
    for (size_t i = 0; i < count; i++)
        to[i] = known ? from[i] : NAN;
}

static void counts_fill(hr_row *row, const hr_tally *all)
{
    bool counted = all->instructions > 0;
    hr_flop_split flops = hr_tally_split(all);
    values_copy(row->flops.precision, flops.precision, HR_FP_PRECISIONS, counted);
    values_copy(row->flops.width, flops.width, HR_WIDTHS, counted);
    values_copy(row->flops.kind, flops.kind, HR_FLOP_KINDS, counted);
    values_copy(row->mix, all->instructions_of, HR_OPS, counted);
    row->instructions = counted ? all->instructions : NAN;
    row->loaded_bytes = counted ? all->loaded_bytes : NAN;
    row->stored_bytes = counted ? all->stored_bytes : NAN;
    row->calls_made = counted ? all->calls_made : NAN;
    row->own_flops = counted ? row->scope->own.flops : NAN;
}

static void row_fill(hr_row *row, const hr_profile *profile, const hr_function *function,
                     const hr_scope *scope)
{
    row->scope = scope;
    row->figures = hr_figures_of(profile, function, &scope->all);
    row->bound = hr_bound_names[row->figures.bound];
    const hr_traffic *traffic = &row->figures.traffic;
    row->pattern = hr_pattern_names[traffic->pattern];
    row->working_set_bytes = traffic->working_set_exceeds ? NAN : traffic->working_set_bytes;
    row->working_set_exceeds_bytes =
        traffic->working_set_exceeds ? traffic->working_set_bytes : NAN;
    row->memory_assumed_bytes =
        isnan(traffic->bytes[HR_LEVEL_MEMORY]) ? NAN : scope->all.traffic.assumed_bytes;
    row->depth = scope->depth;
    row->line = scope->source.file ? (double)scope->source.line : NAN;
    row->entries = scope->entries;
    row->iterations = scope->iterations;
    row->trips = scope->iterations / scope->entries;
    row->own_time_s = hr_figures_time_s(function, &scope->own);
    row->samples = hr_user_part(scope->all.hits);
    row->syscall_time_s = scope->all.sampled_s[HR_TIME_SYSCALL];
    row->fault_time_s = scope->all.sampled_s[HR_TIME_FAULT];
    counts_fill(row, &scope->all);
}

static void reasons_fill(hr_row *rows, const hr_profile *profile, const hr_function *function,
                         hr_scopes scopes)
{
    hr_body *bodies = hr_bodies_find(profile, function, scopes);
    for (size_t i = scopes.count; i-- > 0;) {
        const hr_scope *scope = &scopes.items[i];
        rows[i].reason = hr_reason_names
            [hr_slowness_of(profile->machine, &rows[i].figures, &scope->all, &bodies[i]).reason];
        if (i > 0)
            hr_body_add(&bodies[scope->parent], &bodies[i]);
    }
    free(bodies);
}

/* A loop holds all the time and FLOPs of those inside it, so it sorts before them. */
static int by_falling_time(const void *left, const void *right)
{
    const hr_row *a = left, *b = right;
    if (a->figures.time_s != b->figures.time_s)
        return a->figures.time_s < b->figures.time_s ? 1 : -1;
    if (a->scope->all.flops != b->scope->all.flops)
        return a->scope->all.flops < b->scope->all.flops ? 1 : -1;
    return a->scope > b->scope ? 1 : -1;
}

hr_row *hr_rows_create(const hr_profile *profile, const hr_function *function, hr_scopes scopes)
{
    hr_row *rows = hr_allocate(scopes.count, sizeof *rows);
    for (size_t i = 0; i < scopes.count; i++)
        row_fill(&rows[i], profile, function, &scopes.items[i]);
    reasons_fill(rows, profile, function, scopes);
    qsort(rows + 1, scopes.count - 1, sizeof *rows, by_falling_time);
    double *loop_index = hr_allocate(scopes.count, sizeof *loop_index);
    for (size_t i = 0; i < scopes.count; i++)
        loop_index[rows[i].scope - scopes.items] = i ? (double)(i - 1) : NAN;
    for (size_t i = 0; i < scopes.count; i++)
        rows[i].parent = loop_index[rows[i].scope->parent];
    free(loop_index);
    return rows;
}

hr_word hr_row_address(const hr_row *row)
{
    hr_word word = {""};
    snprintf(word.text, sizeof word.text, "0x%" PRIx64, row->scope->address);
    return word;
}
