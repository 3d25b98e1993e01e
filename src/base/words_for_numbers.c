#include "base/array.h"
#include "base/words.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const hr_word unknown = {"-"};

hr_word hr_word_format(const char *format, ...)
{
    hr_word word;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    return word;
}

/* The decimals that give a value three figures. */
static int decimals_of(double value)
{
    if (value == 0 || fabs(value) >= 99.95)
        return 0;
    return fabs(value) < 9.995 ? 2 : 1;
}

/* Brings a value between 1 and 1000, and returns the prefix that makes up for it. */
static const char *prefix_take(double *value)
{
    static const char *const prefixes[] = {"n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 3;
    for (; fabs(*value) >= 999.5 && prefix + 1 < HR_LENGTH(prefixes); prefix++)
        *value /= 1000;
    for (; *value != 0 && fabs(*value) < 0.9995 && prefix > 0; prefix--)
        *value *= 1000;
    return prefixes[prefix];
}

static hr_word with_unit(double value, int decimals, const char *prefix, const char *unit)
{
    if (!isfinite(value))
        return unknown;
    return hr_word_format(fabs(value) < 1e9 ? "%.*f%s%s%s" : "%.*e%s%s%s", decimals, value,
                          *prefix || *unit ? " " : "", prefix, unit);
}

/* A whole number below `whole_below`, and from there two or three figures with a prefix. */
static hr_word rough(double value, double whole_below, const char *unit)
{
    if (value < whole_below)
        return with_unit(value, 0, "", unit);
    const char *prefix = prefix_take(&value);
    return with_unit(value, value < 9.95 ? 1 : 0, prefix, unit);
}

hr_word hr_word_si(double value, const char *unit)
{
    const char *prefix = prefix_take(&value);
    return with_unit(value, decimals_of(value), prefix, unit);
}

hr_word hr_word_number(double value)
{
    if (value != 0 && value < 0.005)
        return (hr_word){"<0.01"};
    if (value >= 999999.5)
        return hr_word_format("%.0e", value);
    return with_unit(value, decimals_of(value), "", "");
}

hr_word hr_word_plain(double value)
{
    return fabs(value) < 999.5 ? hr_word_format("%.3g", value) : with_unit(value, 0, "", "");
}

hr_word hr_word_count(double count)
{
    return rough(count, 9999.5, "");
}

hr_word hr_word_fine_count(double count)
{
    return count < 9999.5 ? hr_word_plain(count) : hr_word_si(count, "");
}

hr_word hr_word_percent(double fraction)
{
    if (fraction > 0 && fraction <= 0.005)
        return (hr_word){"<1%"};
    return isnan(fraction) ? unknown : hr_word_format("%.0f%%", 100 * fraction);
}

hr_word hr_word_fine_percent(double fraction)
{
    if (fraction > 0 && fraction < 0.0005)
        return (hr_word){"<0.1%"};
    int decimals = fraction != 0 && fraction < 0.9995 ? 1 : 0;
    return isfinite(fraction) ? hr_word_format("%.*f%%", decimals, 100 * fraction) : unknown;
}

hr_word hr_word_seconds(double time_s)
{
    if (time_s < 0.0995)
        return with_unit(1000 * time_s, 0, "m", "s");
    if (time_s < 0.995)
        return with_unit(time_s, 2, "", "s");
    return with_unit(time_s, time_s < 99.95 ? 1 : 0, "", "s");
}

hr_word hr_word_fine_seconds(double time_s)
{
    return time_s >= 1 ? with_unit(time_s, decimals_of(time_s), "", "s") : hr_word_si(time_s, "s");
}

hr_word hr_word_bytes(double bytes)
{
    return rough(bytes, 999.5, "B");
}

hr_word hr_word_fine_bytes(double bytes)
{
    return bytes < 999.5 ? hr_word_format("%.3g B", bytes) : hr_word_si(bytes, "B");
}

hr_word hr_word_bandwidth(double bytes_per_s)
{
    return hr_word_si(bytes_per_s, "B/s");
}

hr_word hr_word_giga(double value)
{
    return hr_word_number(value / 1e9);
}

hr_word hr_word_plural(int64_t count, const char *noun)
{
    return hr_word_format("%lld %s%s", (long long)count, noun, count == 1 ? "" : "s");
}

hr_word hr_word_size(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < HR_LENGTH(units); unit++)
        bytes /= 1024;
    int figures = bytes < 999.5 ? 3 : 4;
    return isfinite(bytes) ? hr_word_format("%.*g %s", figures, bytes, units[unit]) : unknown;
}
