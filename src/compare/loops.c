/* Lines move when code is edited, but loops keep their order and mostly their counts. So the loops
 * of a parent are aligned in order, as the lines of two texts are. */
#include "base/sort.h"
#include "compare/match.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGN_LIMIT = 1 << 16 }; /* pairs of loops; past it only the same places match */

typedef struct {
    const hr_side_entry *entry;
    const char *inlined; /* "" if it is written in the function itself */
    bool has_line;
    int64_t place; /* lines, or else bytes, from the function's start; an inlined loop's own line */
} loop;

typedef HR_ARRAY(loop) loops;

static int by_place(const void *left, const void *right)
{
    const loop *a = left, *b = right;
    int order = a->has_line != b->has_line ? HR_ORDER(b->has_line, a->has_line)
                                           : strcmp(a->inlined, b->inlined);
    return order ? order : HR_ORDER(a->place, b->place);
}

static loops loops_list(const hr_side *side, const hr_side_entry *function,
                        const hr_side_entry *parent)
{
    loops found = {0};
    for (uint32_t i = parent ? parent->first_loop : 0; i; i = side->entries.items[i].next) {
        const hr_side_entry *entry = &side->entries.items[i];
        int64_t place = entry->file ? (int64_t)entry->line - (entry->name ? 0 : function->line)
                                    : (int64_t)(entry->address - function->address);
        HR_PUSH(found, (loop){entry, entry->name ? hr_side_text(side, entry->name) : "",
                              entry->file != 0, place});
    }
    HR_QSORT(found, by_place);
    return found;
}

/* Negative for loops that cannot be the same. Equal work outweighs an equal place. */
static double likeness(const loop *a, const loop *b)
{
    static const double weights[HR_METRICS] = {[HR_METRIC_FLOPS] = 2,
                                               [HR_METRIC_BYTES] = 1,
                                               [HR_METRIC_INSTRUCTIONS] = 1,
                                               [HR_METRIC_ENTRIES] = 0.5,
                                               [HR_METRIC_ITERATIONS] = 0.5};
    if (a->has_line && b->has_line && strcmp(a->inlined, b->inlined) != 0)
        return -1;
    double score = by_place(a, b) == 0 ? 1.1 : 0.1;
    for (hr_metric metric = HR_METRIC_FLOPS; metric < HR_METRICS; metric++) {
        double x = a->entry->series[metric].mean, y = b->entry->series[metric].mean;
        if (x > 0 && y > 0)
            score += weights[metric] * (x == y ? 2 : fmin(x, y) / fmax(x, y));
    }
    return score;
}

/* Cell (i, j) is the best score for the loops from i on of `a` and from j on of `b`. */
static double *scores_create(loops a, loops b)
{
    size_t width = b.count + 1;
    double *best = hr_allocate((a.count + 1) * width, sizeof *best);
    for (size_t i = a.count; i-- > 0;)
        for (size_t j = b.count; j-- > 0;) {
            double *cell = &best[i * width + j];
            *cell = fmax(fmax(cell[1], cell[width]),
                         cell[width + 1] + likeness(&a.items[i], &b.items[j]));
        }
    return best;
}

/* -1 if the best score passes over the loop of `a`, 1 over that of `b`, and 0 if it pairs them. */
static int best_move(const double *cell, size_t width)
{
    if (*cell == cell[width])
        return -1;
    return *cell == cell[1] ? 1 : 0;
}

static bool is_same_build(const hr_side *sides, hr_entry_pair function)
{
    const hr_side_entry *a = function.of[HR_A], *b = function.of[HR_B];
    return a && b && a->build_id && b->build_id &&
           !strcmp(hr_side_text(&sides[HR_A], a->build_id),
                   hr_side_text(&sides[HR_B], b->build_id));
}

hr_entry_pairs hr_loops_match(const hr_side sides[HR_SIDES], hr_entry_pair function,
                              hr_entry_pair parent)
{
    loops a = loops_list(&sides[HR_A], function.of[HR_A], parent.of[HR_A]);
    loops b = loops_list(&sides[HR_B], function.of[HR_B], parent.of[HR_B]);
    /* In one build a place is proof, if both recordings have the lines or neither has. */
    bool by_places = !a.count || !b.count || a.count * b.count > ALIGN_LIMIT ||
                     (is_same_build(sides, function) && a.items->has_line == b.items->has_line);
    double *best = by_places ? NULL : scores_create(a, b);
    hr_entry_pairs pairs = {0};
    for (size_t i = 0, j = 0, width = b.count + 1; i < a.count || j < b.count;) {
        int order = i == a.count ? 1 : -1; /* negative takes from `a` alone, and 0 from both */
        if (i < a.count && j < b.count)
            order =
                best ? best_move(&best[i * width + j], width) : by_place(&a.items[i], &b.items[j]);
        hr_entry_pair pair = {
            {order <= 0 ? a.items[i++].entry : NULL, order >= 0 ? b.items[j++].entry : NULL}};
        HR_PUSH(pairs, pair);
    }
    free(best);
    free(a.items);
    free(b.items);
    return pairs;
}
