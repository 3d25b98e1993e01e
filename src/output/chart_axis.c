#include "output/chart_axis.h"

#include <math.h>

static bool is_logarithmic(const hr_axis *axis)
{
    return axis->scale == HR_SCALE_DECADES || axis->scale == HR_SCALE_OCTAVES;
}

void hr_axis_cover(hr_axis *axis, double value)
{
    if (!(fabs(value) < 1e100) || (is_logarithmic(axis) && value < 1e-100))
        return;
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

/* The nearest of 1, 2 and 5 times a power of ten, upwards or downwards. */
static double round_number(double value, bool upwards)
{
    double decade = pow(10, floor(log10(value))), digit = value / decade;
    static const double steps[] = {1, 2, 5, 10};
    size_t i = 0;
    while (upwards ? i < 3 && digit > steps[i] + 1e-4 : i < 2 && digit >= steps[i + 1] - 1e-4)
        i++;
    return decade * steps[i];
}

void hr_axis_round(hr_axis *axis)
{
    if (isnan(axis->low))
        axis->low = is_logarithmic(axis);
    if (!(axis->high > axis->low))
        axis->high = axis->low > 0 ? 2 * axis->low : axis->low + 1;
    if (axis->scale == HR_SCALE_DECADES) {
        axis->low = round_number(axis->low, false);
        axis->high = round_number(axis->high, true);
    } else if (axis->scale == HR_SCALE_OCTAVES) {
        axis->low = exp2(floor(log2(axis->low)));
        axis->high = exp2(ceil(log2(axis->high)));
    } else {
        double step = round_number((axis->high - axis->low) / 10, true);
        axis->low = step * floor(axis->low / step + 1e-9);
        axis->high = step * ceil(axis->high / step - 1e-9);
    }
}

double hr_axis_fraction(const hr_axis *axis, double value)
{
    double fraction = is_logarithmic(axis) ? log(value / axis->low) / log(axis->high / axis->low)
                                           : (value - axis->low) / (axis->high - axis->low);
    return fmin(1, fmax(0, fraction));
}

static size_t tick_add(const hr_axis *axis, hr_tick *ticks, size_t count, hr_tick tick)
{
    bool inside = tick.value >= axis->low - 1e-9 * fabs(axis->low) &&
                  tick.value <= axis->high + 1e-9 * fabs(axis->high);
    if (inside && count < HR_MOST_TICKS)
        ticks[count++] = tick;
    return count;
}

static size_t logarithmic_ticks(const hr_axis *axis, int most_labels, hr_tick *ticks)
{
    int base = axis->scale == HR_SCALE_DECADES ? 10 : 2;
    double low = log(axis->low) / log(base), high = log(axis->high) / log(base);
    int stride = (int)ceil((high - low + 1) / most_labels);
    bool fine = 3 * (high - low) + 1 <= most_labels; /* there is room to label 2 and 5 */
    size_t count = 0;
    for (int power = (int)floor(low); power <= (int)ceil(high); power++) {
        for (int digit = 1; digit < (stride == 1 ? base : 2); digit++) {
            bool labelled = digit == 1 ? power % stride == 0 : fine && (digit == 2 || digit == 5);
            count = tick_add(axis, ticks, count, (hr_tick){digit * pow(base, power), labelled});
        }
    }
    return count;
}

size_t hr_axis_ticks(const hr_axis *axis, int most_labels, hr_tick ticks[HR_MOST_TICKS])
{
    most_labels = most_labels > 2 ? most_labels : 2;
    if (is_logarithmic(axis))
        return logarithmic_ticks(axis, most_labels, ticks);
    double step = round_number((axis->high - axis->low) / (most_labels - 1), true);
    size_t count = 0;
    for (int i = 0; axis->scale == HR_SCALE_LINEAR && i <= most_labels; i++)
        count = tick_add(axis, ticks, count, (hr_tick){(floor(axis->low / step) + i) * step, true});
    return count;
}
