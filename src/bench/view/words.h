/* What the text and the page of `headroom bench` both say. */
#ifndef HR_BENCH_VIEW_WORDS_H
#define HR_BENCH_VIEW_WORDS_H

#include "base/words.h"
#include "bench/result.h"

extern const char *const hr_bench_rate_units[HR_RATE_NONE];

/* The score with its unit, or the first figure where there is no rate, or "FAILED". */
hr_word hr_bench_score_word(const hr_bench_result *result);

/* The first figure with a label, if the result has no rate; else NULL. */
const hr_bench_figure *hr_bench_main_figure(const hr_bench_result *result);

bool hr_bench_is_suite(const hr_bench_report *report);

/* Whether a table shows it: a suite leaves out what is there for comparison. */
bool hr_bench_is_shown(const hr_bench_report *report, const hr_bench_result *result);

/* These return a printable string for free(). */
char *hr_bench_name(const hr_bench_report *report, const hr_bench_result *result);
char *hr_bench_figure_text(const hr_bench_result *result, const hr_bench_figure *figure);
char *hr_bench_setting(const hr_bench_report *report); /* the processor, ranks and nodes */
char *hr_bench_laggard_text(const hr_bench_laggard *laggard);

#endif
