/* The formulas for operands, and what one statement does to registers and memory. */
#include "base/string_list.h"
#include "estimate/cost/plan.h"

#include <math.h>
#include <string.h>

#define TERM(formula) (walk->all->terms.items[formula])
#define OPERAND(index) (&walk->routine->operands.items[index])

static const hr_code_type integer_type = {.kind = HR_TYPE_INTEGER};

hr_formula hr_walk_cause(hr_walk *walk)
{
    return hr_formula_make(
        walk->all, (hr_term){HR_F_UNKNOWN, .b = walk->plan->number + 1, .c = walk->statement});
}

hr_formula hr_walk_parameter(hr_walk *walk, const hr_code_variable *variable)
{
    return hr_formula_make(walk->all,
                           (hr_term){HR_F_PARAMETER, variable->type.kind != HR_TYPE_INTEGER,
                                     .c = variable->parameter, .name = variable->name});
}

static hr_formula register_value(hr_walk *walk, uint32_t number)
{
    const hr_code_variable *variable = &walk->routine->variables.items[number];
    if (variable->is_unset && variable->parameter != HR_NONE)
        return hr_walk_parameter(walk, variable);
    hr_formula value = walk->values[number];
    if (!value)
        return hr_formula_make(walk->all,
                               (hr_term){HR_F_UNDEFINED, variable->type.kind == HR_TYPE_POINTER,
                                         .a = hr_walk_object(walk, variable)});
    for (uint32_t home = walk->homes[number];
         TERM(value).loops && !hr_plan_holds(walk->plan, home, walk->loop);
         home = walk->plan->loops.items[home].parent)
        value = hr_walk_after(walk, home, value);
    return value;
}

/* Open MPI's datatypes in C are objects. They become handles that hold their size, as MPICH's do.
 */
static hr_formula address_value(hr_walk *walk, const hr_code_operand *object, double bytes)
{
    static const struct {
        const char *name;
        int bytes;
    } types[] = {{"double", 8}, {"float", 4},         {"int", 4},      {"unsigned", 4},
                 {"long", 8},   {"unsigned_long", 8}, {"char", 1},     {"byte", 1},
                 {"short", 2},  {"long_long_int", 8}, {"int32_t", 4},  {"int64_t", 8},
                 {"packed", 1}, {"unsigned_char", 1}, {"uint64_t", 8}, {"c_double_complex", 16}};
    const char *name =
        object->kind != HR_OPERAND_VARIABLE
            ? ""
            : hr_name_text(walk->all->names, walk->routine->variables.items[object->a].name);
    for (size_t i = 0; !strncmp(name, "ompi_mpi_", 9) && i < HR_LENGTH(types); i++)
        if (!strcmp(name + 9, types[i].name))
            return hr_formula_constant(walk->all, 0x4c000000 | types[i].bytes << 8);
    return hr_walk_address(walk, object, bytes);
}

hr_formula hr_walk_value(hr_walk *walk, const hr_code_operand *operand, hr_code_type type)
{
    if (operand->kind == HR_OPERAND_INTEGER)
        return hr_formula_constant(walk->all, operand->value);
    if (operand->kind == HR_OPERAND_STRING) /* GCC prints the address of a C string with no & */
        return hr_walk_address(walk, operand, 0);
    if (operand->kind == HR_OPERAND_ADDRESS)
        return address_value(walk, OPERAND(operand->a), type.item_bytes);
    if (hr_type_is_floating(hr_operand_type(walk->routine, operand)) ||
        operand->kind < HR_OPERAND_REGISTER)
        return hr_formula_unknown(walk->all, hr_walk_cause(walk), 0, false);
    if (operand->kind == HR_OPERAND_REGISTER)
        return register_value(walk, operand->a);
    hr_formula value =
        hr_store_load(&walk->plan->store, walk->state, hr_walk_address(walk, operand, type.bytes),
                      type.kind == HR_TYPE_POINTER);
    /* The items of a Fortran pointer from elsewhere are taken to be of the commonest size. */
    bool is_span = walk->routine->is_fortran && operand->kind == HR_OPERAND_FIELD &&
                   type.bytes == sizeof(size_t) &&
                   !strcmp(hr_name_text(walk->all->names, operand->b), "span");
    return is_span && TERM(value).op != HR_F_CONSTANT
               ? hr_formula_constant(walk->all, sizeof(double))
               : value;
}

