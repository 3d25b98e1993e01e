/* A scale of a chart, and its round numbers. */
#ifndef HR_OUTPUT_CHART_AXIS_H
#define HR_OUTPUT_CHART_AXIS_H

#include "base/words.h"

#include <stdbool.h>

typedef enum {
    HR_SCALE_LINEAR,
    HR_SCALE_DECADES,
    HR_SCALE_OCTAVES, /* with ticks at powers of two: for sizes and core counts */
    HR_SCALE_BLANK,   /* linear with no ticks: for rows that the caller names */
} hr_scale;

/* `low` is below `high`, and above 0 on a logarithmic scale. */
typedef struct {
    const char *title;
    hr_scale scale;
    double low, high;
    hr_word (*word)(double); /* NULL for a plain number */
} hr_axis;

/* Widens an axis to hold a value, unless its scale has no place for that. Start from NANs. */
void hr_axis_cover(hr_axis *axis, double value);

/* Moves the ends outwards to round numbers, and makes any axis valid. */
void hr_axis_round(hr_axis *axis);

/* From 0 at the low end to 1 at the high end, and no further. */
double hr_axis_fraction(const hr_axis *axis, double value);

enum { HR_MOST_TICKS = 96 };

typedef struct {
    double value;
    bool labelled;
} hr_tick;

/* With `most_labels` or fewer labelled. Returns how many there are. */
size_t hr_axis_ticks(const hr_axis *axis, int most_labels, hr_tick ticks[HR_MOST_TICKS]);

#endif
