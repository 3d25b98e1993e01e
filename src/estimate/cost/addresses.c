/* The formulas for where operands are in memory. */
#include "estimate/cost/plan.h"

#include <math.h>

/* Where a size is not known, these keep neighbours apart. */
enum { ASSUMED_STRUCT_BYTES = 64, ASSUMED_ROW_ITEMS = 1024 };

#define OPERAND(index) (&walk->routine->operands.items[index])

static const hr_code_type integer_type = {.kind = HR_TYPE_INTEGER};
static const hr_code_type pointer_type = {.kind = HR_TYPE_POINTER};

/* The store follows each item of a small array of integers. */
static void items_note(hr_walk *walk, hr_name name, hr_formula object)
{
    const hr_code_shape *shape = hr_code_shape_find(walk->plans->code, walk->routine->name, name);
    if (!shape || !shape->holds_integers || shape->item_bytes < sizeof(int))
        return;
    double items = 1;
    for (int i = 0; i < shape->rank; i++)
        items *= shape->extents[i];
    if (items <= HR_STORE_ITEMS) {
        walk->all->terms.items[object].items = (uint8_t)items;
        walk->all->terms.items[object].item_bytes = (uint8_t)shape->item_bytes;
    }
}

/* An aggregate that is passed by value is read where the caller has it. */
hr_formula hr_walk_object(hr_walk *walk, const hr_code_variable *variable)
{
    if (variable->parameter != HR_NONE && variable->type.kind == HR_TYPE_AGGREGATE)
        return hr_walk_parameter(walk, variable);
    hr_term object = {HR_F_OBJECT, true, .c = variable->symbol, .name = variable->name};
    if (variable->storage == HR_IN_GLOBAL)
        object.a = hr_code_scope(walk->plans->code, walk->routine->unit, variable->symbol);
    else
        object.b = walk->plan->number + 1;
    hr_formula address = hr_formula_make(walk->all, object);
    if (variable->type.kind <= HR_TYPE_AGGREGATE)
        items_note(walk, variable->name, address);
    return address;
}

hr_name hr_walk_array_name(const hr_walk *walk, const hr_code_operand *operand)
{
    while (operand->kind == HR_OPERAND_ITEM || operand->kind == HR_OPERAND_POINTEE ||
           operand->kind == HR_OPERAND_ADDRESS)
        operand = OPERAND(operand->a);
    if (operand->kind == HR_OPERAND_FIELD)
        return operand->b;
    const hr_code_variable *variable = hr_operand_variable(walk->routine, operand);
    return variable ? variable->name : 0;
}

double hr_walk_item_bytes(const hr_walk *walk, const hr_code_operand *item, int later)
{
    hr_name name = hr_walk_array_name(walk, item);
    if (name == walk->all->dim && walk->routine->is_fortran)
        return HR_DIM_BYTES;
    const hr_code_operand *array = OPERAND(item->a);
    int level = 0;
    for (; array->kind == HR_OPERAND_ITEM; array = OPERAND(array->a))
        level++;
    const hr_code_shape *shape = hr_code_shape_find(walk->plans->code, walk->routine->name, name);
    double bytes = shape && array->kind != HR_OPERAND_POINTEE ? shape->item_bytes : 0;
    for (int i = level + 1; shape && !walk->routine->is_fortran && i < shape->rank; i++)
        bytes *= shape->extents[i];
    const hr_code_variable *variable = hr_operand_variable(walk->routine, item);
    if (bytes == 0 && !later && variable && array->kind != HR_OPERAND_FIELD)
        bytes = variable->type.item_bytes;
    if (bytes > 0)
        return bytes;
    return later ? sizeof(double) * pow(ASSUMED_ROW_ITEMS, later) : ASSUMED_STRUCT_BYTES;
}

static bool is_common_block(const hr_walk *walk, const hr_code_operand *operand)
{
    if (operand->kind != HR_OPERAND_VARIABLE || !walk->routine->is_fortran)
        return false;
    hr_name symbol = walk->routine->variables.items[operand->a].symbol;
    return HR_TABLE_AT(hr_code_member, walk->plans->code->members, symbol, 0)->name;
}

static hr_formula address_find(hr_walk *walk, const hr_code_operand *operand, double bytes,
                               int later)
{
    hr_formulas *all = walk->all;
    switch (operand->kind) {
    case HR_OPERAND_STRING:
        return hr_formula_make(all, (hr_term){HR_F_STRING, true, .name = operand->a});
    case HR_OPERAND_LITERAL:
        return hr_formula_make(all, (hr_term){HR_F_OBJECT, true, UINT32_MAX,
                                              .c = hr_formula_constant(all, operand->value)});
    case HR_OPERAND_VARIABLE:
        return hr_walk_object(walk, &walk->routine->variables.items[operand->a]);
    case HR_OPERAND_POINTEE: {
        hr_formula pointer = hr_walk_value(walk, OPERAND(operand->a), pointer_type);
        return hr_formula_sum(all, operand->value, all->one, pointer);
    }
    case HR_OPERAND_FIELD: {
        hr_formula whole = address_find(walk, OPERAND(operand->a), 0, 0);
        hr_formula field =
            hr_formula_make(all, (hr_term){HR_F_FIELD, true, whole, .name = operand->b});
        if (is_common_block(walk, OPERAND(operand->a)))
            items_note(walk, operand->b, field);
        return field;
    }
    case HR_OPERAND_ITEM: {
        hr_formula index = hr_walk_value(walk, OPERAND(operand->b), integer_type);
        index = hr_formula_sum(all, -operand->value, all->one, index);
        hr_formula array = address_find(walk, OPERAND(operand->a), 0, later + 1);
        return hr_formula_sum(all, bytes > 0 ? bytes : hr_walk_item_bytes(walk, operand, later),
                              index, array);
    }
    default:
        return hr_formula_unknown(all, hr_walk_cause(walk), operand->kind, true);
    }
}

hr_formula hr_walk_address(hr_walk *walk, const hr_code_operand *operand, double bytes)
{
    return walk->addresses[operand - walk->routine->operands.items] =
               hr_formula_unwrapped(walk->all, address_find(walk, operand, bytes, 0), UINT32_MAX);
}
