/* Fast output of tables too large to build in memory: numbers, JSON strings and CSV cells. */
#ifndef HR_OUTPUT_OUTPUT_H
#define HR_OUTPUT_OUTPUT_H

#include <stdio.h>
#include <string.h>

typedef struct {
    FILE *out;
    size_t used;
    char buffer[1 << 16];
} hr_output;

void hr_output_flush(hr_output *stream);

/* For a few bytes of syntax or a key. */
static inline void hr_output_put(hr_output *stream, const char *bytes, size_t size)
{
    if (stream->used + size > sizeof stream->buffer)
        hr_output_flush(stream);
    memcpy(stream->buffer + stream->used, bytes, size);
    stream->used += size;
}

static inline void hr_output_text(hr_output *stream, const char *text)
{
    hr_output_put(stream, text, strlen(text));
}

/* A whole number in full, another to 6 figures, and `unknown` for one that is not finite. */
void hr_output_number(hr_output *stream, double value, const char *unknown);

/* To 12 figures, for what users check against their own arithmetic. */
void hr_output_precise(hr_output *stream, double value, const char *unknown);

/* NULL is null. A byte that is not UTF-8 becomes U+FFFD. */
void hr_output_json_string(hr_output *stream, const char *text);

/* NULL is empty. Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void hr_output_csv_cell(hr_output *stream, const char *text);

#endif
