/* Types, as GCC's dump spells them. */
#include "base/string_list.h"
#include "estimate/files/gimple_reader.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { TYPE_LIMIT = 256 };

/* Copies a type's words without their numbers and qualifiers. */
static void type_strip(const char *at, const char *end, char text[TYPE_LIMIT])
{
    static const char qualifiers[] =
        "const volatile restrict static extern register _Atomic {ref-all}";
    size_t used = 0;
    while (at < end) {
        const char *stop = memchr(at, ' ', (size_t)(end - at));
        stop = stop ? stop : end;
        size_t length = (size_t)(stop - at);
        bool keeps = length > 0 && used + length + 2 < TYPE_LIMIT &&
                     !hr_string_listed(qualifiers, at, length);
        if (keeps && used)
            text[used++] = ' ';
        while (keeps && at < stop) {
            if (at[0] == 'D' && at[1] == '.' && isdigit((unsigned char)at[2]))
                at = at + 2 + strspn(at + 2, "0123456789");
            else
                text[used++] = *at++;
        }
        at = stop + 1;
    }
    text[used] = '\0';
}

/* The types that the compiler makes for itself, and that no object file describes. 0 bytes if it is
 * none of them. */
static hr_code_type builtin_type(const char *text)
{
    static const struct {
        const char *word;    /* the first that the name has decides */
        uint8_t kind, bytes; /* 0 bytes: they follow */
    } types[] = {
        {"integer(kind=", HR_TYPE_INTEGER, 0},
        {"unsigned(kind=", HR_TYPE_INTEGER, 0},
        {"real(kind=", HR_TYPE_REAL, 0},
        {"logical(kind=", HR_TYPE_INTEGER, 0},
        {"character(kind=", HR_TYPE_INTEGER, 0},
        {"complex(kind=", HR_TYPE_COMPLEX, 0},
        {"long double", HR_TYPE_REAL, 16},
        {"double", HR_TYPE_REAL, 8},
        {"__float128", HR_TYPE_REAL, 16},
        {"float", HR_TYPE_REAL, 4},
        {"_Float16", HR_TYPE_REAL, 2},
        {"_Float32", HR_TYPE_REAL, 4},
        {"_Float64", HR_TYPE_REAL, 8},
        {"_Float128", HR_TYPE_REAL, 16},
        {"_Bool", HR_TYPE_INTEGER, 1},
        {"char", HR_TYPE_INTEGER, 1},
        {"short", HR_TYPE_INTEGER, 2},
        {"long", HR_TYPE_INTEGER, 8},
        {"sizetype", HR_TYPE_INTEGER, 8},
        {"ssizetype", HR_TYPE_INTEGER, 8},
        {"bitsizetype", HR_TYPE_INTEGER, 16},
        {"__int128", HR_TYPE_INTEGER, 16},
        {"int", HR_TYPE_INTEGER, 4},
    };
    hr_code_type type = {.kind = HR_TYPE_INTEGER};
    type.is_unsigned = strstr(text, "unsigned") || !strcmp(text, "sizetype");
    type.is_truth = hr_starts_with(text, "logical(") || !strcmp(text, "_Bool");
    const char *bits = hr_starts_with(text, "<unnamed-") ? strchr(text, ':') : NULL;
    type.bytes = (uint8_t)(bits ? (strtoul(bits + 1, NULL, 10) + CHAR_BIT - 1) / CHAR_BIT : 0);
    for (size_t i = 0; i < HR_LENGTH(types) && !type.bytes; i++) {
        const char *start = strstr(text, types[i].word);
        const char *end = start ? start + strlen(types[i].word) : NULL;
        if (!start || (start > text && start[-1] != ' ') || (types[i].bytes && *end && *end != ' '))
            continue;
        type.kind = types[i].kind;
        type.bytes = types[i].bytes ? types[i].bytes : (uint8_t)strtol(end, NULL, 10);
        type.bytes = (uint8_t)(type.kind == HR_TYPE_COMPLEX ? 2 * type.bytes : type.bytes);
    }
    return type;
}

static hr_code_type scalar_type(hr_gimple_reader *reader, const char *text)
{
    hr_code *code = reader->code;
    hr_name name = hr_name_of(&code->names, hr_starts_with(text, "enum ") ? text + 5 : text);
    hr_code_type type =
        HR_TABLE_AT(hr_code_typedef, code->typedefs, reader->dump->unit, name)->type;
    if (type.kind && !reader->dump->is_fortran)
        return type;
    type = builtin_type(text);
    type.is_size_guessed = !type.bytes;
    type.bytes = type.bytes ? type.bytes : sizeof(double);
    return type;
}

