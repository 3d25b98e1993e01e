#include "estimate/formula/formula.h"

#include <stdlib.h>

enum { EFFORT_LIMIT = 400, REWRITE_LIMIT = 4000 };

#define TERM(formula) (all->terms.items[formula])

static hr_formula term_rewrite(hr_rewriter *self, hr_formula formula)
{
    hr_formulas *all = self->all;
    hr_term term = TERM(formula);
    if (term.op == HR_F_CONSTANT || (self->loops && !(term.loops & self->loops)))
        return formula;
    hr_formula done = HR_TABLE_AT(hr_formula_entry, self->done, 0, formula)->formula;
    if (done)
        return done;
    bool has_name = term.op >= HR_F_ELEMENT && term.op <= HR_F_NAMED;
    bool is_blank = term.is_opaque && !has_name && term.op != HR_F_SUM && term.op != HR_F_PRODUCT;
    bool is_costly = ++self->effort > EFFORT_LIMIT ||
                     (term.op == HR_F_SELECT && self->done.count > REWRITE_LIMIT);
    if (self->cause && (is_blank || is_costly))
        return hr_formula_unknown(all, self->cause, formula, term.is_pointer);
    hr_formula *operands[] = {&term.a, &term.b, &term.c};
    for (int i = 0; i < (int)HR_LENGTH(operands) && i < hr_term_arity(&term); i++) {
        *operands[i] = term_rewrite(self, *operands[i]);
        if (term.op == HR_F_SELECT && TERM(term.a).op == HR_F_CONSTANT) {
            done = term_rewrite(self, TERM(term.a).value != 0 ? term.b : term.c);
            break;
        }
    }
    done = done ? done : self->replace(self, formula, term);
    if (!done)
        done = hr_term_arity(&term) ? hr_formula_make(all, term) : formula;
    return HR_TABLE_AT(hr_formula_entry, self->done, 0, formula)->formula = done;
}

hr_formula hr_formula_rewrite(hr_rewriter *rewriter, hr_formula formula)
{
    rewriter->effort = 0;
    return term_rewrite(rewriter, formula);
}

static hr_formula wrap_drop(hr_rewriter *self, hr_formula old, hr_term term)
{
    (void)self, (void)old;
    return term.op == HR_F_WRAP ? term.a : 0;
}

hr_formula hr_formula_unwrapped(hr_formulas *all, hr_formula formula, uint32_t loops)
{
    if (!TERM(formula).has_wrap)
        return formula;
    hr_rewriter rewriter = {all, wrap_drop, .loops = loops};
    formula = hr_formula_rewrite(&rewriter, formula);
    free(rewriter.done.entries);
    return formula;
}
