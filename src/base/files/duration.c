#include "base/files/duration.h"

#include "base/array.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

char hr_decimal_mark(const char *text)
{
    const char *first = strpbrk(text, ".,"), *last = first;
    if (!first)
        return 0;
    while (strpbrk(last + 1, ".,"))
        last = strpbrk(last + 1, ".,");
    if (*last != *first)
        return *last;
    if (last != first) /* a mark that repeats separates thousands */
        return (char)(*last == '.' ? ',' : '.');
    size_t before = strspn(text, DIGITS);
    bool may_be_thousands = text + before == first && before >= 1 && before <= 3 && *text != '0' &&
                            strspn(first + 1, DIGITS) == 3 && tolower(first[4]) != 'e';
    return (char)(may_be_thousands ? '?' : *first);
}

/* Reads the number that the text starts with, and passes it. */
static double number_take(const char **text, char mark, const char *exponents)
{
    char plain[64] = {0}, *end;
    const char *at = **text == '+' ? *text + 1 : *text;
    size_t length = 0;
    for (bool is_whole = true; *at && length < sizeof plain - 1; at++) {
        bool is_exponent = length && strchr(exponents, *at) && at[1] && strchr("+-" DIGITS, at[1]);
        if (is_exponent && isdigit((unsigned char)at[strchr("+-", at[1]) ? 2 : 1])) {
            plain[length++] = 'e';
            plain[length++ % sizeof plain] = *++at;
        } else if (*at == mark || isdigit((unsigned char)*at)) {
            is_whole &= *at != mark;
            plain[length++] = (char)(*at == mark ? '.' : *at);
        } else if (!(is_whole && length && strchr(".,' ", *at) && strspn(at + 1, DIGITS) == 3)) {
            break;
        }
    }
    *text = at;
    if (length >= sizeof plain - 1)
        return NAN;
    double value = strtod(plain, &end);
    return length && !*end && isfinite(value) ? value : NAN;
}

double hr_number_read(const char *text, char mark)
{
    double value = number_take(&text, mark, "eEdD");
    return *text ? NAN : value;
}

/* Also the minus sign of typesetters. */
static size_t minus_length(const char *text)
{
    if (strncmp(text, "−", strlen("−")) == 0)
        return strlen("−");
    return *text == '-' ? 1 : 0;
}

double hr_signed_number_read(const char *text, char mark)
{
    char *end;
    double value = strtod(text, &end);
    if (mark == '.' && end > text && !*end)
        return isfinite(value) ? value : NAN;
    size_t sign = minus_length(text);
    char own = hr_decimal_mark(text + sign);
    if (own && own != '?' && own != mark)
        return NAN;
    value = hr_number_read(text + sign, mark);
    return sign ? -value : value;
}

void hr_decimal_marks_add(hr_decimal_marks *marks, const char *cell)
{
    if (marks->shown || !strpbrk(cell, DIGITS))
        return;
    char own = hr_decimal_mark(cell + minus_length(cell));
    if (own == '?')
        marks->doubtful = *strpbrk(cell, ".,");
    else
        marks->shown = own;
}

char hr_decimal_marks_settle(hr_decimal_marks marks, char separator)
{
    char usual = separator == ';' ? ',' : '.';
    if (marks.shown)
        return marks.shown;
    return (char)(!marks.doubtful || marks.doubtful == usual ? usual : 0);
}

double hr_unit_seconds(const char *unit)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {{" s sec secs second seconds segundos secondi secondes sekunden ", 1},
                 {" ms msec msecs milli millis millisec millisecond milliseconds ", 1e-3},
                 {" us usec usecs µs μs micro micros microsec microsecond microseconds ", 1e-6},
                 {" ns nsec nano nanos nanosec nanosecond nanoseconds ", 1e-9},
                 {" m min mins minute minutes ", 60},
                 {" h hr hrs hour hours ", 3600},
                 {" d day days ", 86400}};
    char word[24];
    snprintf(word, sizeof word, " %s ", unit);
    for (size_t i = 0; i < HR_LENGTH(units); i++)
        if (!strchr(unit, ' ') && strcasestr(units[i].names, word))
            return units[i].seconds;
    return NAN;
}

/* Two fields are minutes and seconds, as `time` and Slurm print them. */
static double clock_read(const char *text, char mark)
{
    double days = 0, time_s = 0;
    int fields = 0;
    if (text[strspn(text, DIGITS)] == '-') {
        days = number_take(&text, mark, "");
        text++;
    }
    do {
        double field = number_take(&text, mark, "");
        time_s = fields++ && field >= 60 ? NAN : 60 * time_s + field;
    } while (*text == ':' && *++text);
    return *text || text[-1] == ':' || fields > 3 || (days > 0 && fields < 3)
               ? NAN
               : 86400 * days + time_s;
}

double hr_duration_read(const char *text, char mark, double unit_s)
{
    if (strchr(text, ':'))
        return clock_read(text, mark);
    double time_s = hr_number_read(text, mark) * unit_s;
    if (!isnan(time_s) || !*text)
        return time_s;
    for (time_s = 0; *text && !isnan(time_s); text += strspn(text, " ")) {
        double number = number_take(&text, mark, "eED"); /* 1d2h has a day */
        text += strspn(text, " ");
        char unit[16];
        size_t length = strcspn(text, " " DIGITS);
        snprintf(unit, sizeof unit, "%.*s", (int)length, text);
        time_s += number * hr_unit_seconds(unit);
        text += length;
    }
    return time_s;
}