static hr_formula comparison(hr_walk *walk, hr_code_action action, hr_formula a, hr_formula b,
                             bool is_unsigned)
{
    hr_formulas *all = walk->all;
    static const hr_code_action opposites[HR_DO_KINDS] = {[HR_DO_UNEQUAL] = HR_DO_EQUAL,
                                                          [HR_DO_AT_MOST] = HR_DO_GREATER,
                                                          [HR_DO_AT_LEAST] = HR_DO_LESS};
    hr_formula excess = hr_formula_sum(all, -1, b, a);
    if (opposites[action])
        return hr_formula_of(all, HR_F_NOT, comparison(walk, opposites[action], a, b, is_unsigned),
                             0);
    if (action == HR_DO_EQUAL)
        return hr_formula_of(all, HR_F_ZERO, excess, 0);
    hr_formula holds = hr_formula_of(
        all, HR_F_POSITIVE,
        action == HR_DO_LESS ? hr_formula_sum(all, -1, excess, all->zero) : excess, 0);
    /* GCC tests a range in one unsigned comparison, where what is below it wraps round. */
    if (!is_unsigned || TERM(b).op != HR_F_CONSTANT || action != HR_DO_GREATER ||
        TERM(a).op == HR_F_CARRIED)
        return holds;
    return hr_formula_of(all, HR_F_OR, holds, comparison(walk, HR_DO_LESS, a, all->zero, false));
}

hr_formula hr_walk_compute(hr_walk *walk, const hr_code_statement *statement)
{
    static const hr_formula_op ops[HR_DO_KINDS] = {[HR_DO_MUL] = HR_F_PRODUCT,
                                                   [HR_DO_DIV] = HR_F_QUOTIENT,
                                                   [HR_DO_MOD] = HR_F_REMAINDER,
                                                   [HR_DO_MIN] = HR_F_MIN,
                                                   [HR_DO_MAX] = HR_F_MAX,
                                                   [HR_DO_SHIFT_LEFT] = HR_F_SHIFT_LEFT,
                                                   [HR_DO_SHIFT_RIGHT] = HR_F_SHIFT_RIGHT,
                                                   [HR_DO_AND] = HR_F_BIT_AND,
                                                   [HR_DO_OR] = HR_F_BIT_OR,
                                                   [HR_DO_XOR] = HR_F_BIT_XOR};
    hr_formulas *all = walk->all;
    hr_code_type type = hr_statement_type(walk->routine, statement);
    hr_code_action action = statement->action;
    if (action == HR_DO_OTHER || hr_type_is_floating(type) || type.lanes)
        return hr_walk_cause(walk);
    hr_formula of[3] = {0};
    for (uint32_t i = 0; i < statement->count && i < 3; i++)
        of[i] = hr_walk_value(walk, hr_code_argument(walk->routine, statement, i), type);
    if (type.is_unsigned && action <= HR_DO_MUL && hr_formula_value(all, of[1]) >= 0x1p31 &&
        type.bytes == 4)
        of[1] = hr_formula_sum(all, -0x1p32, all->one, of[1]);
    hr_formula negated =
        action <= HR_DO_ABS && action ? hr_formula_sum(all, -1, of[0], all->zero) : 0;
    switch (action) {
    case HR_DO_COPY:
        return of[0];
    case HR_DO_NEGATE:
        return negated;
    case HR_DO_INVERT:
        return type.is_truth ? hr_formula_of(all, HR_F_ZERO, of[0], 0)
                             : hr_formula_sum(all, -1, all->one, negated);
    case HR_DO_ABS:
        return hr_formula_of(all, HR_F_MAX, of[0], negated);
    case HR_DO_ADD:
    case HR_DO_SUB:
        return hr_formula_sum(all, action == HR_DO_ADD ? 1 : -1, of[1], of[0]);
    case HR_DO_CHOOSE:
        return hr_formula_select(all, of[0], of[1], of[2]);
    default:
        return ops[action] ? hr_formula_of(all, ops[action], of[0], of[1])
                           : comparison(walk, action, of[0], of[1], type.is_unsigned);
    }
}

