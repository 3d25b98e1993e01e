/* Curves through measurements: sums of up to three terms c x^a log2(x)^b, chosen by leaving out
 * each point in turn. */
#ifndef HR_SCALE_FIT_H
#define HR_SCALE_FIT_H

#include "base/array.h"
#include "base/numbers/least_squares.h"

#include <stdbool.h>

enum { HR_FIT_MOST_TERMS = HR_MOST_UNKNOWNS, HR_FIT_LEAST_POINTS = 4 };

typedef struct {
    double power;
    int logs;
} hr_curve_term;

/* Its terms are in the order of their growth. */
typedef struct {
    int count;
    hr_curve_term terms[HR_FIT_MOST_TERMS];
    double coefficients[HR_FIT_MOST_TERMS];
} hr_curve;

typedef struct {
    double x, y; /* x is above 0, and y not below */
} hr_datum;

typedef HR_ARRAY(hr_datum) hr_data;

typedef enum {
    HR_FIT_STRONG, /* time against cores, at one size */
    HR_FIT_WEAK,   /* time against cores, at one size a core */
    HR_FIT_SIZE,   /* time against size */
    HR_FIT_COUNT,  /* an exact count against size; only here may a lesser term be negative */
    HR_FIT_KINDS
} hr_fit_kind;

typedef struct {
    hr_curve curve;
    double weight; /* how likely it is beside the best */
} hr_rival;

typedef struct {
    const char *declined; /* why there is no curve, as a clause; else NULL */
    hr_curve curve;
    double error; /* of its predictions of the points left out: the relative root mean square */
    size_t points;
    double least_x, most_x;
    HR_ARRAY(hr_rival) rivals; /* it, and the curves that the points can hardly tell from it */
    /* Its rows, applied to the terms' values, give the independent errors of a value. */
    double spread[HR_FIT_MOST_TERMS][HR_FIT_MOST_TERMS];
    double scatter; /* of one point, relative; both are at 95% */
    double drift;
} hr_fit;

/* An operation never takes quite the time that it took in smaller runs: this much, each doubling.
 */
#define HR_FIT_DRIFT 0.05

/* The data are by rising x, each x once. */
hr_fit hr_fit_create(hr_data data, hr_fit_kind kind);
void hr_fit_free(hr_fit *fit);

double hr_curve_term_at(hr_curve_term term, double x);
double hr_curve_at(const hr_curve *curve, double x);

typedef struct {
    double value, low, high;
} hr_fit_range;

/* The range holds the rival curves and the error of the coefficients. NANs if it was declined. */
hr_fit_range hr_fit_at(const hr_fit *fit, double x);

/* The x from 1 to `most_x` at which a curve is least; NAN if it still falls there. */
double hr_curve_lowest(const hr_curve *curve, double most_x);

/* The best y = a + b x with neither negative, and its error as above. */
typedef struct {
    double offset, slope, error;
} hr_straight;

/* As for HR_FIT_SIZE, large values count most, unless `relative`. Any x is allowed. */
hr_straight hr_straight_fit(hr_data data, bool relative);

/* "19.5 + 61.2 / p + 0.35 log2(p)", for free(). */
char *hr_curve_text(const hr_curve *curve, const char *variable);

#endif
