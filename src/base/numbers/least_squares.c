#include "base/numbers/least_squares.h"

#include <math.h>

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Takes from `vector` its part along a unit column, and returns the length of that. */
static double project_out(double *vector, const double *unit, size_t count)
{
    double along = dot(vector, unit, count);
    for (size_t i = 0; i < count; i++)
        vector[i] -= along * unit[i];
    return along;
}

/* By Gram-Schmidt. A point's leverage gives its error when it is left out, so that takes no further
 * solution. */
hr_least_squares hr_least_squares_solve(double *const *columns, int column_count, double *values,
                                        size_t points)
{
    hr_least_squares fit = {0};
    for (int k = 0; k < column_count; k++) {
        double *column = columns[k], *row = fit.inverse[k];
        row[k] = 1;
        for (int j = 0; j < k; j++) {
            double along = project_out(column, columns[j], points);
            for (int m = 0; m <= j; m++)
                row[m] -= along * fit.inverse[j][m];
        }
        double length = sqrt(dot(column, column, points));
        for (size_t i = 0; i < points; i++)
            column[i] /= length;
        double amount = project_out(values, column, points);
        for (int m = 0; m <= k; m++) {
            row[m] /= length;
            fit.coefficients[m] += amount * row[m];
        }
    }
    fit.squares = dot(values, values, points);
    for (size_t i = 0; i < points; i++) {
        double leverage = 0;
        for (int k = 0; k < column_count; k++)
            leverage += columns[k][i] * columns[k][i];
        fit.left_out_squares += pow(values[i] / (1 - leverage), 2);
    }
    return fit;
}
