/* Declarations and names in GCC's dumps. A variable in memory is printed with its number, as
 * in "nD.4218"; a register is a name and a version, as in "n_7". */
#include "estimate/files/gimple_reader.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_name_part(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$' || c == '@' || c & 0x80;
}

static const char *digits_skip(const char *at)
{
    while (isdigit((unsigned char)*at))
        at++;
    return at;
}

static const char *digits_skip_back(const char *start, const char *end)
{
    while (end > start && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

const char *hr_gimple_token_end(const char *start)
{
    const char *at = start;
    for (; is_name_part(*at); at++) {
        if (at[0] != 'D' || at[1] != '.' || !isdigit((unsigned char)at[2]))
            continue;
        const char *end = digits_skip(at + 2);
        if (*end != 'D' && *end != '_')
            return end;
    }
    return at;
}

static const char *number_start(const char *start, const char *end)
{
    const char *digits = digits_skip_back(start, end);
    bool has_number = digits < end && digits - start >= 2 && !memcmp(digits - 2, "D.", 2);
    return has_number ? digits - 2 : end;
}

hr_name hr_gimple_plain_name(hr_gimple_reader *reader, const char *start, const char *end)
{
    return hr_name_of_bytes(&reader->code->names, start,
                            (size_t)(number_start(start, end) - start));
}

/* Takes off what GCC adds to the name of a global: "__grid_MOD_nx", "count.3". */
static hr_name source_name(hr_gimple_reader *reader, hr_name symbol)
{
    const char *text = hr_name_text(&reader->code->names, symbol);
    const char *module_end = reader->dump->is_fortran ? strstr(text, "_MOD_") : NULL;
    text = module_end ? module_end + 5 : text;
    return hr_name_of_bytes(&reader->code->names, text, strcspn(text, "."));
}

static uint32_t variable_add(hr_gimple_reader *reader, int kind, uint64_t key,
                             hr_code_variable variable)
{
    HR_PUSH(reader->routine.variables, variable);
    hr_gimple_known(reader, kind, key)->number = (uint32_t)reader->routine.variables.count;
    return (uint32_t)reader->routine.variables.count - 1;
}

/* The version of a register, or -1 if the token is none. */
static long version_of(const char *start, const char *end, const char **base_end)
{
    const char *digits = digits_skip_back(start, end);
    *base_end = digits - 1;
    return digits < end && digits > start && digits[-1] == '_' ? strtol(digits, NULL, 10) : -1;
}

static hr_code_variable named_variable(hr_gimple_reader *reader, const char *start, const char *end,
                                       hr_storage storage)
{
    hr_names *names = &reader->code->names;
    hr_name plain = hr_gimple_plain_name(reader, start, end);
    const char *text = hr_name_text(names, plain);
    bool is_global = storage == HR_IN_GLOBAL && plain;
    return (hr_code_variable){
        .symbol = is_global ? plain : hr_name_of_bytes(names, start, (size_t)(end - start)),
        .name = source_name(reader, plain),
        .storage = (uint8_t)storage,
        .is_users = plain && (is_global || !strchr(text, '.')),
        .parameter = HR_CODE_NONE};
}

void hr_gimple_declare(hr_gimple_reader *reader, const char *start, const char *end,
                       uint32_t parameter)
{
    const char *name = end;
    while (name > start && name[-1] != ' ')
        name--;
    const char *name_end = hr_gimple_token_end(name), *base_end;
    if (name == start || name_end == name)
        return;
    hr_code_type type = hr_gimple_type(reader, start, name);
    if (*name_end == '[')
        type = (hr_code_type){.kind = HR_TYPE_AGGREGATE, .item_bytes = type.bytes};
    long version = version_of(name, name_end, &base_end);
    if (version >= 0) {
        variable_add(reader, HR_KNOWN_VERSION, (uint64_t)version,
                     (hr_code_variable){.type = type, .parameter = HR_CODE_NONE});
        return;
    }
    bool is_static = !strncmp(start, "static ", 7) || !strncmp(start, "extern ", 7);
    hr_code_variable variable =
        named_variable(reader, name, name_end, is_static ? HR_IN_GLOBAL : HR_IN_FRAME);
    variable.type = type;
    variable.parameter = parameter;
    hr_name token = hr_name_of_bytes(&reader->code->names, name, (size_t)(name_end - name));
    uint32_t index = variable_add(reader, HR_KNOWN_TOKEN, token, variable);
    if (is_static || type.kind == HR_TYPE_AGGREGATE)
        return;
    hr_gimple_entry *first =
        hr_gimple_known(reader, HR_KNOWN_NAME, hr_gimple_plain_name(reader, name, name_end));
    if (!first->number)
        first->number = index + 1;
    else if (memcmp(&reader->routine.variables.items[first->number - 1].type, &type, sizeof type) !=
             0)
        first->value = 1;
}

static uint32_t register_find(hr_gimple_reader *reader, const char *start, const char *base_end,
                              uint64_t version)
{
    bool is_unset = hr_gimple_take(reader, "(D)");
    hr_gimple_take(reader, "(ab)");
    uint32_t number = hr_gimple_known(reader, HR_KNOWN_VERSION, version)->number;
    if (number) {
        reader->routine.variables.items[number - 1].is_unset = is_unset;
        return number - 1;
    }
    hr_name name = hr_name_of_bytes(&reader->code->names, start, (size_t)(base_end - start));
    hr_gimple_entry declared = *hr_gimple_known(reader, HR_KNOWN_NAME, name);
    hr_code_variable variable = {.parameter = HR_CODE_NONE};
    if (declared.number)
        variable = reader->routine.variables.items[declared.number - 1];
    else if (!strncmp(start, "CHAIN.", 6))
        variable =
            (hr_code_variable){.type = {.kind = HR_TYPE_POINTER}, .parameter = HR_CODE_CHAIN};
    else
        reader->failed |= !is_unset;
    variable.storage = HR_IN_REGISTER;
    variable.is_unset = is_unset;
    uint32_t index = variable_add(reader, HR_KNOWN_VERSION, version, variable);
    if (declared.value != 0 && !is_unset)
        HR_PUSH(reader->ambiguous, index);
    return index;
}

uint32_t hr_gimple_variable(hr_gimple_reader *reader)
{
    const char *start = reader->at, *base_end;
    hr_gimple_take(reader, "<retval>");
    const char *end = reader->at = hr_gimple_token_end(reader->at);
    long version = version_of(start, end, &base_end);
    if (version >= 0)
        return register_find(reader, start, base_end, (uint64_t)version);
    hr_name token = hr_name_of_bytes(&reader->code->names, start, (size_t)(end - start));
    uint32_t number = hr_gimple_known(reader, HR_KNOWN_TOKEN, token)->number;
    reader->failed |= number_start(start, end) == end && *start != '<';
    bool is_own = *start == '<' || number_start(start, end) == start;
    return number ? number - 1
                  : variable_add(
                        reader, HR_KNOWN_TOKEN, token,
                        named_variable(reader, start, end, is_own ? HR_IN_FRAME : HR_IN_GLOBAL));
}
