/* Users' text in an answer for a terminal. */
#ifndef HR_OUTPUT_PROSE_H
#define HR_OUTPUT_PROSE_H

#include "base/words.h"

#include <stdio.h>
#include <string.h>

/* Prints a text, broken at spaces to fit 100 columns. Its later lines are indented by 5. */
void hr_paragraph_print(FILE *out, int indent, const char *text);

/* Prints the formatted text, made printable, and ends the line. */
void hr_line_print(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A printable command line without the program's folder. */
hr_label hr_label_of_command(char *const *words, size_t count, size_t columns);

/* Some are several bytes, as the µ of a microsecond is. */
int hr_characters(const char *text);

#endif
