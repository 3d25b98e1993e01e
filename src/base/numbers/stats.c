#include "base/numbers/stats.h"

#include "base/sort.h"

#include <math.h>

void hr_series_add(hr_series *series, double value, int runs)
{
    double step = value - series->mean;
    series->mean += step / runs;
    series->squares += step * (value - series->mean);
}

/* The regularised incomplete beta function from its continued fraction, summed from the far end.
 * It converges fast for x under (a + 1) / (a + b + 2). */
static double beta_fraction(double x, double a, double b)
{
    double tail = 1;
    for (int m = 20 + (int)sqrt(a + b); m >= 0; m--) {
        tail = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / tail;
        if (m)
            tail = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / tail;
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / (a * tail);
}

double hr_student_tails(double t, double freedom)
{
    if (freedom > 1e4)
        return erfc(fabs(t) / M_SQRT2);
    double x = freedom / (freedom + t * t), a = freedom / 2;
    return x < (a + 1) / (a + 2.5) ? beta_fraction(x, a, 0.5) : 1 - beta_fraction(1 - x, 0.5, a);
}

double hr_student_critical(double freedom)
{
    double low = 1.9, high = 13; /* for infinite freedom, and for 1 */
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        if (hr_student_tails(middle, freedom) > HR_FALSE_ALARM_RATE)
            low = middle;
        else
            high = middle;
    }
    return high;
}

hr_change hr_change_untested(double a, double b)
{
    return (hr_change){.a = a, .b = b, .error = NAN, .p_value = NAN, .verdict = HR_UNTESTED};
}

static double mean_variance(hr_estimate own, hr_estimate other)
{
    hr_estimate repeated = own.runs > 1 ? own : other;
    double spread = repeated.runs > 1 ? repeated.series.squares / (repeated.runs - 1) : NAN;
    return fmax(spread, own.sampling_variance) / own.runs;
}

/* Of a side's variance, with two runs or more. */
static double freedom_of(hr_estimate own)
{
    enum { SAMPLING_FREEDOM = 6 };
    double freedom = own.runs - 1;
    return own.sampling_variance > own.series.squares / freedom ? freedom + SAMPLING_FREEDOM
                                                                : freedom;
}

hr_change hr_change_test(hr_estimate a, hr_estimate b)
{
    hr_change change = hr_change_untested(a.series.mean, b.series.mean);
    double of_a = mean_variance(a, b), of_b = mean_variance(b, a), variance = of_a + of_b;
    double difference = change.b - change.a;
    if (isnan(variance + difference))
        return change;
    double freedom = a.runs + b.runs > 2 ? (double)(a.runs + b.runs - 2) : INFINITY;
    if (a.runs > 1 && b.runs > 1 && variance > 0)
        freedom = variance * variance / (of_a * of_a / freedom_of(a) + of_b * of_b / freedom_of(b));
    change.error = hr_student_critical(freedom) * sqrt(variance);
    change.p_value = difference == 0 ? 1 : hr_student_tails(difference / sqrt(variance), freedom);
    hr_verdict direction = difference > 0 ? HR_ROSE : HR_FELL;
    change.verdict = change.p_value > HR_FALSE_ALARM_RATE ? HR_WITHIN_NOISE : direction;
    return change;
}

double hr_change_fraction(hr_change change)
{
    return change.a == change.b ? 0 : (change.b - change.a) / change.a;
}

void hr_changes_screen(hr_change **changes, size_t count)
{
    HR_SORT_ITEMS(change, changes, count, hr_sort_rising((*change)->p_value));
    for (size_t rank = count;
         rank && changes[rank - 1]->p_value > HR_FALSE_ALARM_RATE * (double)rank / (double)count;
         rank--)
        changes[rank - 1]->verdict = HR_WITHIN_NOISE;
}
