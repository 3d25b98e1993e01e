/* What heads a column, as words: "MPIRanks", "mpi_ranks" and "MPI ranks" are the same. */
#ifndef HR_BASE_COLUMNS_HEADING_H
#define HR_BASE_COLUMNS_HEADING_H

#include <stdbool.h>
#include <stddef.h>

enum { HR_LONGEST_HEADING = 80 };

typedef struct {
    char text[2 * HR_LONGEST_HEADING + 2];
} hr_heading_words;

/* Words are runs of letters or of digits, in lower case, each followed by a blank. */
typedef struct {
    hr_heading_words outer, inner;          /* outside and inside brackets */
    char bracketed[HR_LONGEST_HEADING + 1]; /* as written: "km/s" */
} hr_heading;

/* A name that is too long has no words. */
hr_heading hr_heading_read(const char *name);

/* Copies the next word and passes it; false at the end. */
bool hr_heading_word_take(const char **words, hr_heading_words *word);

/* Lists are those of hr_string_listed(). */
bool hr_heading_word_is(const hr_heading_words *word, const char *list);
bool hr_heading_words_have(const hr_heading_words *words, const char *list);

/* The words that are not in the list, run together. */
hr_heading_words hr_heading_key(const hr_heading_words *words, const char *left_out);

#endif
