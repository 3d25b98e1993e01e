/* The figures of a function or a loop, as JSON and CSV both give them. */
#ifndef HR_PROFILE_VIEW_ROWS_H
#define HR_PROFILE_VIEW_ROWS_H

#include "base/words.h"
#include "profile/figures.h"
#include "profile/loops/scopes.h"

/* A value that is unknown, or does not apply, is NAN. */
typedef struct {
    const hr_scope *scope;
    const char *reason;          /* why it is far under its roofs, or NULL */
    const char *bound, *pattern; /* NULL where unknown */
    hr_figures figures;
    double parent; /* its index among the function's loops */
    double depth, line, entries, iterations, trips, calls_made;
    double own_time_s, own_flops, samples, syscall_time_s, fault_time_s;
    double instructions, mix[HR_OPS];
    double loaded_bytes, stored_bytes;
    double working_set_bytes, working_set_exceeds_bytes; /* one of them is known at most */
    double memory_assumed_bytes;
    hr_flop_split flops;
} hr_row;

/* The function's row, then its loops' by falling time; a loop comes after the one that holds it.
 * There are as many as scopes, which they borrow. For free(). */
hr_row *hr_rows_create(const hr_profile *profile, const hr_function *function, hr_scopes scopes);

/* One number of a row or, with `names`, a group of them. */
typedef struct {
    const char *key;
    size_t offset;
    enum { HR_FOR_BOTH, HR_FOR_FUNCTIONS, HR_FOR_LOOPS } applies;
    const char *const *names;
    size_t count;
} hr_row_column;

extern const hr_row_column hr_columns[];
extern const size_t hr_column_count;
extern const char *const hr_role_names[HR_ROLES];
extern const char *const hr_bound_names[HR_BOUNDS];
extern const char *const hr_pattern_names[HR_PATTERNS];

/* NULL if the column is not for this kind of row. */
const double *hr_row_values(const hr_row *row, const hr_row_column *column);

hr_word hr_row_address(const hr_row *row);

#endif
