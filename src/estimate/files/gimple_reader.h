/* What the parts of the reader of GCC's dumps share. */
#ifndef HR_ESTIMATE_FILES_GIMPLE_READER_H
#define HR_ESTIMATE_FILES_GIMPLE_READER_H

#include "estimate/files/gimple.h"

#include <string.h>

typedef struct {
    hr_table_key key;
    uint32_t number; /* plus 1 */
    double value;
} hr_gimple_entry;

/* The first keys of a reader's `known`. */
enum { HR_KNOWN_TOKEN, HR_KNOWN_NAME, HR_KNOWN_VERSION, HR_KNOWN_BLOCK, HR_KNOWN_LABEL };

typedef struct {
    const hr_gimple_dump *dump;
    hr_code *code;
    hr_table literals; /* by (0, the number after "C.") */

    hr_code_routine routine;
    hr_table known;
    /* Registers whose name several variables of different types have, with that name. */
    HR_ARRAY(uint32_t) ambiguous;

    const char *at; /* in the line, which has lost its locations and ends in NUL */
    int depth;
    bool failed;
    hr_name file;
    int line;
} hr_gimple_reader;

static inline bool hr_gimple_take(hr_gimple_reader *reader, const char *text)
{
    size_t length = strlen(text);
    bool found = strncmp(reader->at, text, length) == 0;
    reader->at += found ? length : 0;
    return found;
}

static inline void hr_gimple_expect(hr_gimple_reader *reader, const char *text)
{
    reader->failed |= !hr_gimple_take(reader, text);
}

static inline hr_gimple_entry *hr_gimple_known(hr_gimple_reader *reader, int kind, uint64_t key)
{
    return HR_TABLE_AT(hr_gimple_entry, reader->known, (uint64_t)kind, key);
}

/* gimple_types.c */
hr_code_type hr_gimple_type(hr_gimple_reader *reader, const char *start, const char *end);

/* Gives each ambiguous register the type of what it is computed with. */
void hr_gimple_ambiguous_types_resolve(hr_gimple_reader *reader);

/* The same for the operand that takes a conversion to the type in this text. */
void hr_gimple_conversion_note(hr_gimple_reader *reader, uint32_t target, const char *start,
                               const char *end);

/* gimple_variables.c */

/* Declares a variable from text such as "double * restrict aD.12". */
void hr_gimple_declare(hr_gimple_reader *reader, const char *start, const char *end,
                       uint32_t parameter);

/* The end of the name that starts here, and a name without GCC's number for it. */
const char *hr_gimple_token_end(const char *start);
hr_name hr_gimple_plain_name(hr_gimple_reader *reader, const char *start, const char *end);

/* Takes a name, and returns its variable. */
uint32_t hr_gimple_variable(hr_gimple_reader *reader);

/* gimple_operand.c. The first three add an operand to the routine, and return its number. */
uint32_t hr_gimple_operand(hr_gimple_reader *reader);
uint32_t hr_gimple_number(hr_gimple_reader *reader);
uint32_t hr_gimple_integer(hr_gimple_reader *reader, double value);
bool hr_gimple_is_number(const char *at);

/* Goes past the bracket that closes the one just taken. */
void hr_gimple_brackets_skip(hr_gimple_reader *reader, char open, char close);

/* gimple_statement.c */

/* Takes the rest of the line, and appends its statement if it has one. The blocks that a merge
 * names are still GCC's numbers, and those of a switch are the names of labels. */
void hr_gimple_statement(hr_gimple_reader *reader);

#endif