bool hr_walk_is_bookkeeping(const hr_walk *walk, const hr_code_operand *operand)
{
    static const char fields[] = "data offset dtype span dim _data _vptr";
    const hr_code_variable *variable = hr_operand_variable(walk->routine, operand);
    if (variable && (variable->type.is_io_block ||
                     (operand->kind == HR_OPERAND_VARIABLE && !variable->is_users)))
        return true;
    for (; walk->routine->is_fortran && operand->kind >= HR_OPERAND_FIELD;
         operand = OPERAND(operand->a)) {
        const char *name =
            operand->kind == HR_OPERAND_FIELD ? hr_name_text(walk->all->names, operand->b) : "";
        if (hr_string_listed(fields, name, strlen(name)))
            return true;
    }
    return false;
}

/* A value that comes from outside goes by the name of the first variable that takes it. */
static hr_formula named(hr_walk *walk, hr_formula value, hr_name name, hr_code_type type)
{
    hr_term term = TERM(value);
    if (type.kind == HR_TYPE_POINTER && term.op == HR_F_UNKNOWN)
        return hr_formula_unknown(walk->all, value, 0, true);
    bool is_nameless = term.is_opaque && (term.op == HR_F_UNKNOWN || term.op == HR_F_SELECT);
    if (!name || type.kind != HR_TYPE_INTEGER ||
        !(is_nameless || (!term.loops && hr_formula_setting(walk->all, name))))
        return value;
    return hr_formula_make(walk->all, (hr_term){HR_F_NAMED, .a = value, .name = name});
}

void hr_walk_assign(hr_walk *walk, const hr_code_statement *statement, hr_formula value)
{
    const hr_code_operand *target = OPERAND(statement->target);
    hr_code_type type = hr_statement_type(walk->routine, statement);
    if (target->kind == HR_OPERAND_REGISTER) {
        const hr_code_variable *variable = &walk->routine->variables.items[target->a];
        walk->values[target->a] =
            named(walk, value, variable->is_users ? variable->name : 0, variable->type);
        walk->homes[target->a] = walk->loop;
        return;
    }
    hr_formula address = hr_walk_address(walk, target, type.bytes);
    hr_store *store = &walk->plan->store;
    if (type.kind == HR_TYPE_INTEGER || type.kind == HR_TYPE_POINTER) {
        bool is_scalar = target->kind != HR_OPERAND_ITEM && !hr_walk_is_bookkeeping(walk, target);
        value = named(walk, value, is_scalar ? hr_formula_name(walk->all, address) : 0, type);
        walk->state = hr_store_put(store, walk->state, address, value, hr_walk_cause(walk));
    } else if (!hr_type_is_floating(type)) {
        walk->state = hr_store_fill(store, walk->state, address, hr_walk_cause(walk));
    }
}

