/* Types, as GCC's dump spells them. */
#include "base/string_list.h"
#include "estimate/files/gimple_reader.h"

#include <ctype.h>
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

static hr_code_type scalar_type(hr_gimple_reader *reader, const char *text)
{
    static const struct {
        const char *start;
        uint8_t kind, bytes; /* 0 bytes: they follow */
    } types[] = {
        {"integer(kind=", HR_TYPE_INTEGER, 0},
        {"real(kind=", HR_TYPE_REAL, 0},
        {"logical(kind=", HR_TYPE_INTEGER, 0},
        {"character(kind=", HR_TYPE_INTEGER, 0},
        {"complex(kind=", HR_TYPE_COMPLEX, 0},
        {"double", HR_TYPE_REAL, 8},
        {"float", HR_TYPE_REAL, 4},
        {"long double", HR_TYPE_REAL, 16},
        {"_Float16", HR_TYPE_REAL, 2},
        {"_Float32", HR_TYPE_REAL, 4},
        {"_Float64", HR_TYPE_REAL, 8},
        {"_Float128", HR_TYPE_REAL, 16},
        {"__float128", HR_TYPE_REAL, 16},
        {"char", HR_TYPE_INTEGER, 1},
        {"signed char", HR_TYPE_INTEGER, 1},
        {"unsigned char", HR_TYPE_INTEGER, 1},
        {"_Bool", HR_TYPE_INTEGER, 1},
        {"short int", HR_TYPE_INTEGER, 2},
        {"int", HR_TYPE_INTEGER, 4},
        {"unsigned int", HR_TYPE_INTEGER, 4},
    };
    hr_code_type type = {.kind = HR_TYPE_INTEGER, .bytes = 8};
    type.is_unsigned = strstr(text, "unsigned") || !strcmp(text, "sizetype");
    type.is_truth = !strncmp(text, "logical(", 8) || !strcmp(text, "_Bool");
    for (size_t i = 0; i < HR_LENGTH(types); i++) {
        size_t length = strlen(types[i].start);
        if (strncmp(text, types[i].start, length) != 0 || (types[i].bytes && text[length]))
            continue;
        type.kind = types[i].kind;
        type.bytes = types[i].bytes ? types[i].bytes : (uint8_t)strtol(text + length, NULL, 10);
        type.bytes = (uint8_t)(type.kind == HR_TYPE_COMPLEX ? 2 * type.bytes : type.bytes);
        return type;
    }
    hr_code *code = reader->code;
    hr_name name = hr_name_of(&code->names, text);
    hr_code_type named =
        HR_TABLE_AT(hr_code_typedef, code->typedefs, reader->dump->unit, name)->type;
    return named.kind ? named : type;
}

static hr_code_type stripped_type(hr_gimple_reader *reader, char *text)
{
    char *mark = text + strcspn(text, "*&[");
    if (*mark) {
        const char *last = mark + strlen(mark) - 1;
        bool is_array = *last == ']', is_direct = !strpbrk(mark + 1, "*&") || *mark == '[';
        mark[mark > text && mark[-1] == ' ' ? -1 : 0] = '\0';
        hr_code_type item = stripped_type(reader, text);
        return (hr_code_type){.kind = is_array ? HR_TYPE_AGGREGATE : HR_TYPE_POINTER,
                              .bytes = is_array ? 0 : sizeof(void *),
                              .item_bytes = is_direct ? item.bytes : sizeof(void *),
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

/* The operands of these statements all have one type. */
static void types_share(hr_code_routine *routine, const hr_code_statement *statement,
                        bool *is_ambiguous)
{
    bool compares = statement->action >= HR_DO_LESS && statement->action <= HR_DO_UNEQUAL;
    if (statement->action >= HR_DO_CHOOSE && statement->action != HR_DO_PHI)
        return;
    const hr_code_operand *operands[3] = {0};
    size_t count = 0;
    if (statement->target != HR_CODE_NONE && !compares)
        operands[count++] = &routine->operands.items[statement->target];
    uint32_t stride = statement->action == HR_DO_PHI ? 2 : 1;
    for (uint32_t i = 0; i < statement->count && count < 3; i += stride)
        operands[count++] = hr_code_argument(routine, statement, i);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count && operands[i]->kind == HR_OPERAND_REGISTER; j++) {
            hr_code_type type = hr_operand_type(routine, operands[j]);
            bool is_sure = operands[j]->kind == HR_OPERAND_REGISTER ? !is_ambiguous[operands[j]->a]
                                                                    : type.kind != 0;
            if (!is_ambiguous[operands[i]->a] || !is_sure)
                continue;
            type.bytes = type.bytes ? type.bytes : 8;
            routine->variables.items[operands[i]->a].type = type;
            is_ambiguous[operands[i]->a] = false;
        }
}

void hr_gimple_ambiguous_types_resolve(hr_gimple_reader *reader)
{
    if (!reader->ambiguous.count)
        return;
    bool *is_ambiguous = hr_allocate(reader->routine.variables.count, sizeof *is_ambiguous);
    HR_EACH (index, reader->ambiguous)
        is_ambiguous[*index] = true;
    /* A copy may be a conversion, so it is the last resort. */
    for (int round = 0; round < 4; round++)
        HR_EACH (statement, reader->routine.statements)
            if (statement->action != HR_DO_COPY || round >= 2)
                types_share(&reader->routine, statement, is_ambiguous);
    free(is_ambiguous);
    reader->ambiguous.count = 0;
}
