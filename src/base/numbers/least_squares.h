#ifndef HR_BASE_NUMBERS_LEAST_SQUARES_H
#define HR_BASE_NUMBERS_LEAST_SQUARES_H

#include <stddef.h>

enum { HR_MOST_UNKNOWNS = 3 };

/* Degenerate columns leave figures that are not finite. */
typedef struct {
    double coefficients[HR_MOST_UNKNOWNS];
    /* Row k gives the kth orthonormal column from those given. */
    double inverse[HR_MOST_UNKNOWNS][HR_MOST_UNKNOWNS];
    double squares;          /* the sum of the squared residuals */
    double left_out_squares; /* the same, if each point is predicted from the others */
} hr_least_squares;

/* The multiples of the columns whose sum is nearest to the values. To weight a point, scale its
 * value and its row. Both arrays are overwritten. */
hr_least_squares hr_least_squares_solve(double *const *columns, int column_count, double *values,
                                        size_t points);

#endif
