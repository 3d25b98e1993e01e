/* The steps of one point of a sweep. All ranks call them together, and get the same answer. */
#ifndef HR_BENCH_POINT_H
#define HR_BENCH_POINT_H

#include "bench/job.h"

/* Settles the size, or refuses it. */
bool hr_bench_point_plan(hr_bench *bench, hr_error *error);

/* Runs it under this host's roofs, and joins the ranks' results. */
bool hr_bench_point_run(const hr_bench_job *job, hr_bench bench, const hr_machine *machine,
                        hr_bench_report *report, hr_error *error);

#endif
