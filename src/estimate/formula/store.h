/* The integers and pointers in a routine's memory, as formulas. A store makes a new state and
 * leaves the old one as it was. Two addresses that are spelt differently are taken to be different.
 */
#ifndef HR_ESTIMATE_FORMULA_STORE_H
#define HR_ESTIMATE_FORMULA_STORE_H

#include "estimate/formula/formula.h"

enum { HR_STORE_ITEMS = 36 }; /* the most of an array that is followed at any subscript */

typedef uint32_t hr_state; /* 0 is memory as the routine finds it */

typedef struct {
    hr_formula key; /* an address, or the HR_F_WHOLE of one */
    hr_formula
        value; /* for a whole: zero, an unknown cause, or the address that it was copied from */
    hr_state source; /* of a copy, plus 1 */
    uint32_t time;
} hr_stored;

typedef HR_ARRAY(hr_formula) hr_formula_list;

typedef struct {
    hr_formulas *all;
    HR_ARRAY(struct hr_state_node) nodes;
    hr_formula_list log; /* every key that was stored to, in order */
    uint32_t time;
} hr_store;

void hr_store_free(hr_store *store);

/* Whether the address is a constant distance into an object that no loop changes. */
bool hr_address_is_fixed(const hr_formulas *all, hr_formula address);

/* Whether it is in the frame of a routine. */
bool hr_address_is_automatic(const hr_formulas *all, hr_formula address);

hr_formula hr_store_load(hr_store *store, hr_state state, hr_formula address, bool is_pointer);

/* Of the aggregate that a key is the whole of: zero, an unknown cause, or 0 if it is untouched. */
hr_formula hr_store_whole(hr_store *store, hr_state state, hr_formula key);

/* A store at an address that is not fixed makes its whole array unknown, by this cause, unless the
 * array is small. */
hr_state hr_store_put(hr_store *store, hr_state state, hr_formula address, hr_formula value,
                      hr_formula cause);

/* Sets a whole aggregate to zero or to an unknown cause. */
hr_state hr_store_fill(hr_store *store, hr_state state, hr_formula address, hr_formula value);
hr_state hr_store_copy(hr_store *store, hr_state state, hr_formula to, hr_formula from,
                       hr_formula cause);

/* An unknown value in the place of `old`, by the address's name: the same for the same `reason`. */
hr_formula hr_store_lost(hr_store *store, hr_formula address, hr_formula old, uint32_t reason);

/* The state that is `a` where the condition holds, and else `b`. `site` tells this merge from
 * others. */
hr_state hr_store_merge(hr_store *store, hr_formula condition, hr_state a, hr_state b,
                        uint32_t site);

#endif