static hr_code_type stripped_type(hr_gimple_reader *reader, char *text)
{
    char *mark = text + strcspn(text, "*&[");
    if (*mark) {
        const char *last = mark + strlen(mark) - 1;
        bool is_array = *last == ']', is_direct = !strpbrk(mark + 1, "*&") || *mark == '[';
        mark[mark > text && mark[-1] == ' ' ? -1 : 0] = '\0';
        hr_code_type item = stripped_type(reader, text);
        uint8_t item_bytes = item.is_size_guessed ? 0 : item.bytes;
        return (hr_code_type){.kind = is_array ? HR_TYPE_AGGREGATE : HR_TYPE_POINTER,
                              .bytes = is_array ? 0 : sizeof(void *),
                              .item_bytes = is_direct ? item_bytes : sizeof(void *),
                              .rank = item.rank};
    }
    if (!strncmp(text, "struct", 6) && (text[6] == ' ' || !text[6])) {
        bool describes = reader->dump->is_fortran && !strncmp(text, "struct array", 12);
        return (hr_code_type){.kind = HR_TYPE_AGGREGATE,
                              .rank = (uint8_t)(describes ? strtol(text + 12, NULL, 10) : 0),
                              .is_io_block = !strncmp(text, "struct __st_parameter", 21)};
    }
    if (!strncmp(text, "union ", 6) || *text == '}')
        return (hr_code_type){.kind = HR_TYPE_AGGREGATE};
    if (!strncmp(text, "complex ", 8)) {
        hr_code_type part = scalar_type(reader, text + 8);
        return (hr_code_type){.kind = HR_TYPE_COMPLEX, .bytes = (uint8_t)(2 * part.bytes)};
    }
    char *item = strstr(text, ") ");
    if (!hr_starts_with(text, "vector(") || !item)
        return scalar_type(reader, text);
    hr_code_type vector = scalar_type(reader, item + 2);
    vector.lanes = (uint8_t)strtol(text + 7, NULL, 10);
    return vector;
}

hr_code_type hr_gimple_type(hr_gimple_reader *reader, const char *start, const char *end)
{
    char text[TYPE_LIMIT];
    type_strip(start, end, text);
    return stripped_type(reader, text);
}

/* The operands of these statements all have one type. Returns whether that told any. A constant has
 * a kind but no size, so it is the last resort. */
static bool types_share(hr_code_routine *routine, const hr_code_statement *statement,
                        bool *is_ambiguous, bool trusts_constants)
{
    bool compares = statement->action >= HR_DO_LESS && statement->action <= HR_DO_UNEQUAL;
    if ((statement->action >= HR_DO_CHOOSE && statement->action != HR_DO_PHI) ||
        statement->converts)
        return false;
    const hr_code_operand *operands[3] = {0};
    size_t count = 0;
    if (statement->target != HR_CODE_NONE && !compares)
        operands[count++] = &routine->operands.items[statement->target];
    uint32_t stride = statement->action == HR_DO_PHI ? 2 : 1;
    bool shifts = statement->action == HR_DO_SHIFT_LEFT || statement->action == HR_DO_SHIFT_RIGHT;
    for (uint32_t i = 0; i < statement->count && count < (shifts ? 2 : 3); i += stride)
        operands[count++] = hr_code_argument(routine, statement, i);
    bool has_told = false;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count && operands[i]->kind == HR_OPERAND_REGISTER; j++) {
            hr_code_type type = hr_operand_type(routine, operands[j]);
            bool is_sure = operands[j]->kind == HR_OPERAND_REGISTER
                               ? !is_ambiguous[operands[j]->a]
                               : type.bytes || (type.kind && trusts_constants);
            if (!is_ambiguous[operands[i]->a] || !is_sure)
                continue;
            type.bytes = type.bytes ? type.bytes : 8;
            routine->variables.items[operands[i]->a].type = type;
            is_ambiguous[operands[i]->a] = false;
            has_told = true;
        }
    return has_told;
}

void hr_gimple_ambiguous_types_resolve(hr_gimple_reader *reader)
{
    enum { ROUND_LIMIT = 16 };
    if (!reader->ambiguous.count)
        return;
    bool *is_ambiguous = hr_allocate(reader->routine.variables.count, sizeof *is_ambiguous);
    HR_EACH (index, reader->ambiguous)
        is_ambiguous[*index] = true;
    bool trusts_constants = false;
    for (int round = 0; round < ROUND_LIMIT; round++) {
        bool has_told = false;
        HR_EACH (statement, reader->routine.statements)
            has_told |= types_share(&reader->routine, statement, is_ambiguous, trusts_constants);
        if (!has_told && trusts_constants)
            break;
        trusts_constants |= !has_told;
    }
    free(is_ambiguous);
    reader->ambiguous.count = 0;
}

void hr_gimple_conversion_note(hr_gimple_reader *reader, uint32_t target, const char *start,
                               const char *end)
{
    const hr_code_operand *operand = &reader->routine.operands.items[target];
    for (size_t i = reader->ambiguous.count; operand->kind == HR_OPERAND_REGISTER && i-- > 0;)
        if (reader->ambiguous.items[i] == operand->a) {
            reader->routine.variables.items[operand->a].type = hr_gimple_type(reader, start, end);
            reader->ambiguous.items[i] = reader->ambiguous.items[--reader->ambiguous.count];
            return;
        }
}
