/* The parts of a page: one file that needs no other and no network. docs/page.md shows them. */
#ifndef HR_OUTPUT_HTML_H
#define HR_OUTPUT_HTML_H

#include "base/words.h"
#include "output/markup.h"

#include <stdbool.h>

/* Where a figure comes from. They combine with |. */
enum { HR_COUNTED = 1, HR_MEASURED = 2, HR_SAMPLED = 4, HR_SIMULATED = 8, HR_MODELLED = 16 };
typedef unsigned hr_basis;

void hr_html_open(hr_output *out, const char *title);
void hr_html_close(hr_output *out); /* and flushes */

/* The page's menu lists its sections. `lead` may be NULL. */
void hr_html_section_open(hr_output *out, const char *id, const char *title, const char *lead);
void hr_html_section_close(hr_output *out);

/* Around one drawing. Two narrow ones in a row stand side by side. */
void hr_html_figure_open(hr_output *out, const char *title, hr_basis basis, bool wide);
void hr_html_figure_close(hr_output *out, const char *caption);

void hr_html_basis(hr_output *out, hr_basis basis);

/* The text, but for the "-" of an unknown value, which a page sets as a dash. */
const char *hr_html_value(const char *text);

/* A headline figure, within <dl class="tiles">. `remark` may be empty. */
void hr_html_tile(hr_output *out, const char *name, hr_basis basis, const char *value,
                  const char *remark);

typedef struct {
    const char *title;
    hr_basis basis;
    bool is_text; /* else it is aligned and sorted as numbers */
} hr_html_column;

/* A table that can be sorted. Past its first rows it is text for the script to show when asked, so
 * that any length opens at once. */
typedef struct {
    hr_output *out;
    size_t rows;
    size_t shown; /* at first; it may be changed before the first row */
} hr_html_table;

hr_html_table hr_html_table_open(hr_output *out, const char *title, const hr_html_column *columns,
                                 size_t count);
void hr_html_table_close(hr_html_table *table);

/* A row, then each of its cells. Any other cell is "<td>" and markup with no line break. */
void hr_html_row(hr_html_table *table);
void hr_html_number(hr_html_table *table, double value, hr_word (*word)(double));
void hr_html_numbers(hr_html_table *table, hr_word (*word)(double), const double *values,
                     size_t count);
void hr_html_share(hr_html_table *table, double fraction);                 /* with a bar */
void hr_html_sampled(hr_html_table *table, double time_s, double samples); /* with its error */
void hr_html_name(hr_html_table *table, const char *name);                 /* NULL is unknown */

#define HR_HTML_NUMBERS(table, word, ...)                                                          \
    hr_html_numbers(table, word, (const double[]){__VA_ARGS__},                                    \
                    sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

#endif
