/* Errors as values: a function that can fail returns false and says why in an hr_error.
 *
 * base/ holds what every feature uses, and knows none of them: errors, memory, containers, sorting,
 * statistics and words for numbers. files/ reads text, columns/ tells what a table's columns mean,
 * options/ reads command lines, and subprocess/ starts programs. */
#ifndef HR_BASE_ERROR_H
#define HR_BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[1024]; /* names the file, the line and what to do; no final newline */
} hr_error;

/* Words the error, cutting a message that is too long. */
void hr_error_set(hr_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `return hr_fail(error, "...")`. A macro, so that static analysis sees the false. */
#define hr_fail(error, ...) (hr_error_set(error, __VA_ARGS__), false)

enum { HR_EXIT_FAILURE = 1, HR_EXIT_MISUSE = 2 };

/* How a command is to end. */
typedef struct {
    int exit_status;
    int signal; /* if not 0, the process ends by this instead */
} hr_ending;

#endif
