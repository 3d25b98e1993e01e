#include "output/quantity.h"

#include "base/array.h"

#include <math.h>
#include <stdio.h>

static const hr_word unknown = {"–"};

static hr_word figures(double value, const char *prefix, const char *unit)
{
    hr_word word;
    int decimals = value == 0 ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
    snprintf(word.text, sizeof word.text, fabs(value) < 1e9 ? "%.*f%s%s%s" : "%.*e%s%s%s", decimals,
             value, *prefix || *unit ? " " : "", prefix, unit);
    return isfinite(value) ? word : unknown;
}

hr_word hr_quantity(double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 3;
    for (; fabs(value) >= 999.5 && prefix + 1 < HR_LENGTH(prefixes); prefix++)
        value /= 1000;
    for (; value != 0 && fabs(value) < 0.9995 && prefix > 0; prefix--)
        value *= 1000;
    return figures(value, prefixes[prefix], unit);
}

hr_word hr_quantity_plain(double value)
{
    hr_word word;
    snprintf(word.text, sizeof word.text, fabs(value) < 999.5 ? "%.3g" : "%.0f", value);
    return fabs(value) < 1e9 ? word : figures(value, "", "");
}

hr_word hr_quantity_count(double count)
{
    return count < 9999.5 ? hr_quantity_plain(count) : hr_quantity(count, "");
}

hr_word hr_quantity_seconds(double time_s)
{
    return time_s >= 1 ? figures(time_s, "", "s") : hr_quantity(time_s, "s");
}

hr_word hr_quantity_bytes(double bytes)
{
    if (!(bytes < 999.5))
        return hr_quantity(bytes, "B");
    hr_word word;
    snprintf(word.text, sizeof word.text, "%.3g B", bytes);
    return word;
}

hr_word hr_quantity_bandwidth(double bytes_per_s)
{
    return hr_quantity(bytes_per_s, "B/s");
}

hr_word hr_quantity_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < HR_LENGTH(units); unit++)
        bytes /= 1024;
    hr_word word;
    snprintf(word.text, sizeof word.text, "%.*g %s", bytes < 999.5 ? 3 : 4, bytes, units[unit]);
    return isfinite(bytes) ? word : unknown;
}

hr_word hr_quantity_share(double fraction)
{
    hr_word word = {"<0.1%"};
    if (fraction <= 0 || fraction >= 0.0005)
        snprintf(word.text, sizeof word.text, "%.*f%%", fraction != 0 && fraction < 0.9995,
                 100 * fraction);
    return isfinite(fraction) ? word : unknown;
}
