/* A command line as a table. An option is one row: its name, its argument and its help, then its
 * kind with any bounds, and where its value goes:
 *
 *     {"repeats", "N", "Runs of each point", HR_WHOLE(1, 10000), HR_INTO(request, repeats)},
 *
 * table.c hands tables to argp, and kinds.c reads the values. Misuse ends the process. */
#ifndef HR_BASE_OPTIONS_OPTIONS_H
#define HR_BASE_OPTIONS_OPTIONS_H

#include "base/array.h"

#include <stdbool.h>

typedef struct hr_option hr_option;

/* One option as the user gave it. A table's `check` has only the last two members. */
typedef struct {
    const hr_option *option;
    const char *name; /* "--repeats" */
    char *text;
    void *value; /* where it goes */
    void *input; /* the table's */
    struct hr_option_parser *parser;
} hr_option_use;

typedef enum {
    HR_MEMBER_OTHER,
    HR_MEMBER_BOOL,
    HR_MEMBER_INT,
    HR_MEMBER_UNSIGNED,
    HR_MEMBER_SIZE,
    HR_MEMBER_DOUBLE
} hr_option_type;

/* A row with only `doc` is a heading, and one of zeros ends the table. */
struct hr_option {
    const char *name, *argument;
    const char *doc; /* NULL hides it */
    const char *alias;
    char letter;
    int group; /* orders the help; 0 is that of the row before, or for a heading the next */
    void (*read)(const hr_option_use *use); /* a kind from below, or a function of your own */
    double least, most;
    const char *const *names;
    unsigned count, constant;
    size_t offset;
    hr_option_type type;
};

/* A kind that reads a number, a choice or bits fits a member of any of these types, or an enum. */
// clang-format off
#define HR_INTO(input, member)                                                                     \
    .offset = offsetof(input, member),                                                             \
    .type = _Generic(((input *)0)->member, bool: HR_MEMBER_BOOL, int: HR_MEMBER_INT,               \
                     unsigned: HR_MEMBER_UNSIGNED, size_t: HR_MEMBER_SIZE,                         \
                     double: HR_MEMBER_DOUBLE, default: HR_MEMBER_OTHER)
// clang-format on

#define HR_FLAG .read = hr_option_flag_read
/* A flag that stores a constant, and excludes the others that go to the same member. */
#define HR_ONE_OF(value) .read = hr_option_one_of_read, .constant = (value)
#define HR_TEXT .read = hr_option_text_read
#define HR_FILLED_TEXT .read = hr_option_filled_text_read /* more than blanks */
#define HR_TEXTS .read = hr_option_texts_read /* each use adds to an HR_ARRAY of strings */
#define HR_WHOLE(from, to) .read = hr_option_whole_read, .least = (from), .most = (to)
/* A whole number that may be written as 1e6. */
#define HR_COUNT(from, to) .read = hr_option_count_read, .least = (from), .most = (to)
#define HR_NUMBER(from, to) .read = hr_option_number_read, .least = (from), .most = (to)
/* Seconds, written as 90, 5m or 1:30:00. The second kind allows 0. */
#define HR_TIME(to) .read = hr_option_time_read, .most = (to)
#define HR_TIME_OR_ZERO(to) .read = hr_option_time_or_zero_read, .most = (to)
/* The place of a name among these, in any letter case. */
#define HR_CHOICE(list, length) .read = hr_option_choice_read, .names = (list), .count = (length)
/* A list such as "tuned,blas": stores the bits of the names that it leaves out. */
#define HR_SOME_OF(list, length) .read = hr_option_some_of_read, .names = (list), .count = (length)
/* An hr_counts, written as 1,2,5k or 1-4 (each) or 1Ki..1Mi (doubling, and the last). */
#define HR_COUNTS(to) .read = hr_option_counts_read, .most = (to)
/* Two more, for operands: a single text; and a command, which is all the words from there on. */
#define HR_ONE_OPERAND(refusal) .read = hr_option_operand_read, .doc = (refusal)
#define HR_COMMAND .read = hr_option_command_read

typedef void hr_option_reader(const hr_option_use *use);
hr_option_reader hr_option_flag_read, hr_option_one_of_read, hr_option_text_read,
    hr_option_filled_text_read, hr_option_texts_read, hr_option_whole_read, hr_option_count_read,
    hr_option_number_read, hr_option_time_read, hr_option_time_or_zero_read, hr_option_choice_read,
    hr_option_some_of_read, hr_option_counts_read, hr_option_operand_read, hr_option_command_read;

/* Any member may be left out. */
typedef struct hr_option_table {
    const hr_option *rows;
    hr_option operands;      /* the words that are no options */
    hr_option_reader *check; /* of the whole line, at its end, and after that of `shared` */
    const char *usage, *doc; /* as argp's args_doc and doc */
    const struct hr_option_table *shared; /* further options */
    void *shared_input;                   /* theirs, if it is not this table's */
} hr_option_table;

/* Adds -h and --help. `input` holds the defaults, and borrows from `argv`. */
void hr_options_parse(const hr_option_table *table, int argc, char **argv, void *input);

/* The rest is for checks, and for kinds of your own. */

_Noreturn void hr_option_refuse(const hr_option_use *use, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says: --repeats takes THIS, not "text". */
_Noreturn void hr_option_expect(const hr_option_use *use, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Whether any option of a list such as "ranks threads" has been given so far. */
bool hr_options_given(const hr_option_use *use, const char *names);

typedef HR_ARRAY(size_t) hr_counts; /* for free() */

/* What the kinds of these names would store. */
double hr_option_count(const hr_option_use *use, double least, double most);
unsigned hr_option_choice(const hr_option_use *use, const char *const *names, unsigned count);
unsigned hr_option_some_of(const hr_option_use *use, const char *const *names, unsigned count);
hr_counts hr_option_counts(const hr_option_use *use, double most);
double hr_option_time_s(const hr_option_use *use); /* NAN if it is none, which ends nothing */

/* Converts to the type of the row's member. */
void hr_option_store(const hr_option_use *use, double number);

#endif
