/* The use of a fitted curve: its values, their ranges and its formula. */
#include "base/sort.h"
#include "base/string_list.h"
#include "scale/fit.h"

#include <math.h>
#include <stdlib.h>

double hr_curve_term_at(hr_curve_term term, double x)
{
    return pow(x, term.power) * (term.logs ? pow(log2(x), term.logs) : 1);
}

double hr_curve_at(const hr_curve *curve, double x)
{
    double sum = 0;
    for (int k = 0; k < curve->count; k++)
        sum += curve->coefficients[k] * hr_curve_term_at(curve->terms[k], x);
    return sum;
}

/* From the rivals' values at x, less a fortieth of their weight at each end. */
static hr_fit_range rivals_at(const hr_fit *fit, double x, double value)
{
    hr_data values = {0};
    double total = 0, before = 0;
    HR_EACH (rival, fit->rivals) {
        HR_PUSH(values, (hr_datum){fmax(0, hr_curve_at(&rival->curve, x)), rival->weight});
        total += rival->weight;
    }
    HR_SORT_BY(each, values, hr_sort_rising(each->x));
    hr_fit_range range = {value, value, value};
    HR_EACH (each, values) {
        if (before + each->y > 0.025 * total && before < 0.975 * total)
            range = (hr_fit_range){value, fmin(range.low, each->x), fmax(range.high, each->x)};
        before += each->y;
    }
    free(values.items);
    return range;
}

hr_fit_range hr_fit_at(const hr_fit *fit, double x)
{
    if (fit->declined)
        return (hr_fit_range){NAN, NAN, NAN};
    double value = hr_curve_at(&fit->curve, x), squares = pow(fit->scatter * value, 2);
    for (int k = 0; k < fit->curve.count; k++) {
        double error = 0;
        for (int m = 0; m <= k; m++)
            error += fit->spread[k][m] * hr_curve_term_at(fit->curve.terms[m], x);
        squares += error * error;
    }
    if (!(value > 0))
        return (hr_fit_range){0, 0, 0};
    hr_fit_range rivals = rivals_at(fit, x, value);
    double own = log1p(hypot(sqrt(squares) / value, fit->drift * fmax(0, log2(x / fit->most_x))));
    return (hr_fit_range){value, value / exp(hypot(own, log(value / rivals.low))),
                          value * exp(hypot(own, log(rivals.high / value)))};
}

double hr_curve_lowest(const hr_curve *curve, double most_x)
{
    double best = 1, x = 1;
    while ((x = ceil(1.02 * x)) <= most_x)
        best = hr_curve_at(curve, x) < hr_curve_at(curve, best) ? x : best;
    return hr_curve_at(curve, x) > hr_curve_at(curve, best) ? best : NAN;
}

/* "p", "p^2" or "p^(2/3)", for a power above 0. */
static char *power_text(const char *variable, double power)
{
    int parts = 1;
    while (parts < 3 && fabs(power * parts - round(power * parts)) > 1e-9)
        parts++;
    if (parts > 1)
        return hr_string_format("%s^(%.0f/%d)", variable, power * parts, parts);
    return power == 1 ? hr_string_copy(variable) : hr_string_format("%s^%.0f", variable, power);
}

static char *term_text(double coefficient, hr_curve_term term, const char *variable)
{
    char *power = power_text(variable, fabs(term.power));
    char *logs = hr_string_format(" log2(%s)%s", variable, term.logs > 1 ? "^2" : "");
    int figures =
        coefficient >= 999.5 && coefficient < 999999.5 ? 1 + (int)log10(coefficient + 0.5) : 3;
    char *text = hr_string_format("%.*g%s%s%s%s%s", figures, coefficient, term.power > 0 ? " " : "",
                                  term.power > 0 ? power : "", term.logs ? logs : "",
                                  term.power < 0 ? " / " : "", term.power < 0 ? power : "");
    free(power);
    free(logs);
    return text;
}

char *hr_curve_text(const hr_curve *curve, const char *variable)
{
    char *text = hr_string_copy("");
    for (int k = 0; k < curve->count; k++) {
        bool negative = curve->coefficients[k] < 0;
        const char *minus = k ? " - " : "-", *plus = k ? " + " : "";
        char *term = term_text(fabs(curve->coefficients[k]), curve->terms[k], variable);
        hr_string_append(&text, "%s%s", negative ? minus : plus, term);
        free(term);
    }
    return text;
}
