/* Compilers mostly give the branches that repeat or leave a loop the line of its `for` or `do`. In
 * a vectorised or OpenMP loop they have any line, and the loop is then known by the loops of the
 * source that hold its code. */
#include "profile/loops/places.h"

#include "base/dictionary.h"

#include <stdlib.h>

/* Of a loop's code, this much is written inside it. The rest was moved there. */
static const double least_share = 2.0 / 3;

/* A loop of the source, in one inlined copy of its function. */
typedef struct {
    uint32_t loop;     /* or HR_NO_SOURCE_LOOP */
    uint32_t function; /* in strings */
    uint32_t call;     /* the place that it is inlined at, or HR_NO_PLACE */
} copy;

static const copy NO_COPY = {.loop = HR_NO_SOURCE_LOOP, .call = HR_NO_PLACE};

/* Bytes of code on one line. */
typedef struct {
    uint32_t place;
    uint32_t bytes;
} part;

typedef struct {
    hr_source of_branches, of_blocks; /* the first line among those */
    HR_ARRAY(part) parts;             /* without the loops inside it */
    copy headed;                      /* the outermost on whose first line it has a branch */
    copy around_inner;                /* the innermost that holds those of all its inner loops */
    bool has_inner, is_inner;         /* some of those are known; and it is one of them itself */
} evidence;

typedef struct {
    const hr_recording *recording;
    const hr_flow_graph *graph;
    const hr_loop_forest *forest;
    evidence *loops;
    hr_dictionary heads; /* the copies that have code on their first line */
} finder;

static bool is_known(copy c)
{
    return c.loop != HR_NO_SOURCE_LOOP;
}

static bool is_same(copy a, copy b)
{
    return a.loop == b.loop && a.call == b.call;
}

static copy copy_around(const finder *self, uint32_t place)
{
    while (place != HR_NO_PLACE) {
        const hr_source_place *at = &self->recording->places.items[place];
        uint32_t loop = hr_source_loop_at(self->recording, at->file, at->line);
        if (loop != HR_NO_SOURCE_LOOP)
            return (copy){loop, at->function, at->inlined_at};
        place = at->inlined_at;
    }
    return NO_COPY;
}

static copy copy_outside(const finder *self, copy inner)
{
    inner.loop = self->recording->source_loops.items[inner.loop].parent;
    return is_known(inner) ? inner : copy_around(self, inner.call);
}

/* A loop holds itself. */
static bool holds(const finder *self, copy outer, copy inner)
{
    while (is_known(inner) && !is_same(outer, inner))
        inner = copy_outside(self, inner);
    return is_known(inner);
}

/* The loop whose `for`, `do` or directive is at this place, if any. */
static copy copy_headed_by(const finder *self, uint32_t place)
{
    copy found = copy_around(self, place);
    if (!is_known(found))
        return NO_COPY;
    const hr_source_place *at = &self->recording->places.items[place];
    while (at->inlined_at != found.call)
        at = &self->recording->places.items[at->inlined_at];
    return at->line <= self->recording->source_loops.items[found.loop].line ? found : NO_COPY;
}

static uint32_t *head_slot(finder *self, copy c)
{
    const uint32_t key[] = {c.loop, c.call};
    return hr_dictionary_at(&self->heads, key, sizeof key);
}

/* A loop does not if it was unrolled fully, or lies outside an OpenMP region or a lambda. One that
 * is shared among threads may have no code on its first lines. */
static bool shows_in_code(finder *self, copy c)
{
    const hr_source_loop *loop = &self->recording->source_loops.items[c.loop];
    return loop->first_line < loop->line || *head_slot(self, c) != HR_DICTIONARY_NEW;
}

/* Keeps the line that is least inlined and, of those, comes first in its file. */
static void source_offer(const finder *self, const hr_block *block, hr_source *best)
{
    hr_source source =
        hr_source_at(self->recording, block->module, block->address + block->length - 1);
    if (source.file && (!best->file || source.inlined_depth < best->inlined_depth ||
                        (source.inlined_depth == best->inlined_depth && source.line < best->line)))
        *best = source;
}

static void branches_note(const finder *self)
{
    for (size_t i = 0; i < self->graph->arcs.count; i++) {
        const hr_arc *arc = &self->graph->arcs.items[i];
        const hr_flow_node *node = &self->graph->nodes.items[arc->from];
        uint32_t index = self->forest->node_loop[arc->from];
        if (index == HR_NO_LOOP || node->shape.flow != HR_FLOW_BRANCH ||
            (self->forest->arc_loop[i] == index &&
             arc->to != self->forest->loops.items[index].header))
            continue;
        evidence *loop = &self->loops[index];
        const hr_block *block = node->block;
        source_offer(self, block, &loop->of_branches);
        copy headed = copy_headed_by(
            self, hr_place_at(self->recording, block->module, block->address + block->length - 1));
        if (!is_known(loop->headed) || holds(self, headed, loop->headed))
            loop->headed = headed;
    }
}

/* `loop` is NULL for a block outside all loops. */
static void block_note(finder *self, const hr_block *block, evidence *loop)
{
    const hr_recording *recording = self->recording;
    uint64_t end = block->address + block->length;
    if (loop)
        source_offer(self, block, &loop->of_blocks);
    for (size_t i = hr_lines_seek(recording, block->module, block->address);
         i < recording->lines.count; i++) {
        const hr_line *line = &recording->lines.items[i];
        if (line->module != block->module || line->start >= end)
            break;
        copy headed = copy_headed_by(self, line->place);
        if (is_known(headed))
            *head_slot(self, headed) = 1;
        uint64_t from = line->start > block->address ? line->start : block->address;
        uint64_t to = line->end < end ? line->end : end;
        if (loop && is_known(copy_around(self, line->place)))
            HR_PUSH(loop->parts, (part){line->place, (uint32_t)(to - from)});
    }
}

