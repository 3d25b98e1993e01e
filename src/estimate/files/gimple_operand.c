/* The operands of a statement in GCC's dump. */
#include "base/string_list.h"
#include "estimate/files/gimple_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { DEPTH_LIMIT = 200 };

#define take hr_gimple_take
#define expect hr_gimple_expect

static uint32_t operand_add(hr_gimple_reader *reader, hr_code_operand operand)
{
    HR_PUSH(reader->routine.operands, operand);
    return (uint32_t)reader->routine.operands.count - 1;
}

uint32_t hr_gimple_integer(hr_gimple_reader *reader, double value)
{
    return operand_add(reader, (hr_code_operand){HR_OPERAND_INTEGER, .value = value});
}

void hr_gimple_brackets_skip(hr_gimple_reader *reader, char open, char close)
{
    int depth = 1;
    for (; *reader->at && depth; reader->at++)
        depth += hr_bracket_step(*reader->at, open, close);
    reader->failed |= depth != 0;
}

uint32_t hr_gimple_number(hr_gimple_reader *reader)
{
    const char *start = reader->at;
    char *end;
    if (take(reader, "0x") || take(reader, "-0x")) { /* too wide for decimals, and for a count */
        reader->at += strspn(reader->at, "0123456789abcdef");
        return hr_gimple_integer(reader, NAN);
    }
    /* The wrap makes small negative numbers of the offsets that are printed as huge ones. */
    double value = (double)(int64_t)strtoull(start, &end, 10);
    bool is_real = *end == '.' || *end == 'e' || end == start;
    reader->at = is_real ? start + strspn(start, "0123456789.e+-InfNa") : end;
    if (!is_real)
        take(reader, "B");
    take(reader, "(OVF)");
    return is_real ? operand_add(reader, (hr_code_operand){.kind = HR_OPERAND_REAL})
                   : hr_gimple_integer(reader, value);
}

static uint32_t string_read(hr_gimple_reader *reader)
{
    const char *start = reader->at;
    while (*reader->at && *reader->at != '"')
        reader->at += reader->at[0] == '\\' && reader->at[1] ? 2 : 1;
    hr_name text = hr_name_of_bytes(&reader->code->names, start, (size_t)(reader->at - start));
    expect(reader, "\"");
    return operand_add(reader, (hr_code_operand){HR_OPERAND_STRING, .a = text});
}

/* MEM <type> [(type)pointer + 8B], of which the first type and the offset may be missing. */
static uint32_t memory_read(hr_gimple_reader *reader)
{
    hr_code_operand pointee = {.kind = HR_OPERAND_POINTEE};
    if (take(reader, " <")) {
        const char *type = reader->at;
        hr_gimple_brackets_skip(reader, '<', '>');
        const char *length = memrchr(type, '[', (size_t)(reader->at - type));
        if (length && memmem(type, (size_t)(length - type), "char", 4))
            pointee.b = (uint32_t)strtoul(length + (strncmp(length, "[1:", 3) ? 1 : 3), NULL, 10);
        expect(reader, " ");
    }
    expect(reader, "[(");
    hr_gimple_brackets_skip(reader, '(', ')');
    pointee.a = hr_gimple_operand(reader);
    if (take(reader, " + ")) {
        uint32_t offset = hr_gimple_number(reader);
        pointee.value = reader->routine.operands.items[offset].value;
    }
    if (take(reader, " clique "))
        reader->at += strcspn(reader->at, "]");
    expect(reader, "]");
    return operand_add(reader, pointee);
}

/* A part of a value, or another view of it, stands for the whole. */
static uint32_t part_read(hr_gimple_reader *reader, const char *part)
{
    uint32_t whole = hr_gimple_operand(reader);
    hr_gimple_brackets_skip(reader, '<', '>');
    if (!hr_operand_is_memory(&reader->routine.operands.items[whole]) || !*part)
        return whole;
    return operand_add(reader, (hr_code_operand){HR_OPERAND_FIELD, .a = whole,
                                                 .b = hr_name_of(&reader->code->names, part)});
}

static uint32_t name_read(hr_gimple_reader *reader)
{
    const char *start = reader->at, *end = hr_gimple_token_end(start);
    const char *dot = memrchr(start, '.', (size_t)(end - start));
    bool is_numbered = dot && dot > start && dot[1 + strspn(dot + 1, "0123456789")] != '_';
    if (is_numbered && dot[-1] == 'C') {
        reader->at = end;
        hr_gimple_entry *literal =
            HR_TABLE_AT(hr_gimple_entry, reader->literals, 0, strtoull(dot + 1, NULL, 10));
        return operand_add(
            reader,
            (hr_code_operand){HR_OPERAND_LITERAL, .value = literal->number ? literal->value : NAN});
    }
    if (is_numbered && dot[-1] == 'L') {
        reader->at = end;
        return operand_add(reader, (hr_code_operand){.kind = HR_OPERAND_OPAQUE});
    }
    uint32_t variable = hr_gimple_variable(reader);
    bool is_register = reader->routine.variables.items[variable].storage == HR_IN_REGISTER;
    return operand_add(
        reader,
        (hr_code_operand){is_register ? HR_OPERAND_REGISTER : HR_OPERAND_VARIABLE, .a = variable});
}

