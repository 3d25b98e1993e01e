/* People's scripts find these lines by their words and columns. */
#include "bench/hpl/hpl.h"

#include <string.h>

static void rule_add(hr_bench_report *report, char character)
{
    char rule[81] = {0};
    memset(rule, character, sizeof rule - 1);
    hr_bench_line_add(report, "%s", rule);
}

/* The variant reads: look-ahead 1, ring broadcast, right-looking recursion by halves, down to
 * right-looking leaves of so many columns. A failed test has no rate, so it has no such line. */
void hr_hpl_lines_add(hr_bench_report *report, hr_hpl_test test, hr_width width,
                      const hr_bench_result *result, double scaled_residual)
{
    rule_add(report, '=');
    hr_bench_line_add(report, "%-8s%12s %5s %5s %5s %18s %22s", "T/V", "N", "NB", "P", "Q", "Time",
                      "Gflops");
    rule_add(report, '-');
    if (!result->failure)
        hr_bench_line_add(report, "W%c10R2R%d%12zu %5zu %5d %5d %18.2f %22.4e",
                          test.column_major ? 'C' : 'R', 1 << width, test.order, test.block,
                          test.grid_rows, test.grid_columns, result->time_s,
                          result->flops_per_s / 1e9);
    rule_add(report, '-');
    hr_bench_line_add(report, "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= %16.8e ...... %s",
                      scaled_residual, result->failure ? "FAILED" : "PASSED");
}

void hr_hpl_summary_add(hr_bench_report *report, size_t tests, size_t failed)
{
    rule_add(report, '=');
    hr_bench_line_add(report, "Finished %6zu tests with the following results:", tests);
    hr_bench_line_add(report, "%15zu tests completed and passed residual checks,", tests - failed);
    hr_bench_line_add(report, "%15zu tests completed and failed residual checks,", failed);
    hr_bench_line_add(report, "%15d tests skipped because of illegal input values.", 0);
    rule_add(report, '-');
    hr_bench_line_add(report, "End of Tests.");
    rule_add(report, '=');
}
