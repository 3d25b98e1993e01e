#include "estimate/formula/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HEIGHT_LIMIT = 120, EXPANSION_LIMIT = 48 };

#define TERM(formula) (all->terms.items[formula])

static bool opacity(const hr_formulas *all, const hr_term *term)
{
    switch (term->op) {
    case HR_F_UNKNOWN:
        return true;
    case HR_F_ELEMENT:
    case HR_F_UNDEFINED:
        return !term->setting;
    case HR_F_NAMED:
        return !term->setting && TERM(term->a).is_opaque;
    case HR_F_ENTRY:
    case HR_F_HEAP:
    case HR_F_FIELD:
        return false;
    case HR_F_AND:
    case HR_F_OR:
    case HR_F_LIST:
        return TERM(term->a).is_opaque && TERM(term->b).is_opaque;
    case HR_F_DECIDE:
        return term->a == term->b;
    case HR_F_SELECT: {
        const hr_term *b = &TERM(term->b), *c = &TERM(term->c);
        bool differ = b->op == HR_F_CONSTANT && c->op == HR_F_CONSTANT;
        return TERM(term->a).is_opaque ? b->is_opaque || c->is_opaque || differ
                                       : b->is_opaque && c->is_opaque;
    }
    default:
        return hr_term_arity(term) &&
               (TERM(term->a).is_opaque || (hr_term_arity(term) > 1 && TERM(term->b).is_opaque));
    }
}

static hr_formula intern(hr_formulas *all, hr_term given)
{
    hr_term term = {.op = given.op,
                    .is_pointer = given.is_pointer,
                    .a = given.a,
                    .b = given.b,
                    .c = given.c,
                    .name = given.name,
                    .value = given.value + 0.0,
                    .loops = given.op == HR_F_CARRIED ? given.loops : 0};
    const hr_formula operands[] = {term.a, term.b, term.c};
    for (int i = 0; i < hr_term_arity(&term); i++) {
        term.loops |= TERM(operands[i]).loops;
        term.has_wrap |= TERM(operands[i]).has_wrap || (term.op == HR_F_WRAP && term.loops);
        if (TERM(operands[i]).height >= term.height)
            term.height = TERM(operands[i]).height + 1;
    }
    if (term.height > HEIGHT_LIMIT)
        return hr_formula_unknown(all, term.a, term.b ^ term.c << 8, term.is_pointer);
    uint64_t first = (uint64_t)term.a << 36 ^ (uint64_t)term.b << 8 ^ (uint64_t)term.op << 1;
    uint64_t second = (uint64_t)term.c << 32 | term.name;
    if (term.op == HR_F_CONSTANT || term.op == HR_F_SUM)
        memcpy(&second, &term.value, sizeof second);
    hr_formula_entry *entry =
        HR_TABLE_AT(hr_formula_entry, all->numbers, first | term.is_pointer, second);
    if (entry->formula)
        return entry->formula;
    hr_formula formula = entry->formula = (hr_formula)all->terms.count;
    HR_PUSH(all->terms, term);
    bool may_be_set = term.op == HR_F_PARAMETER || (term.op >= HR_F_ENTRY && term.op <= HR_F_NAMED);
    if (may_be_set && !term.is_pointer && all->setting_count)
        TERM(formula).setting = hr_formula_setting(all, hr_formula_name(all, formula));
    TERM(formula).is_opaque = opacity(all, &TERM(formula));
    if (term.op == HR_F_WHOLE)
        TERM(term.a).whole = formula;
    return formula;
}

hr_formulas hr_formulas_create(hr_names *names, hr_source_setting *settings, size_t setting_count)
{
    hr_formulas all = {names, settings, setting_count, .dim = hr_name_of(names, "dim")};
    all.lbound = hr_name_of(names, "lbound");
    all.ubound = hr_name_of(names, "ubound");
    HR_PUSH(all.terms, (hr_term){.is_opaque = true});
    all.zero = hr_formula_constant(&all, 0);
    all.one = hr_formula_constant(&all, 1);
    return all;
}

void hr_formulas_free(hr_formulas *all)
{
    HR_EACH (recurrence, all->recurrences)
        free(recurrence->parts.items);
    free(all->recurrences.items);
    free(all->terms.items);
    free(all->numbers.entries);
}

hr_formula hr_formula_constant(hr_formulas *all, double value)
{
    return intern(all, isfinite(value) ? (hr_term){HR_F_CONSTANT, .value = value}
                                       : (hr_term){.op = HR_F_UNKNOWN});
}

hr_formula hr_formula_unknown(hr_formulas *all, hr_formula cause, uint32_t what, bool is_pointer)
{
    return intern(all, (hr_term){HR_F_UNKNOWN, is_pointer, .a = cause, .c = what});
}

