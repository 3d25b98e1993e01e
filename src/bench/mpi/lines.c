/* People's scripts know these lines by the words and columns of OSU's benchmarks. */
#include "bench/mpi/lines.h"

#include <math.h>

static void bandwidth_add(const hr_mpi_test *test, const hr_exchange_point *point,
                          hr_bench_result *result)
{
    double bytes =
        (double)point->bytes * HR_WINDOW_MESSAGES * (test->pattern == HR_WINDOWS ? 2 : 1);
    result->score = HR_RATE_BYTES;
    result->bytes_per_s = bytes / point->mean_s;
    hr_bench_figure_add(result, "min_bytes_per_s", "min", "B/s", bytes / point->most_s);
    hr_bench_figure_add(result, "max_bytes_per_s", "max", "B/s", bytes / point->least_s);
}

static double overlap_of(const hr_exchange_point *point)
{
    return fmin(1, fmax(0, 1 - (point->overall_s - point->compute_s) / point->mean_s));
}

static bool has_overlap(const hr_mpi_test *test)
{
    return !test->blocking && test->pattern >= HR_BROADCAST;
}

static void latency_add(const hr_mpi_test *test, const hr_exchange_point *point,
                        hr_bench_result *result)
{
    double ways = test->pattern == HR_PING_PONG ? 2 : 1;
    result->score = HR_RATE_NONE;
    hr_bench_figure_add(result, "latency_s", "latency", "s",
                        point->wrong ? NAN : point->mean_s / ways);
    hr_bench_figure_add(result, "min_latency_s", "min", "s",
                        point->wrong ? NAN : point->least_s / ways);
    hr_bench_figure_add(result, "max_latency_s", "max", "s",
                        point->wrong ? NAN : point->most_s / ways);
    if (has_overlap(test) && !point->wrong) {
        hr_bench_figure_add(result, "overall_s", "overall", "s", point->overall_s);
        hr_bench_figure_add(result, "compute_s", "compute", "s", point->compute_s);
        hr_bench_figure_add(result, "overlap_fraction", "overlap", "%", overlap_of(point));
    }
}

void hr_mpi_heading_add(const hr_mpi_test *test, hr_bench_report *report)
{
    static const char *const titles[][5] = {
        {"Latency (us)", "Min Latency(us)", "Max Latency(us)", "Iterations"},
        {"Bandwidth (MB/s)", "Min (MB/s)", "Max (MB/s)", "Iterations"},
        {"Avg Latency(us)", "Min Latency(us)", "Max Latency(us)", "Iterations"}};
    const char *const *title = titles[test->pattern == HR_PING_PONG ? 0 : 2];
    if (hr_mpi_is_bandwidth(test))
        title = titles[1];
    hr_bench_line_add(report, "%s", "");
    hr_bench_line_add(report, "# MPI %s Test", test->title);
    if (has_overlap(test))
        hr_bench_line_add(report, "%-10s%15s%15s%15s%15s%15s%15s", "# Size", "Overall(us)",
                          "Compute(us)", "Pure Comm.(us)", "Overlap(%)", "Min Comm.(us)",
                          "Max Comm.(us)");
    else
        hr_bench_line_add(report, "%-10s%20s%20s%20s%12s", "# Size", title[0], title[1], title[2],
                          title[3]);
}

static void line_add(const hr_mpi_test *test, const hr_exchange_point *point,
                     const hr_bench_result *result, hr_bench_report *report)
{
    const hr_bench_figure *figures = result->figures.items;
    if (point->wrong)
        hr_bench_line_add(report, "%-10zu%20s", point->bytes, "FAILED");
    else if (has_overlap(test))
        hr_bench_line_add(report, "%-10zu%15.2f%15.2f%15.2f%15.2f%15.2f%15.2f", point->bytes,
                          1e6 * point->overall_s, 1e6 * point->compute_s, 1e6 * point->mean_s,
                          100 * overlap_of(point), 1e6 * point->least_s, 1e6 * point->most_s);
    else if (hr_mpi_is_bandwidth(test))
        hr_bench_line_add(report, "%-10zu%20.2f%20.2f%20.2f%12d", point->bytes,
                          result->bytes_per_s / 1e6, figures[0].value / 1e6, figures[1].value / 1e6,
                          point->iterations);
    else
        hr_bench_line_add(report, "%-10zu%20.2f%20.2f%20.2f%12d", point->bytes,
                          1e6 * figures[0].value, 1e6 * figures[1].value, 1e6 * figures[2].value,
                          point->iterations);
}

void hr_mpi_point_add(const hr_mpi_test *test, const hr_exchange_point *point,
                      hr_bench_result *result, hr_bench_report *report)
{
    (hr_mpi_is_bandwidth(test) ? bandwidth_add : latency_add)(test, point, result);
    hr_bench_figure_add(result, "iterations", NULL, "", point->iterations);
    line_add(test, point, result, report);
}
