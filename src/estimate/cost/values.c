/* The formulas for operands, and what one statement does to registers and memory. */
#include "base/string_list.h"
#include "estimate/cost/plan.h"

#include <limits.h>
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

static hr_formula comparison(hr_formulas *all, hr_code_action action, hr_formula a, hr_formula b)
{
    static const hr_code_action opposites[HR_DO_KINDS] = {[HR_DO_UNEQUAL] = HR_DO_EQUAL,
                                                          [HR_DO_AT_MOST] = HR_DO_GREATER,
                                                          [HR_DO_AT_LEAST] = HR_DO_LESS};
    if (opposites[action])
        return hr_formula_of(all, HR_F_NOT, comparison(all, opposites[action], a, b), 0);
    hr_formula excess =
        action == HR_DO_LESS ? hr_formula_sum(all, -1, a, b) : hr_formula_sum(all, -1, b, a);
    return hr_formula_of(all, action == HR_DO_EQUAL ? HR_F_ZERO : HR_F_POSITIVE, excess, 0);
}

static hr_formula wrapped(hr_walk *walk, hr_formula value, hr_code_type type)
{
    if (type.kind != HR_TYPE_INTEGER || type.is_truth || !type.bytes)
        return value;
    double bits = CHAR_BIT * type.bytes;
    return hr_formula_of(walk->all, HR_F_WRAP, value,
                         hr_formula_constant(walk->all, type.is_unsigned ? bits : -bits));
}

/* Sums and products of unsigned integers stay polynomials, and wrap round only where the size of
 * the result matters. In Fortran only the compiler's own shifts and tests of ranges rely on that.
 */
static bool needs_wrap(const hr_walk *walk, hr_code_action action, hr_code_type type)
{
    bool orders = action >= HR_DO_LESS && action <= HR_DO_AT_LEAST;
    bool is_other = (action >= HR_DO_DIV && action <= HR_DO_MAX) || action == HR_DO_EQUAL ||
                    action == HR_DO_UNEQUAL;
    return type.is_unsigned &&
           (orders || action == HR_DO_SHIFT_RIGHT || (is_other && !walk->routine->is_fortran));
}

