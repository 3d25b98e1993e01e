/* Users' text in an answer for a terminal. */
#ifndef HR_OUTPUT_PROSE_H
#define HR_OUTPUT_PROSE_H

#include <stdio.h>
#include <string.h>

/* Prints a text, broken at spaces to fit 100 columns. Its later lines are indented by 5. */
void hr_paragraph_print(FILE *out, int indent, const char *text);

/* A printable command line without the program's folder, for free(). */
char *hr_command_text(char *const *words, size_t count, size_t columns);

/* Some are several bytes, as the µ of a microsecond is. */
int hr_characters(const char *text);

/* The two arguments with which printf's %*s or %-*s fills so many columns. */
#define HR_PADDED(columns, text) (columns) + (int)strlen(text) - hr_characters(text), (text)

#endif
