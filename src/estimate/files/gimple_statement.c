/* One statement of GCC's dump. */
#include "estimate/files/gimple_reader.h"

#include <math.h>

#define take hr_gimple_take
#define expect hr_gimple_expect

typedef struct {
    const char *text;
    hr_code_action action;
} spelling;

static void argument_add(hr_gimple_reader *reader, uint32_t operand)
{
    HR_PUSH(reader->routine.arguments, operand);
}

static void list_read(hr_gimple_reader *reader, const char *end)
{
    if (take(reader, end))
        return;
    do
        argument_add(reader, hr_gimple_operand(reader));
    while (take(reader, ", "));
    expect(reader, end);
}

static const spelling *spelling_take(hr_gimple_reader *reader, const spelling *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (take(reader, list[i].text))
            return &list[i];
    return NULL;
}

static hr_code_action binary_read(hr_gimple_reader *reader)
{
    static const spelling operators[] = {
        {" + ", HR_DO_ADD},          {" * ", HR_DO_MUL},         {" - ", HR_DO_SUB},
        {" / ", HR_DO_DIV},          {" != ", HR_DO_UNEQUAL},    {" == ", HR_DO_EQUAL},
        {" < ", HR_DO_LESS},         {" <= ", HR_DO_AT_MOST},    {" > ", HR_DO_GREATER},
        {" >= ", HR_DO_AT_LEAST},    {" & ", HR_DO_AND},         {" | ", HR_DO_OR},
        {" ^ ", HR_DO_XOR},          {" % ", HR_DO_MOD},         {" << ", HR_DO_SHIFT_LEFT},
        {" >> ", HR_DO_SHIFT_RIGHT}, {" /[ex] ", HR_DO_DIV},     {" /[fl] ", HR_DO_DIV},
        {" /[cl] ", HR_DO_OTHER},    {" %[fl] ", HR_DO_OTHER},   {" r<< ", HR_DO_OTHER},
        {" r>> ", HR_DO_OTHER},      {" unord ", HR_DO_UNEQUAL}, {" ord ", HR_DO_EQUAL},
        {" u< ", HR_DO_LESS},        {" u<= ", HR_DO_AT_MOST},   {" u> ", HR_DO_GREATER},
        {" u>= ", HR_DO_AT_LEAST},   {" u== ", HR_DO_EQUAL},     {" <> ", HR_DO_UNEQUAL},
    };
    const spelling *found = spelling_take(reader, operators, HR_LENGTH(operators));
    if (found)
        argument_add(reader, hr_gimple_operand(reader));
    return found ? found->action : HR_DO_COPY;
}

static void call_read(hr_gimple_reader *reader, hr_code_statement *statement)
{
    statement->action = HR_DO_CALL;
    list_read(reader, ")");
    expect(reader, ";");
    if (take(reader, " [static-chain: "))
        statement->chain = hr_gimple_operand(reader);
    reader->at += strlen(reader->at); /* remarks on how it is called */
}

static void value_read(hr_gimple_reader *reader, hr_code_statement *statement)
{
    static const spelling listed[] = {
        {"MAX_EXPR <", HR_DO_MAX},        {"MIN_EXPR <", HR_DO_MIN},
        {"ABS_EXPR <", HR_DO_ABS},        {"ABSU_EXPR <", HR_DO_ABS},
        {"COMPLEX_EXPR <", HR_DO_OTHER},  {"VEC_PERM_EXPR <", HR_DO_OTHER},
        {"VEC_COND_EXPR <", HR_DO_OTHER}, {"BIT_INSERT_EXPR <", HR_DO_OTHER}};
    static const spelling prefixes[] = {
        {"-", HR_DO_NEGATE}, {"~", HR_DO_INVERT}, {"[conj_expr] ", HR_DO_NEGATE}};
    const spelling *found = spelling_take(reader, listed, HR_LENGTH(listed));
    if (found) {
        statement->action = found->action;
        list_read(reader, ">;");
        reader->failed |= reader->routine.arguments.count - statement->first <
                          (found->action == HR_DO_MAX || found->action == HR_DO_MIN ? 2 : 1);
        return;
    }
    if (take(reader, ".")) { /* one of GCC's internal functions */
        reader->at = strchrnul(reader->at, '\0');
        statement->action = HR_DO_OTHER;
        return;
    }
    found = hr_gimple_is_number(reader->at) ? NULL
                                            : spelling_take(reader, prefixes, HR_LENGTH(prefixes));
    const char *start = reader->at;
    if (take(reader, "(")) {
        hr_gimple_brackets_skip(reader, '(', ')');
        statement->converts = *reader->at == ' ' && start[1] != '*';
        if (statement->converts && statement->target != HR_CODE_NONE)
            hr_gimple_conversion_note(reader, statement->target, start + 1, reader->at - 1);
        reader->at = statement->converts ? reader->at + 1 : start;
    }
    argument_add(reader, hr_gimple_operand(reader));
    if (take(reader, " (")) {
        call_read(reader, statement);
        return;
    }
    statement->action = found ? found->action : binary_read(reader);
    if (statement->action == HR_DO_COPY && take(reader, " ? ")) {
        statement->action = HR_DO_CHOOSE;
        argument_add(reader, hr_gimple_operand(reader));
        expect(reader, " : ");
        argument_add(reader, hr_gimple_operand(reader));
    }
    expect(reader, ";");
}

