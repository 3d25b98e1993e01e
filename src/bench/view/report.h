/* The results of `headroom bench`, as text, JSON and a page. */
#ifndef HR_BENCH_VIEW_REPORT_H
#define HR_BENCH_VIEW_REPORT_H

#include "bench/result.h"

#include <stdio.h>

void hr_bench_print(FILE *out, const hr_bench_report *report);
void hr_bench_write_json(FILE *file, const hr_bench_report *report);
void hr_bench_write_html(FILE *file, const hr_bench_report *report);

#endif
