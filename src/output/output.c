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

typedef signed char chunk __attribute__((vector_size(16)));

/* Writes a string that needs no escape, as nearly all keys and texts are, or else returns false.
 * Most of a report is keys, so it tests a chunk at a time, in the buffer and padded with spaces. */
static inline bool plain_string_put(hr_output *stream, const char *text)
{
    size_t length = strlen(text);
    if (stream->used + 1 + length + sizeof(chunk) > sizeof stream->buffer)
        return false;
    char *start = stream->buffer + stream->used + 1;
    memset(mempcpy(start, text, length), ' ', sizeof(chunk));
    for (size_t at = 0; at < length; at += sizeof(chunk)) {
        chunk c;
        memcpy(&c, start + at, sizeof c);
        chunk special = (c < ' ') | (c > '~') | (c == '"') | (c == '\\');
        uint64_t halves[2];
        memcpy(halves, &special, sizeof halves);
        if (halves[0] | halves[1])
            return false;
    }
    start[-1] = start[length] = '"';
    stream->used += length + 2;
    return true;
}

/* Not inlined, so that the usual case saves no registers for it. */
__attribute__((noinline)) static void escaped_string_put(hr_output *stream, const char *text)
{
    hr_output_text(stream, "\"");
    while (*text) {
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

void hr_output_json_string(hr_output *stream, const char *text)
{
    if (!text)
        hr_output_text(stream, "null");
    else if (!plain_string_put(stream, text))
        escaped_string_put(stream, text);
}

void hr_output_csv_cell(hr_output *stream, const char *text)
{
    if (!text || !*text)
        return;
    char *printable = hr_words_printable(text, SIZE_MAX);
    bool formula = strcspn(printable, "=+-@") == strspn(printable, " ");
    hr_output_text(stream, formula ? "\"'" : "\"");
    for (const char *c = printable; *c; c++) {
        if (*c == '"')
            hr_output_put(stream, c, 1);
        hr_output_put(stream, c, 1);
    }
    hr_output_text(stream, "\"");
    free(printable);
}