/* Returns HR_CODE_NONE if the operand is none of those that GCC spells with a word. */
static uint32_t worded_read(hr_gimple_reader *reader)
{
    static const char *const parts[][2] = {{"REALPART_EXPR <", "re"},
                                           {"IMAGPART_EXPR <", "im"},
                                           {"BIT_FIELD_REF <", "bits"},
                                           {"WITH_SIZE_EXPR <", ""}};
    for (size_t i = 0; i < HR_LENGTH(parts); i++)
        if (take(reader, parts[i][0]))
            return part_read(reader, parts[i][1]);
    if (!strncmp(reader->at, "MEM[", 4) || !strncmp(reader->at, "MEM <", 5)) {
        reader->at += 3;
        return memory_read(reader);
    }
    if (take(reader, "VIEW_CONVERT_EXPR<")) {
        hr_gimple_brackets_skip(reader, '<', '>');
        return hr_gimple_operand(reader);
    }
    if (take(reader, "__complex__ (")) {
        hr_gimple_brackets_skip(reader, '(', ')');
        return operand_add(reader, (hr_code_operand){.kind = HR_OPERAND_REAL});
    }
    bool is_special = !strncmp(reader->at, "Inf", 3) || !strncmp(reader->at, "Nan", 3);
    return is_special && hr_gimple_token_end(reader->at) == reader->at + 3
               ? hr_gimple_number(reader)
               : HR_CODE_NONE;
}

bool hr_gimple_is_number(const char *at)
{
    return isdigit((unsigned char)at[*at == '-' ? 1 : 0]) || !strncmp(at, "-Inf", 4) ||
           !strncmp(at, "-Nan", 4);
}

static uint32_t primary_read(hr_gimple_reader *reader)
{
    take(reader, " "); /* before Inf and Nan */
    if (hr_gimple_is_number(reader->at))
        return hr_gimple_number(reader);
    if (take(reader, "\""))
        return string_read(reader);
    if (take(reader, "(")) {
        uint32_t inner = hr_gimple_operand(reader);
        expect(reader, ")");
        return inner;
    }
    if (take(reader, "{")) {
        hr_operand_kind kind = *reader->at == '}' ? HR_OPERAND_ZEROS : HR_OPERAND_OPAQUE;
        hr_gimple_brackets_skip(reader, '{', '}');
        return operand_add(reader, (hr_code_operand){.kind = kind});
    }
    bool may_be_word = isupper((unsigned char)*reader->at) || !strncmp(reader->at, "__c", 3);
    uint32_t worded = may_be_word ? worded_read(reader) : HR_CODE_NONE;
    return worded != HR_CODE_NONE ? worded : name_read(reader);
}

static uint32_t field_read(hr_gimple_reader *reader, uint32_t whole)
{
    const char *start = reader->at;
    reader->at = hr_gimple_token_end(start);
    reader->failed |= reader->at == start;
    hr_name name = hr_gimple_plain_name(reader, start, reader->at);
    if (take(reader, "{off: "))
        hr_gimple_brackets_skip(reader, '{', '}');
    return operand_add(reader, (hr_code_operand){HR_OPERAND_FIELD, .a = whole, .b = name});
}

static uint32_t item_read(hr_gimple_reader *reader, uint32_t array)
{
    hr_code_operand item = {HR_OPERAND_ITEM, .a = array, .b = hr_gimple_operand(reader)};
    take(reader, " ...");
    expect(reader, "]");
    if (take(reader, "{lb: ")) {
        item.value = (double)strtol(reader->at, NULL, 10);
        hr_gimple_brackets_skip(reader, '{', '}');
    }
    return operand_add(reader, item);
}

uint32_t hr_gimple_operand(hr_gimple_reader *reader)
{
    reader->failed |= ++reader->depth > DEPTH_LIMIT;
    uint32_t operand;
    if (reader->failed) {
        operand = hr_gimple_integer(reader, 0);
    } else if (*reader->at == '&' || *reader->at == '*') {
        hr_operand_kind kind = *reader->at++ == '&' ? HR_OPERAND_ADDRESS : HR_OPERAND_POINTEE;
        operand = operand_add(reader, (hr_code_operand){kind, .a = hr_gimple_operand(reader)});
    } else {
        operand = primary_read(reader);
    }
    while (!reader->failed) {
        if (take(reader, "->"))
            operand = field_read(
                reader, operand_add(reader, (hr_code_operand){HR_OPERAND_POINTEE, .a = operand}));
        else if (take(reader, "."))
            operand = field_read(reader, operand);
        else if (take(reader, "["))
            operand = item_read(reader, operand);
        else
            break;
    }
    reader->depth--;
    return operand;
}
