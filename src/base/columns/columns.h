/* Which column of a table is taken for what.
 *
 * The option --columns settles some, and a format guesses the rest from their headings
 * (heading.h). Where it could only guess, it states a doubt, and all doubts become one message with
 * the option that settles them. What is left here afterwards goes into the answer. */
#ifndef HR_BASE_COLUMNS_COLUMNS_H
#define HR_BASE_COLUMNS_COLUMNS_H

#include "base/error.h"
#include "base/string_list.h"
#include "base/words.h"

#include <stdint.h>

#define HR_NO_COLUMN SIZE_MAX

/* A format's own roles are from 0. */
enum { HR_ROLE_OPEN = -1, HR_ROLE_IGNORED = -2, HR_MOST_COLUMNS = 1024 };

typedef struct {
    char *name; /* "" if it has none */
    int role;
    bool is_chosen; /* by the user */
    char *unit;     /* or NULL */
} hr_input_column;

typedef struct {
    const char *const *names;
    int count;
    unsigned repeatable; /* a bit for each role that several columns may have */
    bool takes_unit;
} hr_roles;

/* A zeroed one with its roles is empty. */
typedef struct hr_input_columns {
    const hr_roles *roles;
    HR_ARRAY(hr_input_column) all;
    hr_strings notes; /* sentences for the answer */

    char *option;    /* as given, and then what would settle the doubts; or NULL */
    unsigned absent; /* a bit for each role that the option gives as "none" */
    char *unit;      /* that it gives, or NULL */
    char mark;       /* the decimal one that it gives, or 0 */
    char *doubts;    /* or NULL */
} hr_input_columns;

void hr_columns_add(hr_input_columns *columns, const char *name);
void hr_columns_free(hr_input_columns *columns);

/* Applies "time=mean,threads=2,ignore=host", or "x,y,z,-,mass" in order. NULL is no option. */
bool hr_columns_choose(hr_input_columns *columns, const char *option, hr_error *error);

/* The column of this name in any letter case, or of this number from 1. */
size_t hr_column_named(const hr_input_columns *columns, const char *name);

/* The first with the role. */
size_t hr_column_of(const hr_input_columns *columns, int role);

/* Whether no column has the role, and the option does not rule it out. */
bool hr_role_is_open(const hr_input_columns *columns, int role);

/* For a sentence: "wall time" with its quotes, or column 3. */
hr_label hr_column_shown(const hr_input_columns *columns, size_t column);

/* Lengthens a list of such labels, which starts as NULL and ends in "..." if it gets long. */
void hr_column_list_add(char **list, const hr_input_columns *columns, size_t column);

/* A doubt is followed by the proposals that would settle it. A proposed column takes its role, so
 * that further doubts can be found. */
void hr_columns_doubt(hr_input_columns *columns, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void hr_columns_propose(hr_input_columns *columns, int role, size_t column);
void hr_columns_propose_item(hr_input_columns *columns, const char *item); /* "unit=ms" */

/* States that a number such as 1,234, with this mark, can be read in two ways. */
void hr_columns_mark_doubt(hr_input_columns *columns, char mark);

/* Fails if there are doubts. */
bool hr_columns_are_settled(const hr_input_columns *columns, hr_error *error);

/* Says what each column was taken for, and in which unit; for free(). */
char *hr_columns_sentence(const hr_input_columns *columns);

#endif