static void phi_read(hr_gimple_reader *reader, hr_code_statement *statement)
{
    statement->action = HR_DO_PHI;
    statement->target = hr_gimple_operand(reader);
    reader->failed = reader->failed ||
                     reader->routine.operands.items[statement->target].kind != HR_OPERAND_REGISTER;
    expect(reader, " = PHI <");
    do {
        argument_add(reader, hr_gimple_operand(reader));
        expect(reader, "(");
        argument_add(reader, hr_gimple_number(reader));
        expect(reader, ")");
    } while (!reader->failed && take(reader, ", "));
    expect(reader, ">");
}

static void switch_read(hr_gimple_reader *reader, hr_code_statement *statement)
{
    statement->action = HR_DO_SWITCH;
    argument_add(reader, hr_gimple_operand(reader));
    expect(reader, ") <");
    do {
        uint32_t least =
            take(reader, "case ") ? hr_gimple_number(reader) : hr_gimple_integer(reader, NAN);
        argument_add(reader, least);
        argument_add(reader, take(reader, " ... ") ? hr_gimple_number(reader) : least);
        take(reader, "default");
        expect(reader, ": ");
        size_t length = strcspn(reader->at, " ");
        hr_name label = hr_name_of_bytes(&reader->code->names, reader->at, length);
        argument_add(reader, hr_gimple_integer(reader, label));
        reader->at += length;
        expect(reader, " [");
        hr_gimple_brackets_skip(reader, '[', ']');
    } while (!reader->failed && take(reader, ", "));
    expect(reader, ">");
}

/* Returns false for the end of a variable's life, which does nothing. */
static bool assignment_read(hr_gimple_reader *reader, hr_code_statement *statement)
{
    if (*reader->at == '.') {
        value_read(reader, statement);
        return true;
    }
    uint32_t first = hr_gimple_operand(reader);
    if (take(reader, " (")) {
        argument_add(reader, first);
        call_read(reader, statement);
        return true;
    }
    statement->target = first;
    if (!take(reader, " ={v} "))
        expect(reader, " = ");
    if (take(reader, "{CLOBBER"))
        return false;
    value_read(reader, statement);
    return true;
}

void hr_gimple_statement(hr_gimple_reader *reader)
{
    /* Jumps are known from each block's successors. */
    static const char *const idle[] = {"goto ", "// predicted ", "GIMPLE_NOP", "resx "};
    if (take(reader, "__asm__")) { /* with no text, it is only a barrier to the optimiser */
        const char *text = strchr(reader->at, '"');
        reader->routine.has_assembly |= !text || text[1] != '"';
        return;
    }
    for (size_t i = 0; i < HR_LENGTH(idle); i++)
        if (take(reader, idle[i]))
            return;
    hr_code_routine *routine = &reader->routine;
    hr_code_statement statement = {.target = HR_CODE_NONE,
                                   .first = (uint32_t)routine->arguments.count,
                                   .chain = HR_CODE_NONE,
                                   .file = reader->file,
                                   .line = reader->line};
    if (take(reader, "# ")) {
        phi_read(reader, &statement);
    } else if (take(reader, "if (")) {
        argument_add(reader, hr_gimple_operand(reader));
        statement.action = binary_read(reader);
        reader->failed |= statement.action < HR_DO_LESS || statement.action > HR_DO_UNEQUAL;
        expect(reader, ")");
    } else if (take(reader, "switch (")) {
        switch_read(reader, &statement);
    } else if (take(reader, "return;") || take(reader, "return ")) {
        statement.action = HR_DO_RETURN;
        if (*reader->at)
            list_read(reader, ";");
    } else if (!assignment_read(reader, &statement)) {
        return;
    }
    reader->failed |= *reader->at != '\0';
    statement.count = (uint32_t)routine->arguments.count - statement.first;
    HR_PUSH(routine->statements, statement);
}