double hr_formula_value(const hr_formulas *all, hr_formula formula)
{
    return TERM(formula).op == HR_F_CONSTANT ? TERM(formula).value : NAN;
}

double hr_formula_offset(const hr_formulas *all, hr_formula formula)
{
    while (TERM(formula).op == HR_F_SUM)
        formula = TERM(formula).b;
    return TERM(formula).op == HR_F_CONSTANT ? TERM(formula).value : 0;
}

hr_formula hr_formula_base(const hr_formulas *all, hr_formula address)
{
    for (const hr_term *term = &TERM(address); term->op == HR_F_SUM; term = &TERM(term->b))
        if (term->value == 1 && TERM(term->a).is_pointer)
            return term->a;
    return address;
}

/* Any formula as a sum: its first term, and the rest. A constant has no first term. */
static hr_term as_sum(const hr_formulas *all, hr_formula formula)
{
    hr_term term = TERM(formula);
    if (term.op == HR_F_SUM)
        return term;
    return term.op == HR_F_CONSTANT ? (hr_term){.value = term.value}
                                    : (hr_term){.a = formula, .b = all->zero, .value = 1};
}

/* The terms fall by number. Unlike a whole formula, the rest of a sum is never a bare term. */
static hr_formula sums_merge(hr_formulas *all, double factor, hr_formula a, hr_formula b)
{
    hr_term left = as_sum(all, a), right = as_sum(all, b);
    if (!left.a && !right.a)
        return hr_formula_constant(all, factor * left.value + right.value);
    bool takes_left = left.a >= right.a, takes_right = right.a >= left.a;
    hr_term sum = {HR_F_SUM, .a = takes_left ? left.a : right.a};
    sum.value = (takes_left ? factor * left.value : 0) + (takes_right ? right.value : 0);
    sum.b = sums_merge(all, factor, takes_left ? left.b : a, takes_right ? right.b : b);
    return sum.value == 0 ? sum.b : intern(all, sum);
}

hr_formula hr_formula_sum(hr_formulas *all, double factor, hr_formula a, hr_formula b)
{
    if (factor == 0 || a == all->zero)
        return b;
    hr_formula sum = sums_merge(all, factor, a, b);
    const hr_term *term = &TERM(sum);
    return term->op == HR_F_SUM && term->value == 1 && term->b == all->zero ? term->a : sum;
}

/* Of two terms of sums, or 0 for none. The factors fall by number. */
static hr_formula factors_merge(hr_formulas *all, hr_formula a, hr_formula b)
{
    if (!a || !b)
        return a ? a : b;
    hr_term left = TERM(a).op == HR_F_PRODUCT ? TERM(a) : (hr_term){.a = a};
    hr_term right = TERM(b).op == HR_F_PRODUCT ? TERM(b) : (hr_term){.a = b};
    if (left.a < right.a)
        return factors_merge(all, b, a);
    return intern(all, (hr_term){HR_F_PRODUCT, .a = left.a, .b = factors_merge(all, left.b, b)});
}

static int terms_count(const hr_formulas *all, hr_formula formula)
{
    int count = 1;
    for (; TERM(formula).op == HR_F_SUM; formula = TERM(formula).b)
        count++;
    return count;
}

static hr_formula product(hr_formulas *all, hr_formula a, hr_formula b)
{
    if (TERM(a).op == HR_F_CONSTANT)
        return hr_formula_sum(all, TERM(a).value, b, all->zero);
    if (TERM(b).op == HR_F_CONSTANT)
        return hr_formula_sum(all, TERM(b).value, a, all->zero);
    if (terms_count(all, a) * terms_count(all, b) > EXPANSION_LIMIT)
        return factors_merge(all, a, b);
    hr_formula sum = all->zero;
    for (hr_term left = as_sum(all, a);; left = as_sum(all, left.b)) {
        for (hr_term right = as_sum(all, b);; right = as_sum(all, right.b)) {
            double factor = left.value * right.value;
            hr_formula term = factor == 0 ? 0 : factors_merge(all, left.a, right.a);
            sum = hr_formula_sum(all, factor, term ? term : all->one, sum);
            if (!right.a)
                break;
        }
        if (!left.a)
            return sum;
    }
}

static bool is_truth(const hr_formulas *all, hr_formula formula)
{
    const hr_term *term = &TERM(formula);
    return (term->op >= HR_F_POSITIVE && term->op <= HR_F_NOT) || term->op == HR_F_AND ||
           term->op == HR_F_OR || formula == all->zero || formula == all->one;
}

