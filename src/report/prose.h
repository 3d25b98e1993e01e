/* Users' text in an answer for a terminal. */
#ifndef HR_REPORT_PROSE_H
#define HR_REPORT_PROSE_H

#include <stdio.h>

/* Prints a text, broken at spaces to fit 100 columns. Its later lines are indented by 5. */
void hr_paragraph_print(FILE *out, int indent, const char *text);

/* A printable command line without the program's folder, for free(). */
char *hr_command_text(char *const *words, size_t count, size_t columns);

#endif
