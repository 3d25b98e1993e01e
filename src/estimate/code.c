#include "estimate/code.h"

#include <stdlib.h>

uint32_t hr_code_scope(hr_code *code, uint32_t unit, hr_name symbol)
{
    return HR_TABLE_AT(hr_code_symbol, code->symbols, unit + 1, symbol)->is_defined ? unit + 1 : 0;
}

const hr_code_shape *hr_code_shape_find(hr_code *code, hr_name routine, hr_name array)
{
    const hr_code_shape *shape = HR_TABLE_AT(hr_code_shape, code->shapes, routine, array);
    if (!shape->rank)
        shape = HR_TABLE_AT(hr_code_shape, code->shapes, 0, array);
    return shape->rank > 0 ? shape : NULL;
}

void hr_code_free(hr_code *code)
{
    HR_EACH (routine, code->routines) {
        free(routine->variables.items);
        free(routine->operands.items);
        free(routine->arguments.items);
        free(routine->statements.items);
        free(routine->blocks.items);
        free(routine->successors.items);
    }
    free(code->routines.items);
    free(code->shapes.entries);
    free(code->typedefs.entries);
    free(code->fields.entries);
    free(code->members.entries);
    free(code->symbols.entries);
    hr_names_free(&code->names);
    *code = (hr_code){0};
}

hr_code_type hr_operand_type(const hr_code_routine *routine, const hr_code_operand *operand)
{
    switch (operand->kind) {
    case HR_OPERAND_INTEGER:
        return (hr_code_type){.kind = HR_TYPE_INTEGER};
    case HR_OPERAND_REAL:
        return (hr_code_type){.kind = HR_TYPE_REAL};
    case HR_OPERAND_ADDRESS:
        return (hr_code_type){.kind = HR_TYPE_POINTER};
    case HR_OPERAND_REGISTER:
    case HR_OPERAND_VARIABLE:
        return routine->variables.items[operand->a].type;
    default:
        return (hr_code_type){0};
    }
}

hr_code_type hr_statement_type(const hr_code_routine *routine, const hr_code_statement *statement)
{
    bool compares = statement->action >= HR_DO_LESS && statement->action <= HR_DO_UNEQUAL;
    hr_code_type type = {0};
    if (statement->target != HR_CODE_NONE && !compares)
        type = hr_operand_type(routine, &routine->operands.items[statement->target]);
    if (statement->action >= HR_DO_OTHER)
        return type;
    for (uint32_t i = 0; i < statement->count && !type.bytes; i++) {
        hr_code_type other = hr_operand_type(routine, hr_code_argument(routine, statement, i));
        type = other.bytes || !type.kind ? other : type;
    }
    return type;
}

const hr_code_variable *hr_operand_variable(const hr_code_routine *routine,
                                            const hr_code_operand *operand)
{
    while (operand->kind == HR_OPERAND_ADDRESS || operand->kind >= HR_OPERAND_POINTEE)
        operand = &routine->operands.items[operand->a];
    bool is_variable = operand->kind == HR_OPERAND_VARIABLE || operand->kind == HR_OPERAND_REGISTER;
    return is_variable ? &routine->variables.items[operand->a] : NULL;
}