static hr_formula negation(hr_formulas *all, hr_formula formula)
{
    hr_term term = TERM(formula);
    if (term.op == HR_F_POSITIVE)
        return hr_formula_of(all, HR_F_POSITIVE, hr_formula_sum(all, -1, term.a, all->one), 0);
    return term.op == HR_F_NOT ? term.a : 0;
}

/* These return 0 where there is nothing simpler. */

static hr_formula logic_simplify(hr_formulas *all, hr_term term)
{
    hr_formula deciding = term.op == HR_F_AND ? all->zero : all->one;
    if (term.a == deciding || term.b == deciding)
        return deciding;
    if (TERM(term.a).op == HR_F_CONSTANT)
        return term.b;
    return TERM(term.b).op == HR_F_CONSTANT || term.a == term.b ? term.a : 0;
}

static hr_formula select_simplify(hr_formulas *all, hr_term term)
{
    double condition = hr_formula_value(all, term.a);
    if (!isnan(condition))
        return condition != 0 ? term.b : term.c;
    if (term.b == term.c || TERM(term.c).op == HR_F_UNDEFINED)
        return term.b;
    return TERM(term.b).op == HR_F_UNDEFINED ? term.c : 0;
}

static hr_formula simplify(hr_formulas *all, hr_term term)
{
    double a = hr_formula_value(all, term.a);
    double b = hr_term_arity(&term) > 1 ? hr_formula_value(all, term.b) : 0;
    if (term.op == HR_F_SELECT)
        return select_simplify(all, term);
    if (term.op == HR_F_HEAP || term.op == HR_F_LIST || term.op == HR_F_FINAL)
        return 0;
    if (term.op >= HR_F_POSITIVE && !isnan(a) && !isnan(b))
        return hr_formula_constant(all, hr_formula_apply(term.op, a, b));
    switch (term.op) {
    case HR_F_NAMED:
        return isnan(a) ? 0 : term.a;
    case HR_F_PRODUCT:
        return product(all, term.a, term.b);
    case HR_F_NOT:
        return negation(all, term.a);
    case HR_F_ZERO: {
        int base = TERM(hr_formula_base(all, term.a)).op;
        if (TERM(term.a).is_pointer &&
            (base == HR_F_OBJECT || base == HR_F_HEAP || base == HR_F_FIELD))
            return all->zero;
        return is_truth(all, term.a) ? hr_formula_of(all, HR_F_NOT, term.a, 0) : 0;
    }
    case HR_F_AND:
    case HR_F_OR:
        return logic_simplify(all, term);
    case HR_F_BIT_AND:
    case HR_F_BIT_OR:
        return is_truth(all, term.a) && is_truth(all, term.b)
                   ? hr_formula_of(all, term.op == HR_F_BIT_AND ? HR_F_AND : HR_F_OR, term.a,
                                   term.b)
                   : 0;
    case HR_F_WRAP: {
        hr_term inner = TERM(term.a);
        bool is_same = inner.op == HR_F_WRAP && inner.b == term.b;
        return is_same || inner.is_opaque || is_truth(all, term.a) ? term.a : 0;
    }
    case HR_F_PROVIDED:
        return term.b == all->one ? term.a : 0;
    case HR_F_QUOTIENT:
        return fabs(b) == 1 ? hr_formula_sum(all, b, term.a, all->zero) : 0;
    case HR_F_SHIFT_LEFT:
        return b >= 0 && b < 64 ? hr_formula_sum(all, ldexp(1, (int)b), term.a, all->zero) : 0;
    case HR_F_MIN:
    case HR_F_MAX: {
        double excess = hr_formula_value(all, hr_formula_sum(all, -1, term.b, term.a));
        if (isnan(excess))
            return 0;
        return (excess > 0) == (term.op == HR_F_MAX) ? term.a : term.b;
    }
    default:
        return 0;
    }
}

hr_formula hr_formula_make(hr_formulas *all, hr_term term)
{
    if (term.op == HR_F_SUM)
        return hr_formula_sum(all, term.value, term.a, term.b);
    hr_formula simpler = hr_term_arity(&term) ? simplify(all, term) : 0;
    if (term.op == HR_F_SELECT)
        term.is_pointer = TERM(hr_formula_base(all, term.b)).is_pointer ||
                          TERM(hr_formula_base(all, term.c)).is_pointer;
    return simpler ? simpler : intern(all, term);
}

hr_formula hr_formula_of(hr_formulas *all, hr_formula_op op, hr_formula a, hr_formula b)
{
    return hr_formula_make(all, (hr_term){(uint8_t)op, op == HR_F_HEAP, .a = a, .b = b});
}

hr_formula hr_formula_select(hr_formulas *all, hr_formula condition, hr_formula a, hr_formula b)
{
    return hr_formula_make(all, (hr_term){HR_F_SELECT, .a = condition, .b = a, .c = b});
}
