/* What the text and the page of `headroom bench` both say. */
#ifndef HR_BENCH_VIEW_WORDS_H
#define HR_BENCH_VIEW_WORDS_H

#include "bench/result.h"
#include "output/sheet.h"

/* What stands for a result: its score or, where it has no rate, its first figure or its time. The
 * word has both, or is "FAILED". */
double hr_bench_value(const hr_bench_result *result);
const char *hr_bench_unit(const hr_bench_result *result);
hr_word hr_bench_score_word(const hr_bench_result *result);

/* Whether people see it after the result. */
bool hr_bench_is_further(const hr_bench_result *result, const hr_bench_figure *figure);

bool hr_bench_is_suite(const hr_bench_report *report);

/* Whether a table shows it: a suite leaves out what is there for comparison. */
bool hr_bench_is_shown(const hr_bench_report *report, const hr_bench_result *result);

/* These return a printable string for free(). */
char *hr_bench_name(const hr_bench_report *report, const hr_bench_result *result);
char *hr_bench_figure_text(const hr_bench_result *result, const hr_bench_figure *figure);
char *hr_bench_setting(const hr_bench_report *report); /* the processor, ranks and nodes */
char *hr_bench_laggard_text(const hr_bench_laggard *laggard);

/* Starts a result's row, with all but its further figures. */
void hr_bench_row_write(hr_sheet *sheet, const hr_bench_report *report,
                        const hr_bench_result *result);

#endif
