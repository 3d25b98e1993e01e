/* A state is a tree whose branches go by the digits of a key. States share what they have in
 * common, so a merge costs only as much as they differ. */
#include "estimate/formula/store.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 2,
    BRANCHES = 1 << DIGIT_BITS,
    NESTING_LIMIT = 12,
    CHOICE_LIMIT = 40,
    POINTER_CHOICES = 6
};

typedef struct hr_state_node {
    hr_stored leaf; /* if it has a key */
    hr_state branches[BRANCHES];
} node;

#define TERM(formula) (all->terms.items[formula])

void hr_store_free(hr_store *store)
{
    free(store->nodes.items);
    free(store->log.items);
}

static node node_at(const hr_store *store, hr_state state)
{
    return state ? store->nodes.items[state - 1] : (node){0};
}

static hr_state node_add(hr_store *store, node added)
{
    HR_PUSH(store->nodes, added);
    return (hr_state)store->nodes.count;
}

static hr_stored find(const hr_store *store, hr_state state, hr_formula key)
{
    for (hr_formula digits = key; state; digits >>= DIGIT_BITS) {
        const node *at = &store->nodes.items[state - 1];
        if (at->leaf.key)
            return at->leaf.key == key ? at->leaf : (hr_stored){0};
        state = at->branches[digits % BRANCHES];
    }
    return (hr_stored){0};
}

/* A leaf becomes a node with one branch. */
static node node_opened(const hr_store *store, hr_state state, int shift)
{
    node at = node_at(store, state);
    if (at.leaf.key) {
        at.branches[(at.leaf.key >> shift) % BRANCHES] = state;
        at.leaf = (hr_stored){0};
    }
    return at;
}

static hr_state insert(hr_store *store, hr_state state, hr_stored stored, int shift)
{
    if (!state || node_at(store, state).leaf.key == stored.key)
        return node_add(store, (node){.leaf = stored});
    node at = node_opened(store, state, shift);
    hr_state *branch = &at.branches[(stored.key >> shift) % BRANCHES];
    *branch = insert(store, *branch, stored, shift + DIGIT_BITS);
    return node_add(store, at);
}

static hr_state record(hr_store *store, hr_state state, hr_stored stored)
{
    stored.time = ++store->time;
    store->all->terms.items[stored.key].is_written = true;
    HR_PUSH(store->log, stored.key);
    return insert(store, state, stored, 0);
}

/* The aggregate that an address is a part of, or 0. */
static hr_formula parent(const hr_formulas *all, hr_formula address)
{
    hr_formula base = hr_formula_base(all, address);
    if (base != address)
        return base;
    return TERM(address).op == HR_F_FIELD ? TERM(address).a : 0;
}

bool hr_address_is_fixed(const hr_formulas *all, hr_formula address)
{
    if (TERM(address).loops || TERM(address).height > NESTING_LIMIT)
        return false;
    for (const hr_term *term = &TERM(address);; term = &TERM(term->a)) {
        if (term->op != HR_F_SUM && term->op != HR_F_FIELD)
            return term->is_pointer && term->op != HR_F_ELEMENT;
        if (term->op == HR_F_SUM && (term->value != 1 || TERM(term->b).op != HR_F_CONSTANT))
            return false;
    }
}

bool hr_address_is_automatic(const hr_formulas *all, hr_formula address)
{
    while (parent(all, address))
        address = parent(all, address);
    return TERM(address).op == HR_F_OBJECT && TERM(address).b;
}

static hr_formula rebased(hr_formulas *all, hr_formula address, hr_formula from, hr_formula to)
{
    if (address == from)
        return to;
    hr_term term = TERM(address);
    term.a = rebased(all, term.a, from, to);
    return hr_formula_make(all, term);
}

static hr_formula untouched(hr_formulas *all, hr_formula address, bool is_pointer, bool is_fixed)
{
    hr_term base = TERM(hr_formula_base(all, address));
    const char *name = hr_name_text(all->names, base.name);
    double offset = hr_formula_offset(all, is_fixed && base.op == HR_F_STRING ? address : base.a);
    if (is_fixed && base.op == HR_F_STRING && offset >= 0 && offset < (double)strcspn(name, "\\"))
        return hr_formula_constant(all, (unsigned char)name[(size_t)offset]);
    /* An array from elsewhere is taken to be contiguous. */
    if (base.op == HR_F_FIELD && !strcmp(name, "stride") && TERM(base.a).name == all->dim)
        return all->one;

    uint8_t op = HR_F_ELEMENT;
    if (is_fixed)
        op = hr_address_is_automatic(all, address) ? HR_F_UNDEFINED : HR_F_ENTRY;
    return hr_formula_make(all, (hr_term){op, is_pointer, .a = address});
}

