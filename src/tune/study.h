/* A search, with the words that tell its candidates apart. */
#ifndef HR_TUNE_STUDY_H
#define HR_TUNE_STUDY_H

#include "base/string_list.h"
#include "tune/search.h"

/* Ranks, threads, binding and schedule come first, and then the user's parameters. */
enum { HR_COLUMN_RANKS, HR_COLUMN_THREADS, HR_COLUMN_BINDING, HR_COLUMN_SCHEDULE, HR_OWN_COLUMNS };

/* It owns all its strings but the command's. */
typedef struct {
    hr_strings command; /* as it was typed, but for its secrets */
    size_t count, start;
    hr_strings columns;
    hr_strings cells;   /* of each candidate in turn; NULL for the program's own schedule */
    char **failures;    /* of each candidate, or NULL */
    char *command_line; /* that runs the chosen one */
    hr_strings notes;   /* what was not searched, and why */
    bool has_timer;
    double spent_s;       /* with the first run, which is not timed */
    size_t repeated_runs; /* that other work disturbed, and the search never saw */
    hr_search_result result;
} hr_tune_study;

static inline const char *hr_tune_cell(const hr_tune_study *study, size_t candidate, size_t column)
{
    return study->cells.items[candidate * study->columns.count + column];
}

#endif
