/* What a loop leaves in a value that has no even step, such as one that it doubles. */
#include "estimate/formula/formula.h"

#include <stdlib.h>

enum { EFFORT_LIMIT = 1000 };

#define TERM(formula) (all->terms.items[formula])

typedef struct {
    hr_formulas *all;
    uint32_t loop_bit;
    hr_recurrence recurrence;
    hr_table seen;
} gatherer;

/* Finds the carried values in a formula, and the parts that the loop leaves as they are. False if
 * it cannot be followed. */
static bool parts_gather(gatherer *self, hr_formula formula)
{
    hr_formulas *all = self->all;
    hr_term term = TERM(formula);
    if (term.op == HR_F_CONSTANT)
        return true;
    hr_formula_entry *entry = HR_TABLE_AT(hr_formula_entry, self->seen, 0, formula);
    if (entry->formula)
        return true;
    entry->formula = formula;
    if (self->seen.count > EFFORT_LIMIT || self->recurrence.parts.count == HR_RECURRENCE_PARTS)
        return false;
    if (!(term.loops & self->loop_bit) && term.op != HR_F_LIST) {
        HR_PUSH(self->recurrence.parts, (hr_recurrence_part){formula, formula});
        return true;
    }
    if (term.op == HR_F_CARRIED) {
        HR_PUSH(self->recurrence.parts, (hr_recurrence_part){formula, term.next});
        return !TERM(term.next).is_opaque && parts_gather(self, term.next);
    }
    const hr_formula operands[] = {term.a, term.b, term.c};
    for (int i = 0; i < (int)HR_LENGTH(operands) && i < hr_term_arity(&term); i++)
        if (!parts_gather(self, operands[i]))
            return false;
    return true;
}

/* A balanced tree, so that it is not nested deeply. */
static hr_formula starts_list(gatherer *self, size_t first, size_t count)
{
    hr_formulas *all = self->all;
    if (count > 1) {
        hr_formula front = starts_list(self, first, count / 2);
        return hr_formula_of(all, HR_F_LIST, front,
                             starts_list(self, first + count / 2, count - count / 2));
    }
    hr_formula part = self->recurrence.parts.items[first].value;
    return TERM(part).loops & self->loop_bit ? TERM(part).first : part;
}

hr_formula hr_formula_final(hr_formulas *all, hr_formula carried, hr_formula stays)
{
    gatherer self = {all, TERM(carried).loops, .recurrence.stays = stays};
    bool is_followed = parts_gather(&self, carried) && parts_gather(&self, stays);
    free(self.seen.entries);
    hr_formula starts = is_followed ? starts_list(&self, 0, self.recurrence.parts.count) : 0;
    if (TERM(starts).is_opaque) {
        free(self.recurrence.parts.items);
        return 0;
    }
    HR_PUSH(all->recurrences, self.recurrence);
    return hr_formula_of(all, HR_F_FINAL, starts,
                         hr_formula_constant(all, (double)all->recurrences.count - 1));
}