static hr_formula converted(hr_walk *walk, hr_formula value, hr_code_type from, hr_code_type to)
{
    if (from.kind != HR_TYPE_INTEGER || !from.bytes || (walk->routine->is_fortran && to.bytes >= 4))
        return value;
    if (to.bytes > from.bytes)
        return from.is_unsigned ? wrapped(walk, value, from) : value;
    bool may_not_fit = from.is_unsigned || to.bytes < from.bytes;
    return may_not_fit && !to.is_unsigned ? wrapped(walk, value, to) : value;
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
    if (action == HR_DO_SWITCH) {
        const hr_code_operand *chosen = hr_code_argument(walk->routine, statement, 0);
        type = hr_operand_type(walk->routine, chosen);
        hr_formula value = hr_walk_value(walk, chosen, type);
        return type.is_unsigned ? wrapped(walk, value, type) : value;
    }
    hr_formula of[3] = {0};
    for (uint32_t i = 0; i < statement->count && i < 3; i++)
        of[i] = hr_walk_value(walk, hr_code_argument(walk->routine, statement, i), type);
    for (uint32_t i = 0; i < 2 && needs_wrap(walk, action, type); i++)
        of[i] = wrapped(walk, of[i], type);
    /* GCC subtracts from an unsigned integer by adding a huge one. */
    if (type.is_unsigned && action == HR_DO_ADD && !isnan(hr_formula_value(all, of[1])))
        of[1] = wrapped(walk, of[1], (hr_code_type){.kind = type.kind, .bytes = type.bytes});
    hr_formula negated =
        action <= HR_DO_ABS && action ? hr_formula_sum(all, -1, of[0], all->zero) : 0;
    switch (action) {
    case HR_DO_COPY:
        return converted(
            walk, of[0],
            hr_operand_type(walk->routine, hr_code_argument(walk->routine, statement, 0)), type);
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
                           : comparison(all, action, of[0], of[1]);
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

/* gfortran makes a union of an EQUIVALENCE, and does not describe it in the object file. */
static bool is_equivalence(const hr_walk *walk, const hr_code_operand *operand)
{
    if (operand->kind != HR_OPERAND_VARIABLE)
        return false;
    const char *symbol =
        hr_name_text(walk->all->names, walk->routine->variables.items[operand->a].symbol);
    return hr_starts_with(symbol, "equiv.") || strstr(symbol, ".eq.");
}

/* A store to part of a union leaves the rest unknown, and a bit field may not hold all its value.
 * Returns the value that is kept. */
static hr_formula overlap_allow(hr_walk *walk, const hr_code_operand *target, hr_formula value)
{
    hr_code *code = walk->plans->code;
    for (; target->kind >= HR_OPERAND_FIELD; target = OPERAND(target->a)) {
        if (target->kind != HR_OPERAND_FIELD)
            continue;
        const hr_code_operand *whole = OPERAND(target->a);
        hr_code_field field =
            *HR_TABLE_AT(hr_code_field, code->fields, walk->routine->unit, target->b);
        if (field.is_in_union || is_equivalence(walk, whole)) {
            hr_formula address = hr_walk_address(walk, whole, 0);
            walk->state =
                hr_store_fill(&walk->plan->store, walk->state, address, hr_walk_cause(walk));
        }
        value = field.is_bits ? hr_walk_cause(walk) : value;
    }
    if (target->kind == HR_OPERAND_VARIABLE) {
        hr_name symbol = walk->routine->variables.items[target->a].symbol;
        walk->plan->is_partial |=
            HR_TABLE_AT(hr_code_symbol, code->symbols, 0, symbol)->is_overlaid;
    }
    return value;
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
        value = overlap_allow(walk, target, value);
        bool is_scalar = target->kind != HR_OPERAND_ITEM && !hr_walk_is_bookkeeping(walk, target);
        value = named(walk, value, is_scalar ? hr_formula_name(walk->all, address) : 0, type);
        walk->state = hr_store_put(store, walk->state, address, value, hr_walk_cause(walk));
    } else if (!hr_type_is_floating(type)) {
        walk->state = hr_store_fill(store, walk->state, address, hr_walk_cause(walk));
    }
}

/* Of a reference whose statement does not tell, as where a constant is stored; 0 if not known. */
static double declared_bytes(const hr_walk *walk, const hr_code_operand *operand)
{
    if (operand->kind == HR_OPERAND_ITEM)
        return hr_walk_item_bytes(walk, operand, 0);
    if (operand->kind == HR_OPERAND_POINTEE)
        return hr_operand_type(walk->routine, OPERAND(operand->a)).item_bytes;
    return HR_TABLE_AT(hr_code_field, walk->plans->code->fields, walk->routine->unit, operand->b)
        ->bytes;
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
    access.bytes = type.bytes ? type.bytes * fmax(type.lanes, 1) : declared_bytes(walk, operand);
    if (!(access.bytes > 0) || type.is_size_guessed) {
        access.bytes = sizeof(double);
        hr_walk_site(walk, HR_GUESS_ITEM_SIZE);
    }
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

/* Some fields say where the library is to put an integer, a logical or text. */
static void io_field_set(hr_walk *walk, const char *field, const hr_code_operand *source)
{
    static const char answers[] = "iostat exist opened number named recl_out nextrec size "
                                  "strm_pos_out newunit pending iolength internal_unit";
    if (!strcmp(field, "flags") && fabs(source->value) <= UINT32_MAX)
        walk->io_flags = source->value;
    if (hr_string_listed(answers, field, strlen(field))) {
        hr_formula address = hr_walk_value(walk, source, (hr_code_type){0});
        walk->state = hr_store_fill(&walk->plan->store, walk->state, address, hr_walk_cause(walk));
    }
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
        if (source && target->kind == HR_OPERAND_FIELD)
            io_field_set(walk, hr_name_text(walk->all->names, target->b), source);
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
