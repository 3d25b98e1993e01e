/* Formulas in the names of the source, and the settings that go by those names. */
#include "estimate/formula/formula.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_LIMIT = 100 };

#define TERM(formula) (all->terms.items[formula])

/* If this is the address of a bound in a descriptor, returns its dimension from 1; else 0. */
static int bound_dimension(const hr_formulas *all, hr_formula address)
{
    const hr_term *field = &TERM(address);
    if (field->op != HR_F_FIELD || (field->name != all->lbound && field->name != all->ubound))
        return 0;
    double offset = hr_formula_offset(all, field->a);
    bool is_bound = TERM(hr_formula_base(all, field->a)).name == all->dim && offset >= 0 &&
                    offset < HR_SETTING_VALUES * HR_DIM_BYTES;
    return is_bound ? 1 + (int)offset / HR_DIM_BYTES : 0;
}

hr_name hr_formula_name(const hr_formulas *all, hr_formula formula)
{
    const hr_term *term = &TERM(hr_formula_base(all, formula));
    if (term->op >= HR_F_ENTRY && term->op <= HR_F_UNDEFINED)
        return hr_formula_name(all, term->a);
    if (bound_dimension(all, formula))
        return hr_formula_name(all, TERM(hr_formula_base(all, term->a)).a);
    bool is_data = term->op == HR_F_FIELD && !strcmp(hr_name_text(all->names, term->name), "data");
    if (is_data)
        return hr_formula_name(all, term->a);
    return term->op == HR_F_STRING ? 0 : term->name;
}

uint32_t hr_formula_setting(const hr_formulas *all, hr_name name)
{
    const char *text = hr_name_text(all->names, name);
    size_t length = strlen(text), found = 0;
    /* C may have both n and N, so the same letter case comes first. */
    for (size_t i = 0; i < all->setting_count; i++) {
        const char *setting = all->settings[i].text;
        if (strncasecmp(setting, text, length) == 0 && setting[length] == '=' &&
            (!found || strncmp(setting, text, length) == 0))
            found = i + 1;
    }
    return (uint32_t)found;
}

static int loaded_dimension(const hr_formulas *all, const hr_term *term)
{
    return term->op >= HR_F_ENTRY && term->op <= HR_F_UNDEFINED ? bound_dimension(all, term->a) : 0;
}

double hr_formula_set_value(hr_formulas *all, hr_formula formula)
{
    const hr_term *term = &TERM(formula);
    if (!term->setting)
        return NAN;
    hr_source_setting *setting = &all->settings[term->setting - 1];
    setting->is_used = true;
    int dimension = loaded_dimension(all, term);
    if (dimension && TERM(term->a).name == all->lbound)
        return 1;
    if (!dimension)
        return setting->values[0];
    return setting->values[(dimension < setting->count ? dimension : setting->count) - 1];
}

typedef struct {
    const hr_formulas *all;
    char text[TEXT_LIMIT];
    size_t used; /* past the limit, there is no text */
} printer;

static void __attribute__((format(printf, 2, 3))) put(printer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self->used < TEXT_LIMIT)
        self->used +=
            (size_t)vsnprintf(self->text + self->used, TEXT_LIMIT - self->used, format, arguments);
    va_end(arguments);
}

static void formula_put(printer *self, hr_formula formula, bool is_operand);

/* Whether a sum has the opposite bound of the same dimension as a term, with the opposite sign. */
static bool has_other_bound(const hr_formulas *all, hr_formula sum, const hr_term *term)
{
    const hr_term *bound = &TERM(term->a);
    for (const hr_term *other = &TERM(sum); other->op == HR_F_SUM; other = &TERM(other->b))
        if (other->value == -term->value && loaded_dimension(all, bound) &&
            loaded_dimension(all, &TERM(other->a)) && TERM(TERM(other->a).a).a == TERM(bound->a).a)
            return true;
    return false;
}