/* The innermost loop in which most of the code is written. */
static copy copy_of_most(const finder *self, const evidence *loop)
{
    double all_bytes = 0;
    HR_EACH (next, loop->parts)
        all_bytes += next->bytes;
    hr_dictionary sums = {0};
    copy best = NO_COPY;
    HR_EACH (next, loop->parts) {
        for (copy c = copy_around(self, next->place); is_known(c); c = copy_outside(self, c)) {
            const uint32_t key[] = {c.loop, c.call};
            uint32_t *bytes = hr_dictionary_at(&sums, key, sizeof key);
            *bytes = (*bytes == HR_DICTIONARY_NEW ? 0 : *bytes) + next->bytes;
            if (*bytes >= least_share * all_bytes && (!is_known(best) || holds(self, best, c)))
                best = c;
        }
    }
    hr_dictionary_free(&sums);
    return best;
}

/* The nearest loop around this one that has a branch on the first line of `c`, or of a loop in it.
 */
static uint32_t claimant_of(const finder *self, uint32_t index, copy c)
{
    do
        index = self->forest->loops.items[index].parent;
    while (index != HR_NO_LOOP && !holds(self, c, self->loops[index].headed));
    return index;
}

/* The nearest loop from `c` outwards that shows in the code, unless a loop around this one claims
 * it and has no other to be. */
// NOLINTNEXTLINE(misc-no-recursion): once for each loop around it
static copy copy_free_from(finder *self, uint32_t index, copy c)
{
    while (is_known(c) && !shows_in_code(self, c))
        c = copy_outside(self, c);
    uint32_t claimant = claimant_of(self, index, c);
    bool is_free =
        claimant == HR_NO_LOOP || is_known(copy_free_from(self, claimant, copy_outside(self, c)));
    return is_free ? c : NO_COPY;
}

/* A branch of an inner loop may have the line of the loop around it. */
static copy innermost_identify(finder *self, uint32_t index)
{
    copy headed = self->loops[index].headed;
    if (is_known(headed) && claimant_of(self, index, headed) == HR_NO_LOOP)
        return headed;
    copy most = copy_of_most(self, &self->loops[index]);
    copy found = copy_free_from(self, index, most);
    if (is_known(found))
        return found;
    /* If neither is known, it is an array assignment, a macro's loop or a library's. */
    return is_known(most) && claimant_of(self, index, most) == HR_NO_LOOP ? most : headed;
}

/* A branch of an outer loop may have the line of a loop inside it. The two are one loop of the
 * source only if there is no other for the outer to be. */
static copy outer_identify(finder *self, uint32_t index)
{
    const evidence *loop = &self->loops[index];
    copy around = loop->is_inner ? copy_outside(self, loop->around_inner) : loop->around_inner;
    if (holds(self, loop->headed, around))
        return loop->headed;
    copy found = copy_free_from(self, index, around);
    return is_known(found) ? found : loop->around_inner;
}

static void inner_note(const finder *self, evidence *outer, copy inner)
{
    if (!outer->has_inner)
        outer->around_inner = inner;
    outer->has_inner = true;
    while (is_known(outer->around_inner) && !holds(self, outer->around_inner, inner)) {
        outer->around_inner = copy_outside(self, outer->around_inner);
        outer->is_inner = false;
    }
    outer->is_inner |= is_same(outer->around_inner, inner);
}

static hr_source copy_source(const hr_recording *recording, copy c)
{
    const hr_source_loop *loop = &recording->source_loops.items[c.loop];
    return hr_source_of(recording, &(hr_source_place){.file = loop->file,
                                                      .line = loop->line,
                                                      .function = c.function,
                                                      .inlined_at = c.call});
}

hr_source *hr_loop_places_find(const hr_recording *recording, const hr_flow_graph *graph,
                               const hr_loop_forest *forest)
{
    size_t count = forest->loops.count;
    hr_source *sources = hr_allocate(count, sizeof *sources);
    finder self = {.recording = recording, .graph = graph, .forest = forest};
    self.loops = hr_allocate(count, sizeof *self.loops);
    for (size_t i = 0; i < count; i++)
        self.loops[i].headed = self.loops[i].around_inner = NO_COPY;
    branches_note(&self);
    for (size_t i = 0; count && i < graph->block_count; i++)
        block_note(&self, graph->nodes.items[i].block,
                   forest->node_loop[i] == HR_NO_LOOP ? NULL : &self.loops[forest->node_loop[i]]);
    for (uint32_t i = 0; i < count; i++) { /* inner loops come first */
        evidence *loop = &self.loops[i];
        copy found =
            is_known(loop->around_inner) ? outer_identify(&self, i) : innermost_identify(&self, i);
        uint32_t parent = forest->loops.items[i].parent;
        if (is_known(found) && parent != HR_NO_LOOP)
            inner_note(&self, &self.loops[parent], found);
        if (is_known(found))
            sources[i] = copy_source(recording, found);
        else
            sources[i] = loop->of_branches.file ? loop->of_branches : loop->of_blocks;
        free(loop->parts.items);
    }
    hr_dictionary_free(&self.heads);
    free(self.loops);
    return sources;
}
