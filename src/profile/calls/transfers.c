/* Finds the counted calls between functions. */
#include "profile/calls/routines.h"

#include "base/bisect.h"
#include "base/dictionary.h"
#include "base/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One walk through blocks, edges and targets together. */
typedef struct {
    hr_call_tree *tree;
    const hr_recording *recording;
    size_t edge, target;
    const hr_symbol *symbol; /* of the block at hand */
} finder;

static int site_order(uint32_t module, uint64_t from_end, const hr_call_transfer *site)
{
    if (module != site->module)
        return module > site->module ? 1 : -1;
    return HR_ORDER(from_end, site->from_end);
}

/* Whether going there makes a call. A jump back to the function's own start is none. */
static bool callee_find(finder *f, hr_call_transfer *transfer, uint32_t module, uint64_t to)
{
    const hr_symbol *own = f->symbol;
    if (transfer->is_jump && own && own->module == module && to > own->start && to < own->end)
        return false;
    const hr_symbol *symbol = hr_symbol_at(f->recording, module, to);
    transfer->callee = symbol ? f->tree->symbol_routines[symbol - f->recording->symbols.items]
                              : hr_routine_at(f->tree, module, to);
    if (transfer->callee == HR_NO_INDEX || (transfer->is_jump && (!symbol || symbol->start != to)))
        return false;
    bool stays = transfer->is_jump && transfer->callee == transfer->caller;
    if (stays)
        f->tree->entries[transfer->caller] -= transfer->count;
    return !stays;
}

static const hr_recorded_edge *edge_find(finder *f, const hr_call_transfer *site)
{
    for (; f->edge < f->recording->edges.count; f->edge++) {
        const hr_recorded_edge *edge = &f->recording->edges.items[f->edge];
        int order = site_order(edge->module, edge->from_end, site);
        if (order >= 0)
            return order == 0 ? edge : NULL;
    }
    return NULL;
}

/* An indirect jump is taken for a switch unless it was seen to leave its function. */
static void indirect_add(finder *f, hr_call_transfer site)
{
    hr_call_transfer rest = site;
    bool leaves = !site.is_jump;
    size_t first = f->tree->transfers.count, kept = first;
    for (; f->target < f->recording->targets.count; f->target++) {
        const hr_target *target = &f->recording->targets.items[f->target];
        int order = site_order(target->module, target->from_end, &site);
        if (order > 0)
            break;
        site.count = (double)target->count;
        if (order < 0 || !callee_find(f, &site, target->to_module, target->to))
            continue;
        HR_PUSH(f->tree->transfers, site);
        rest.count -= site.count;
        leaves = true;
    }
    /* Where all is explained, any other function was seen after a tail call. */
    for (size_t i = first; i < f->tree->transfers.count; i++)
        if (rest.count > 0 || f->tree->transfers.items[i].count > 0)
            f->tree->transfers.items[kept++] = f->tree->transfers.items[i];
    f->tree->transfers.count = kept;
    if (leaves && rest.count > 0)
        HR_PUSH(f->tree->transfers, rest);
}

/* Spares decoding most blocks. An indirect call or jump is `ff /2` or `ff /4` and its operand. */
static bool may_leave(const finder *f, const hr_block *block, const hr_recorded_edge *edge)
{
    enum { LONGEST = 7 };
    if (edge)
        return !f->symbol || edge->to <= f->symbol->start || edge->to >= f->symbol->end;
    const uint8_t *end = f->recording->code.items + block->code + block->length;
    for (uint32_t length = 2; length <= LONGEST && length <= block->length; length++)
        if (*(end - length) == 0xff &&
            ((*(end - length + 1) & 0x38) == 0x10 || (*(end - length + 1) & 0x38) == 0x20))
            return true;
    return false;
}

static void block_take(finder *f, const hr_block *block, uint32_t caller)
{
    hr_call_transfer site = {.module = block->module,
                             .caller = caller,
                             .callee = HR_NO_INDEX,
                             .from_end = block->address + block->length,
                             .count = (double)block->count};
    if (f->symbol && f->symbol->start == block->address)
        f->tree->entries[caller] += site.count;
    const hr_recorded_edge *edge = edge_find(f, &site);
    if (!may_leave(f, block, edge))
        return;
    uint8_t flow = hr_tally_add_block(NULL, f->tree->profile->decoder, f->recording, block).flow;
    site.is_jump = flow != HR_FLOW_CALL && flow != HR_FLOW_CALL_INDIRECT;
    site.is_indirect = flow == HR_FLOW_JUMP_INDIRECT || flow == HR_FLOW_CALL_INDIRECT;
    site.count = edge ? (double)edge->count : site.count;
    if (site.is_indirect)
        indirect_add(f, site);
    else if (edge && callee_find(f, &site, edge->module, edge->to))
        HR_PUSH(f->tree->transfers, site);
}