static void sum_put(printer *self, hr_formula sum)
{
    const hr_formulas *all = self->all;
    bool is_first = true;
    double offset = hr_formula_offset(all, sum);
    for (int sign = 1; sign >= -1; sign -= 2)
        for (const hr_term *term = &TERM(sum); term->op == HR_F_SUM; term = &TERM(term->b)) {
            bool is_size = has_other_bound(all, sum, term);
            if (term->value * sign < 0 || (is_size && TERM(TERM(term->a).a).name == all->lbound))
                continue;
            if (sign < 0)
                put(self, is_first ? "-" : " - ");
            else if (!is_first)
                put(self, " + ");
            if (fabs(term->value) != 1)
                put(self, "%.0f*", fabs(term->value));
            if (is_size)
                put(self, "size(%s,%d)", hr_name_text(all->names, hr_formula_name(all, term->a)),
                    loaded_dimension(all, &TERM(term->a)));
            else
                formula_put(self, term->a, term->value != 1);
            offset -= is_size ? term->value : 0;
            is_first = false;
        }
    if (offset != 0)
        put(self, " %c %.0f", offset < 0 ? '-' : '+', fabs(offset));
}

static void leaf_put(printer *self, hr_formula formula)
{
    const hr_formulas *all = self->all;
    const hr_term *term = &TERM(formula);
    const char *name = hr_name_text(all->names, hr_formula_name(all, formula));
    int dimension = loaded_dimension(all, term);
    if (!*name || term->is_pointer)
        self->used = TEXT_LIMIT;
    else if (dimension)
        put(self, "%s(%s,%d)", hr_name_text(all->names, TERM(term->a).name), name, dimension);
    else
        put(self, "%s", name);
}

static void formula_put(printer *self, hr_formula formula, bool is_operand)
{
    static const char *const spellings[HR_F_SELECT + 1][3] = {
        [HR_F_PRODUCT] = {"", "*", ""},         [HR_F_QUOTIENT] = {"", "/", ""},
        [HR_F_REMAINDER] = {"mod(", ", ", ")"}, [HR_F_MIN] = {"min(", ", ", ")"},
        [HR_F_MAX] = {"max(", ", ", ")"},       [HR_F_SHIFT_LEFT] = {"(", " << ", ")"},
        [HR_F_SHIFT_RIGHT] = {"(", " >> ", ")"}};
    const hr_formulas *all = self->all;
    const hr_term *term = &TERM(formula);
    const char *const *spelling = spellings[term->op];
    double b = hr_term_arity(term) > 1 ? hr_formula_value(all, term->b) : NAN;
    if (self->used >= TEXT_LIMIT)
        return;
    if (term->op == HR_F_CONSTANT) {
        put(self, "%.0f", term->value);
    } else if ((term->op == HR_F_MAX && b == 0) || (term->op == HR_F_PASSES && b == -1) ||
               term->op == HR_F_WRAP || term->op == HR_F_PROVIDED) {
        formula_put(self, term->a, is_operand);
    } else if (term->op == HR_F_PASSES && b < 0) {
        put(self, "ceil(");
        formula_put(self, term->a, true);
        put(self, "/%.0f)", -b);
    } else if (term->op == HR_F_SUM || spelling[0]) {
        bool is_call = spelling[0] && *spelling[0], has_brackets = is_operand && !is_call;
        if (has_brackets || is_call)
            put(self, "%s", is_call ? spelling[0] : "(");
        if (term->op == HR_F_SUM) {
            sum_put(self, formula);
        } else {
            formula_put(self, term->a, !is_call);
            put(self, "%s", spelling[1]);
            formula_put(self, term->b, !is_call);
        }
        if (has_brackets || is_call)
            put(self, "%s", is_call ? spelling[2] : ")");
    } else {
        leaf_put(self, formula);
    }
}

char *hr_formula_text(const hr_formulas *all, hr_formula formula)
{
    printer self = {.all = all};
    formula_put(&self, formula, false);
    return self.used < TEXT_LIMIT ? hr_string_copy(self.text) : NULL;
}