/* The small array that a changing address is in, or 0. */
static hr_formula small_array(const hr_formulas *all, hr_formula address)
{
    hr_formula array = hr_formula_base(all, address);
    return TERM(array).items && !TERM(address).is_opaque ? array : 0;
}

static hr_formula item_address(hr_formulas *all, hr_formula array, int item)
{
    return hr_formula_sum(all, item * TERM(array).item_bytes, all->one, array);
}

/* A choice among these items, by halves. */
static hr_formula item_load(hr_store *store, hr_state state, hr_formula address, int first,
                            int count)
{
    hr_formulas *all = store->all;
    hr_formula array = small_array(all, address);
    if (count == 1)
        return hr_store_load(store, state, item_address(all, array, first), false);
    int half = count / 2;
    hr_formula before = hr_formula_sum(all, -1, address, item_address(all, array, first + half));
    hr_formula low = item_load(store, state, address, first, half);
    hr_formula high = item_load(store, state, address, first + half, count - half);
    return hr_formula_select(all, hr_formula_of(all, HR_F_POSITIVE, before, 0), low, high);
}

static hr_state item_put(hr_store *store, hr_state state, hr_formula address, hr_formula value)
{
    hr_formulas *all = store->all;
    hr_formula array = small_array(all, address);
    for (int i = 0; i < TERM(array).items; i++) {
        hr_formula item = item_address(all, array, i);
        hr_formula is_it = hr_formula_of(all, HR_F_ZERO, hr_formula_sum(all, -1, item, address), 0);
        hr_formula old = hr_store_load(store, state, item, false);
        state = record(store, state,
                       (hr_stored){item, .value = hr_formula_select(all, is_it, value, old)});
    }
    return state;
}

hr_formula hr_store_load(hr_store *store, hr_state state, hr_formula address, bool is_pointer)
{
    hr_formulas *all = store->all;
    /* A constant that Fortran passes by address is an object with the value for its symbol. */
    if (TERM(address).op == HR_F_OBJECT && TERM(address).a == UINT32_MAX)
        return TERM(address).c;
    if (!hr_address_is_fixed(all, address)) {
        hr_formula array = is_pointer ? 0 : small_array(all, address);
        hr_formula item = array ? item_load(store, state, address, 0, TERM(array).items) : 0;
        return TERM(item).is_opaque ? untouched(all, address, is_pointer, false) : item;
    }
    hr_stored latest = find(store, state, address);
    for (hr_formula part = address; part; part = parent(all, part)) {
        hr_stored whole = TERM(part).whole ? find(store, state, TERM(part).whole) : (hr_stored){0};
        latest = whole.time > latest.time ? whole : latest;
    }
    if (!latest.key)
        return untouched(all, address, is_pointer, true);
    if (latest.key == address || latest.value == all->zero)
        return latest.value;
    if (latest.source)
        return hr_store_load(store, latest.source - 1,
                             rebased(all, address, TERM(latest.key).a, latest.value), is_pointer);
    hr_formula unknown = hr_formula_unknown(all, latest.value, address, is_pointer);
    return hr_formula_make(all, (hr_term){HR_F_NAMED, is_pointer, .a = unknown,
                                          .name = hr_formula_name(all, address)});
}

hr_formula hr_store_whole(hr_store *store, hr_state state, hr_formula key)
{
    hr_stored found = find(store, state, key);
    return found.source ? hr_formula_unknown(store->all, found.value, key, false) : found.value;
}

/* A pointer that a loop moves, or that is a choice, may be anywhere in what it was made from. */
static hr_state targets_forget(hr_store *store, hr_state state, hr_formula address,
                               hr_formula cause, int depth)
{
    hr_formulas *all = store->all;
    while (parent(all, address))
        address = parent(all, address);
    hr_term root = TERM(address);
    if (depth > POINTER_CHOICES)
        return state;
    if (root.op == HR_F_CARRIED)
        return targets_forget(store, state, root.first, cause, depth + 1);
    if (root.op == HR_F_SELECT) {
        state = targets_forget(store, state, root.b, cause, depth + 1);
        return targets_forget(store, state, root.c, cause, depth + 1);
    }
    if (!depth || !hr_address_is_fixed(all, address))
        return state;
    hr_formula unknown = hr_formula_unknown(all, cause, 0, false);
    return record(store, state,
                  (hr_stored){hr_formula_of(all, HR_F_WHOLE, address, 0), .value = unknown});
}

