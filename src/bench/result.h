/* What benchmarks found: plain values. An unknown number is NAN. Text that is `const` is not
 * owned, and must be a literal. */
#ifndef HR_BENCH_RESULT_H
#define HR_BENCH_RESULT_H

#include "base/array.h"

#include <stdbool.h>

/* A further figure of a result. */
typedef struct {
    const char *key;   /* in JSON, with its SI unit: "setup_s" */
    const char *label; /* for people: "set-up"; NULL keeps it to JSON */
    const char *unit;  /* "s", "B", "B/s", "FLOP/s", "/s", "%" for a fraction, or "" */
    double value;
    char *text; /* stands in place of the value */
} hr_bench_figure;

typedef enum { HR_RATE_FLOPS, HR_RATE_BYTES, HR_RATE_INTERACTIONS, HR_RATE_NONE } hr_bench_rate;

/* One row: one variant of a benchmark, at one size and thread count. */
typedef struct {
    const char *benchmark;
    char *variant; /* "triad", "f32 BLAS"; may be empty */
    size_t size;
    int ranks, threads; /* threads of each rank */
    bool aside;         /* for comparison: never the benchmark's score */
    bool
        had_cores; /* its score is from a timing that had them, whatever the rest of the run lost */
    bool disturbed; /* other work took the cores, so its rates and times are not shown */
    char *failure;  /* which check failed and by how much, or NULL */

    double time_s; /* the whole timed part */
    /* What applies, of all ranks together. */
    double flops_per_s, bytes_per_s, interactions_per_s;
    hr_bench_rate score; /* which of these is the score; FLOPs at first */
    double roof;         /* in the score's unit */
    const char *roof_name;

    /* This rank's own time for a share of work that is equal on all ranks, without waiting for
     * others. Where it is known, nodes are compared by it. */
    double own_s;
    HR_ARRAY(hr_bench_figure) figures;
} hr_bench_result;

/* Points to draw on the page, such as bodies seen from above. */
typedef struct {
    float x, y;
} hr_bench_dot;

typedef struct {
    char *host;
    int node;   /* the first rank on its node */
    char *cpus; /* that its threads are pinned to; NULL if they are not */
} hr_bench_place;

/* A node that was slower than the median of its peers. */
typedef struct {
    char *host;
    const char *benchmark;
    double speed; /* as a fraction of that median */
} hr_bench_laggard;

typedef struct {
    const char *name; /* of the benchmark, or "suite" */
    char *processor;
    const char *isa;
    HR_ARRAY(hr_bench_place) places; /* by rank */
    int nodes;
    HR_ARRAY(hr_bench_result *) results;
    HR_ARRAY(char *) lines; /* printed as they are, before the table: for others' scripts */
    bool lines_suffice;     /* the text needs no table after them */
    HR_ARRAY(char *) notes; /* sentences */
    HR_ARRAY(hr_bench_laggard) laggards;
    const char *picture_title;
    HR_ARRAY(hr_bench_dot) picture;
} hr_bench_report;

#define HR_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

void hr_bench_figure_add(hr_bench_result *result, const char *key, const char *label,
                         const char *unit, double value);
void hr_bench_text_add(hr_bench_result *result, const char *key, const char *label,
                       const char *format, ...) HR_PRINTF(4);

/* Unless `passed`, the result gets no score and the command exits with 1. Write the condition so
 * that NAN fails it. Returns `passed`. */
bool hr_bench_check(hr_bench_result *result, bool passed, const char *format, ...) HR_PRINTF(3);

void hr_bench_line_add(hr_bench_report *report, const char *format, ...) HR_PRINTF(2);

/* A note that is there already is not repeated. */
void hr_bench_note_add(hr_bench_report *report, const char *format, ...) HR_PRINTF(2);

/* NAN if a check failed, or the result is disturbed. */
double hr_bench_score(const hr_bench_result *result);

/* A further figure's value; NAN for a rate that may not be shown, or for a disturbed time or share.
 */
double hr_bench_figure_value(const hr_bench_result *result, const hr_bench_figure *figure);

/* Lines are read by others' scripts, which know no dash. So if any result is disturbed there are
 * none, and the table stands in their place. */
void hr_bench_lines_review(hr_bench_report *report);

bool hr_bench_report_is_valid(const hr_bench_report *report);

/* The best result of a benchmark that is no aside; the last of equals. NULL if there is none. */
const hr_bench_result *hr_bench_headline(const hr_bench_report *report, const char *benchmark);

/* Given each rank's own time for a result, adds the nodes that are a tenth or more slower than the
 * median of their peers: the other nodes that have as many ranks. A node counts once a benchmark.
 */
void hr_bench_laggards_find(hr_bench_report *report, const char *benchmark, const double *own_s);

void hr_bench_report_free(hr_bench_report *report);

#endif
