#include "output/output.h"

#include "base/words.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

void hr_output_flush(hr_output *stream)
{
    fwrite(stream->buffer, 1, stream->used, stream->out);
    stream->used = 0;
}

/* Writes `digits` with a point before the last `decimals` of them. */
static void decimal_put(hr_output *stream, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[32], *end = text + sizeof text, *at = end;
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    hr_output_put(stream, at, (size_t)(end - at));
}

void hr_output_number(hr_output *stream, double value, const char *unknown)
{
    if (!isfinite(value)) {
        hr_output_text(stream, unknown);
    } else if (value == 0) {
        hr_output_put(stream, "0", 1);
    } else if (value > 1e-12 && value < 1e19) { /* printf would take most of a report's time */
        int decimals = 0;
        for (; value < 1e5 && value != (double)(int)value; decimals++)
            value *= 10;
        decimal_put(stream, (uint64_t)rint(value), decimals);
    } else {
        char text[32];
        snprintf(text, sizeof text, "%.17g", value);
        hr_output_text(stream, text);
    }
}

void hr_output_precise(hr_output *stream, double value, const char *unknown)
{
    char text[32];
    snprintf(text, sizeof text, "%.12g", value);
    hr_output_text(stream, isfinite(value) ? text : unknown);
}

/* The ASCII that JSON takes as it is, which is nearly all keys and texts. */
static const bool is_plain[256] = {
    [' ' ... '!'] = true, ['#' ... '['] = true, [']' ... '~'] = true};

/* Copies plain text while there is room. Returns what is left. */
static inline const char *plain_put(hr_output *stream, const char *text)
{
    char *at = stream->buffer + stream->used, *end = stream->buffer + sizeof stream->buffer;
    while (is_plain[(unsigned char)*text] && at < end)
        *at++ = *text++;
    stream->used = (size_t)(at - stream->buffer);
    return text;
}

void hr_output_json_string(hr_output *stream, const char *text)
{
    if (!text) {
        hr_output_text(stream, "null");
        return;
    }
    hr_output_put(stream, "\"", 1);
    for (text = plain_put(stream, text); *text; text = plain_put(stream, text)) {
        uint32_t c;
        size_t length = hr_utf8_read(text, &c);
        if (c == '"' || c == '\\')
            hr_output_text(stream, "\\");
        if (length && c >= ' ' && (c < 0x7f || c >= 0xa0)) {
            hr_output_put(stream, text, length);
        } else {
            char escape[16];
            snprintf(escape, sizeof escape, "\\u%04x", length ? c : 0xfffd);
            hr_output_text(stream, escape);
        }
        text += length ? length : 1;
    }
    hr_output_text(stream, "\"");
}

void hr_output_csv_cell(hr_output *stream, const char *text)
{
    if (!text || !*text)
        return;
    char *printable = hr_words_printable(text, SIZE_MAX);
    bool formula = strcspn(printable, "=+-@") == strspn(printable, " ");
    hr_output_text(stream, formula ? "\"'" : "\"");
    for (const char *c = printable; *c; c++)
        hr_output_put(stream, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    hr_output_text(stream, "\"");
    free(printable);
}
