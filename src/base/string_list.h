/* Strings that grow, and lists of strings. */
#ifndef HR_BASE_STRING_LIST_H
#define HR_BASE_STRING_LIST_H

#include "base/array.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Lengthens a string that is for free(), or NULL, which counts as empty. */
void hr_string_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef HR_ARRAY(char *) hr_strings; /* owned */

/* The first adds a string, and the second lengthens the last one. */
#define HR_SAY(strings, ...) HR_PUSH(strings, hr_string_format(__VA_ARGS__))
#define HR_SAY_MORE(strings, ...)                                                                  \
    hr_string_append(&(strings).items[(strings).count - 1], __VA_ARGS__)

static inline void hr_strings_free(hr_strings *strings)
{
    HR_EACH (string, *strings)
        free(*string);
    free(strings->items);
    *strings = (hr_strings){0};
}

static inline bool hr_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool hr_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* What a character adds to the depth of nested brackets. */
static inline int hr_bracket_step(char character, char open, char close)
{
    if (character == open)
        return 1;
    return character == close ? -1 : 0;
}

/* The place of a name among these, in any letter case; `count` if it has none. */
unsigned hr_string_place(const char *name, const char *const *names, unsigned count);

/* Whether a list such as "one tw*" has the first `length` bytes of `word`. A star is any ending. */
bool hr_string_listed(const char *list, const char *word, size_t length);

#endif