static void access_note(hr_walk *walk, const hr_code_operand *operand, hr_code_type type,
                        bool is_store)
{
    if (operand->kind < HR_OPERAND_POINTEE || hr_walk_is_bookkeeping(walk, operand))
        return;
    hr_formula address = hr_walk_address(walk, operand, type.bytes);
    if (operand->kind != HR_OPERAND_ITEM && hr_address_is_fixed(walk->all, address))
        return;
    hr_plan_access access = {.block = walk->block,
                             .statement = walk->statement,
                             .site = HR_NONE,
                             .array = HR_NONE,
                             .address = address,
                             .name = hr_walk_array_name(walk, operand),
                             .is_store = is_store};
    if (type.bytes)
        access.bytes = type.bytes * fmax(type.lanes, 1);
    else if (operand->kind == HR_OPERAND_ITEM)
        access.bytes = hr_walk_item_bytes(walk, operand, 0);
    else
        access.bytes = type.kind == HR_TYPE_REAL ? sizeof(double) : sizeof(int);
    HR_PUSH(walk->plan->accesses, access);
}

/* The bytes of an array that is copied or cleared as a whole; 0 for anything else. */
static double whole_bytes(const hr_walk *walk, const hr_code_operand *target)
{
    if (target->kind == HR_OPERAND_POINTEE || target->kind == HR_OPERAND_ITEM)
        return target->kind == HR_OPERAND_POINTEE ? target->b : 0;
    const hr_code_shape *shape = hr_code_shape_find(walk->plans->code, walk->routine->name,
                                                    hr_walk_array_name(walk, target));
    double bytes = shape ? shape->item_bytes : 0;
    for (int i = 0; shape && i < shape->rank; i++)
        bytes *= shape->extents[i];
    return bytes;
}

static void aggregate_assign(hr_walk *walk, const hr_code_operand *target,
                             const hr_code_operand *source)
{
    hr_store *store = &walk->plan->store;
    hr_formula to = hr_walk_address(walk, target, 0), from = 0;
    if (hr_operand_is_memory(source)) {
        from = hr_walk_address(walk, source, 0);
        walk->state = hr_store_copy(store, walk->state, to, from, hr_walk_cause(walk));
    } else {
        bool clears = source->kind == HR_OPERAND_ZEROS;
        walk->state =
            hr_store_fill(store, walk->state, to, clears ? walk->all->zero : hr_walk_cause(walk));
    }
    double bytes = hr_walk_is_bookkeeping(walk, target) ? 0 : whole_bytes(walk, target);
    if (bytes > 0)
        hr_walk_bulk(walk, hr_formula_constant(walk->all, bytes), to, from);
}

void hr_walk_statement(hr_walk *walk, const hr_code_statement *statement)
{
    const hr_code_operand *source =
        statement->count ? hr_code_argument(walk->routine, statement, 0) : NULL;
    if (statement->action == HR_DO_CALL) {
        hr_walk_call(walk, statement);
    } else if (statement->action == HR_DO_RETURN) {
        walk->plan->result =
            source && !hr_operand_is_memory(source) ? hr_walk_value(walk, source, integer_type) : 0;
        walk->final_state = walk->state;
    }
    if (statement->action >= HR_DO_CALL || statement->target == HR_CODE_NONE)
        return;
    const hr_code_operand *target = OPERAND(statement->target);
    const hr_code_variable *variable = hr_operand_variable(walk->routine, target);
    hr_code_type type = hr_statement_type(walk->routine, statement);
    if (variable && variable->type.is_io_block) {
        if (source && target->kind == HR_OPERAND_FIELD &&
            !strcmp(hr_name_text(walk->all->names, target->b), "flags"))
            walk->io_flags = source->value;
    } else if (source && (type.kind <= HR_TYPE_AGGREGATE || source->kind == HR_OPERAND_ZEROS) &&
               hr_operand_is_memory(target)) {
        aggregate_assign(walk, target, source);
    } else {
        access_note(walk, target, type, true);
        if (source)
            access_note(walk, source, type, false);
        if (source && hr_operand_is_memory(source))
            hr_walk_address(walk, source, type.bytes);
        if (!hr_type_is_floating(type))
            hr_walk_assign(walk, statement, hr_walk_compute(walk, statement));
        else if (hr_operand_is_memory(target))
            hr_walk_address(walk, target, type.bytes);
    }
}