hr_state hr_store_fill(hr_store *store, hr_state state, hr_formula address, hr_formula value)
{
    state = targets_forget(store, state, address, value, 0);
    while (address && !hr_address_is_fixed(store->all, address)) {
        value = hr_formula_unknown(store->all, value, 0, false);
        address = parent(store->all, address);
    }
    if (!address)
        return state;
    hr_formula key = hr_formula_of(store->all, HR_F_WHOLE, address, 0);
    return record(store, state, (hr_stored){key, .value = value});
}

hr_state hr_store_put(hr_store *store, hr_state state, hr_formula address, hr_formula value,
                      hr_formula cause)
{
    if (hr_address_is_fixed(store->all, address))
        return record(store, targets_forget(store, state, address, cause, 0),
                      (hr_stored){address, .value = value});
    if (small_array(store->all, address) && !hr_term_of(store->all, value).is_opaque)
        return item_put(store, state, address, value);
    return hr_store_fill(store, state, address, cause);
}

hr_state hr_store_copy(hr_store *store, hr_state state, hr_formula to, hr_formula from,
                       hr_formula cause)
{
    if (!hr_address_is_fixed(store->all, to))
        return hr_store_fill(store, state, to, cause);
    hr_formula key = hr_formula_of(store->all, HR_F_WHOLE, to, 0);
    return record(store, state, (hr_stored){key, from, .source = state + 1});
}

hr_formula hr_store_lost(hr_store *store, hr_formula address, hr_formula old, uint32_t reason)
{
    hr_formulas *all = store->all;
    bool is_pointer = TERM(hr_formula_base(all, old)).is_pointer;
    hr_formula unknown = hr_formula_unknown(all, address, ~reason, is_pointer);
    return hr_formula_make(all, (hr_term){HR_F_NAMED, is_pointer, .a = unknown,
                                          .name = hr_formula_name(all, address)});
}

typedef struct {
    hr_store *store;
    hr_formula condition;
    hr_state a, b;
    uint32_t site;
} merger;

static hr_state leaves_merge(const merger *self, hr_stored a, hr_stored b)
{
    hr_store *store = self->store;
    hr_formulas *all = store->all;
    hr_stored merged = a.time > b.time ? a : b;
    if (TERM(merged.key).op == HR_F_WHOLE) {
        merged.value = hr_formula_unknown(all, merged.value, self->condition, false);
        merged.source = 0;
    } else {
        bool is_pointer = TERM(hr_formula_base(all, merged.value)).is_pointer;
        hr_formula first = hr_store_load(store, self->a, merged.key, is_pointer);
        hr_formula second = hr_store_load(store, self->b, merged.key, is_pointer);
        merged.value = hr_formula_select(all, self->condition, first, second);
        if (TERM(merged.value).op == HR_F_SELECT &&
            (TERM(merged.value).is_opaque || TERM(merged.value).height > CHOICE_LIMIT))
            merged.value = hr_store_lost(store, merged.key, merged.value, self->site);
        merged.time = ++store->time;
    }
    return node_add(store, (node){.leaf = merged});
}

static hr_state trees_merge(const merger *self, hr_state a, hr_state b, int shift)
{
    if (a == b)
        return a;
    hr_stored left = node_at(self->store, a).leaf, right = node_at(self->store, b).leaf;
    if ((left.key && !b) || (right.key && !a) || (left.key && left.key == right.key))
        return leaves_merge(self, left, right);
    node merged = node_opened(self->store, a, shift), other = node_opened(self->store, b, shift);
    for (int i = 0; i < BRANCHES; i++)
        merged.branches[i] =
            trees_merge(self, merged.branches[i], other.branches[i], shift + DIGIT_BITS);
    return node_add(self->store, merged);
}

hr_state hr_store_merge(hr_store *store, hr_formula condition, hr_state a, hr_state b,
                        uint32_t site)
{
    return trees_merge(
        &(merger){.store = store, .condition = condition, .a = a, .b = b, .site = site}, a, b, 0);
}
