/* The drawings on the page of `headroom bench`. Each writes nothing if it has nothing to show. */
#ifndef HR_BENCH_VIEW_CHARTS_H
#define HR_BENCH_VIEW_CHARTS_H

#include "bench/result.h"
#include "output/output.h"

/* The results against size and against threads, where those were swept. */
void hr_bench_sweeps_draw(hr_output *out, const hr_bench_report *report);

/* A bar for each result's share of its roof. */
void hr_bench_shares_draw(hr_output *out, const hr_bench_report *report);

void hr_bench_picture_draw(hr_output *out, const hr_bench_report *report);

#endif