static void blocks_take(hr_call_tree *tree)
{
    const hr_profile *profile = tree->profile;
    finder f = {.tree = tree, .recording = profile->recording};
    bool *counted = hr_allocate(profile->functions.count, sizeof *counted);
    HR_EACH (piece, profile->pieces) {
        if (piece->first_block == piece->end_block)
            continue;
        const hr_block *blocks = f.recording->blocks.items, *first = &blocks[piece->first_block];
        uint32_t caller = hr_routine_at(tree, first->module, first->address);
        f.symbol = piece->symbol;
        counted[caller] = piece->symbol != NULL;
        for (const hr_block *block = first; block < blocks + piece->end_block; block++)
            block_take(&f, block, caller);
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        tree->entries[i] = counted[i] ? fmax(tree->entries[i], 0) : NAN;
    free(counted);
}

/* A stub that ran only once, while it was unbound, never jumped to its callee; nor did one that is
 * bound to a wrapper. It leads to the function of its name, if just one ran. */
static void stubs_follow_by_name(hr_call_tree *tree)
{
    enum { SUFFIX = sizeof "@plt" - 1, AMBIGUOUS = HR_NO_INDEX - 1 };
    hr_dictionary callees = {0};
    for (uint32_t i = 0; i < tree->profile->functions.count; i++) {
        const hr_routine *routine = &tree->routines.items[i];
        if (*routine->name && tree->entries[i] > 0 && !routine->is_stub && !routine->is_wrapper) {
            uint32_t *callee = hr_dictionary_at(&callees, routine->name, strlen(routine->name));
            *callee = *callee == HR_DICTIONARY_NEW ? i : AMBIGUOUS;
        }
    }
    HR_EACH (stub, tree->routines) {
        if (!stub->is_stub || strlen(stub->name) == SUFFIX ||
            (stub->leads_to != HR_NO_INDEX && !tree->routines.items[stub->leads_to].is_wrapper))
            continue;
        uint32_t callee = *hr_dictionary_at(&callees, stub->name, strlen(stub->name) - SUFFIX);
        stub->leads_to = callee < AMBIGUOUS ? callee : stub->leads_to;
    }
    hr_dictionary_free(&callees);
}

static void stubs_see_through(hr_call_tree *tree)
{
    hr_routine *routines = tree->routines.items;
    HR_EACH (t, tree->transfers)
        if (routines[t->caller].is_stub && strcmp(routines[t->caller].name, "@plt") != 0 &&
            t->callee != HR_NO_INDEX && !routines[t->callee].is_stub)
            routines[t->caller].leads_to = t->callee;
    stubs_follow_by_name(tree);
    size_t kept = 0;
    HR_EACH (t, tree->transfers) {
        if (t->callee != HR_NO_INDEX && routines[t->callee].leads_to != HR_NO_INDEX)
            t->callee = routines[t->callee].leads_to;
        if (!routines[t->caller].is_stub)
            tree->transfers.items[kept++] = *t;
    }
    tree->transfers.count = kept;
}

void hr_transfers_find(hr_call_tree *tree)
{
    tree->entries = hr_allocate(tree->profile->functions.count, sizeof *tree->entries);
    blocks_take(tree);
    stubs_see_through(tree);
}

double *hr_transfers_claimed(const hr_call_tree *tree)
{
    double *claimed = hr_allocate(tree->routines.count, sizeof *claimed);
    HR_EACH (t, tree->transfers)
        if (t->callee != HR_NO_INDEX)
            claimed[t->callee] += t->count;
    return claimed;
}

const hr_call_transfer *hr_transfers_at(const hr_call_tree *tree, uint32_t module, uint64_t address,
                                        size_t *count)
{
    const hr_call_transfer *rows = tree->transfers.items;
    size_t total = tree->transfers.count;
    size_t low = HR_BISECT(i, total, site_order(module, address + 1, &rows[i]) > 0);
    *count = 0;
    while (low + *count < total && site_order(module, address + 1, &rows[low + *count]) == 0)
        ++*count;
    return *count ? rows + low : NULL;
}
