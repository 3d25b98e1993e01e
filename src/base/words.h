/* Text from users, and numbers, made fit to show. */
#ifndef HR_BASE_WORDS_H
#define HR_BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads one UTF-8 character from text that ends in a NUL. Returns its bytes, or 0 if it is none. */
size_t hr_utf8_read(const char *text, uint32_t *character);

/* Whether a C++ name is that of the operator +, -, * or /. */
bool hr_words_arithmetic_operator(const char *name);

/* These return a string for free(). */

/* Valid UTF-8 with `?` for whatever could steer a terminal. Past `columns` characters, its middle
 * gives way to "..". */
char *hr_words_printable(const char *text, size_t columns);

/* A printable function name without parameters or template arguments, but for the operands of an
 * arithmetic operator. Outer scopes go next, until it fits. */
char *hr_words_short_name(const char *name, size_t columns);

/* The word as a shell would need it. */
char *hr_words_quoted(const char *word);

/* The first two again, returned by value, and never longer than HR_LABEL_COLUMNS. */
enum { HR_LABEL_COLUMNS = 400 };

typedef struct {
    char text[4 * HR_LABEL_COLUMNS + 1];
} hr_label;

hr_label hr_label_of(const char *text, size_t columns);
hr_label hr_label_of_function(const char *name, size_t columns);

/* Short texts, returned by value. NAN is "-". */
typedef struct {
    char text[32];
} hr_word;

hr_word hr_word_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Rounded for sentences, and for what was sampled. */
hr_word hr_word_number(double value);     /* 0.06, 3.90, 230, <0.01 */
hr_word hr_word_percent(double fraction); /* 52%, <1% */
hr_word hr_word_seconds(double time_s);   /* 12 ms, 5.1 s */
hr_word hr_word_count(double count);      /* 9999, 12 k, 1.5 G */
hr_word hr_word_bytes(double bytes);      /* 48 B, 1.5 MB */

/* 1 core, 2 cores. */
hr_word hr_word_plural(int64_t count, const char *noun);

/* To three figures at any size, for tables and axes. */
hr_word hr_word_plain(double value);                /* 0.0625, 12.5, 2300 */
hr_word hr_word_fine_percent(double fraction);      /* 52.1%, <0.1% */
hr_word hr_word_fine_seconds(double time_s);        /* 12.3 µs, 3600 s */
hr_word hr_word_fine_count(double count);           /* 9999, 10.0 k */
hr_word hr_word_fine_bytes(double bytes);           /* 12 B, 3.20 GB */
hr_word hr_word_bandwidth(double bytes_per_s);      /* 12.0 GB/s */
hr_word hr_word_giga(double value);                 /* 12.0, for a column whose title has the G */
hr_word hr_word_size(double bytes);                 /* 48 KiB */
hr_word hr_word_si(double value, const char *unit); /* 850 ns, 1.20 GFLOP/s */

#endif
