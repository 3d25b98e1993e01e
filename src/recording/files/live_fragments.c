#include "recording/files/live_fragments.h"

#include "base/sort.h"
#include "recording/conservation.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const hr_live_fragment *header;
    const hr_live_node *nodes;
    const hr_live_edge *edges;
    const uint8_t *code;
} fragment;

typedef struct {
    const hr_live_fragments *all;
    const hr_live_calls *calls;
    /* Of the fragment at hand. */
    HR_ARRAY(uint64_t) edge_counts;
    HR_ARRAY(hr_balance) balances;
    HR_ARRAY(hr_block) blocks;
} reader;

static fragment fragment_open(const hr_live_fragment *header)
{
    const hr_live_node *nodes = (const hr_live_node *)(header + 1);
    const hr_live_edge *edges = (const hr_live_edge *)(nodes + header->node_count);
    return (fragment){header, nodes, edges, (const uint8_t *)(edges + header->edge_count)};
}

static bool is_node(const fragment *f, uint16_t node)
{
    return node == HR_LIVE_NONE || node < f->header->node_count;
}

bool hr_live_fragment_take(hr_live_fragments *all, const hr_live_fragment *header, size_t bytes,
                           size_t modules)
{
    if (bytes < sizeof *header)
        return false;
    fragment f = fragment_open(header);
    size_t used = (size_t)(f.code - (const uint8_t *)header);
    if (used > bytes)
        return false;
    for (const hr_live_node *node = f.nodes; node < f.nodes + header->node_count; node++) {
        used += node->length;
        if (node->module >= modules || !node->length)
            return false;
    }
    for (const hr_live_edge *edge = f.edges; edge < f.edges + header->edge_count; edge++)
        if (!is_node(&f, edge->from) || !is_node(&f, edge->to))
            return false;
    all->node_total += header->node_count;
    all->code_bytes += bytes;
    HR_PUSH(all->headers, header);
    return used == bytes;
}

void hr_live_counters_take(hr_live_fragments *all, const uint8_t *file,
                           const hr_live_extent *extent)
{
    size_t count = extent->bytes / sizeof(uint64_t), end = extent->first_counter + count;
    if (end > all->counters.count) {
        size_t more = end - all->counters.count;
        HR_RESERVE(all->counters, more);
        memset(all->counters.items + all->counters.count, 0, more * sizeof(uint64_t));
        all->counters.count = end;
    }
    const uint64_t *values = (const uint64_t *)(file + extent->offset);
    for (size_t i = 0; i < count; i++)
        all->counters.items[extent->first_counter + i] += values[i];
}

static uint64_t counter_value(const reader *r, const fragment *f, uint16_t counter)
{
    size_t index = (size_t)f->header->first_counter + counter;
    return counter != HR_LIVE_NONE && index < r->all->counters.count ? r->all->counters.items[index]
                                                                     : 0;
}

/* Where the direct branch, jump or call that ends the block goes. Its displacement has one byte
 * or four, which the runtime has noted. */
static uint64_t edge_target(const hr_block *from, const uint8_t *code, uint8_t displacement_bytes)
{
    int32_t wide = 0;
    if (displacement_bytes == sizeof wide && from->length > sizeof wide)
        memcpy(&wide, code + from->length - sizeof wide, sizeof wide);
    int64_t displacement = displacement_bytes == 1 ? (int8_t)code[from->length - 1] : wide;
    return from->address + from->length + (uint64_t)displacement;
}

static bool is_stepped(const fragment *f, const hr_live_edge *edge)
{
    return edge->to == edge->from && edge->to != HR_LIVE_NONE && f->nodes[edge->to].step;
}

/* Raises a loop's count from its entries to its passes, and returns the times it went back. */
static uint64_t loop_close(hr_block *loop, uint64_t passes)
{
    uint64_t returns = passes > loop->count ? passes - loop->count : 0;
    loop->count += returns;
    return returns;
}

/* Makes r->blocks from the fragment's nodes, with code offsets into the fragment, and adds its
 * edges to the recording. */
static void fragment_count(reader *r, const fragment *f, hr_recording *recording)
{
    uint64_t code = 0;
    r->blocks.count = 0;
    for (const hr_live_node *node = f->nodes; node < f->nodes + f->header->node_count; node++) {
        const hr_live_segment *m = &r->calls->segments.items[node->module];
        HR_PUSH(r->blocks, (hr_block){m->index, node->length, m->record->address + node->offset,
                                      code, 0, counter_value(r, f, node->repeat_counter), 0, 0});
        code += node->length;
    }
    uint64_t *counts = r->edge_counts.items;
    for (size_t i = 0; i < f->header->edge_count; i++)
        if (f->edges[i].to != HR_LIVE_NONE && !is_stepped(f, &f->edges[i]))
            r->blocks.items[f->edges[i].to].count += counts[i];
    for (size_t i = 0; i < f->header->edge_count; i++) {
        const hr_live_edge *edge = &f->edges[i];
        uint64_t count = is_stepped(f, edge) ? loop_close(&r->blocks.items[edge->to],
                                                          counts[i] / f->nodes[edge->to].step)
                                             : counts[i];
        uint16_t owner = edge->from == HR_LIVE_NONE ? edge->to : edge->from;
        if (!count || owner == HR_LIVE_NONE)
            continue;
        hr_block *block = &r->blocks.items[owner];
        block->inserted += count * edge->inserted;

        if (edge->displacement_bytes)
            HR_PUSH(recording->edges,
                    (hr_recorded_edge){
                        block->module, block->address + block->length,
                        edge_target(block, f->code + block->code, edge->displacement_bytes),
                        count});
    }
}

static void block_add(hr_recording *recording, const fragment *f, hr_block block)
{
    if (!block.count || !block.length)
        return;
    if (f->nodes->logged) {
        block.logged = block.count;
        block.inserted = 0;
    }
    HR_RESERVE(recording->code, block.length);
    memcpy(recording->code.items + recording->code.count, f->code + block.code, block.length);
    block.code = recording->code.count;
    recording->code.count += block.length;
    HR_PUSH(recording->blocks, block);
}

static void fragment_add(reader *r, const fragment *f, const hr_live_sample *departures,
                         size_t departure_count, hr_recording *recording)
{
    size_t node_count = f->header->node_count;
    HR_RESERVE(r->edge_counts, f->header->edge_count + 1U);
    HR_RESERVE(r->balances, node_count + 1);
    memset(r->balances.items, 0, node_count * sizeof(hr_balance));
    for (size_t i = 0; i < f->header->edge_count; i++)
        r->edge_counts.items[i] = counter_value(r, f, f->edges[i].counter);
    for (const hr_live_sample *d = departures; d < departures + departure_count; d++)
        if (d->address >> 16 < node_count)
            r->balances.items[d->address >> 16].surplus -= (int64_t)d->amount;
    hr_conservation_solve(f->edges, f->header->edge_count, r->balances.items, node_count,
                          r->edge_counts.items);
    fragment_count(r, f, recording);
    /* A thread that left in the middle of a node ran only the start of it. */
    for (const hr_live_sample *d = departures; d < departures + departure_count; d++) {
        hr_block *whole = d->address >> 16 < node_count ? &r->blocks.items[d->address >> 16] : NULL;
        uint16_t ran_bytes = (uint16_t)d->address;
        if (!whole || ran_bytes >= whole->length)
            continue;
        uint64_t count = d->amount < whole->count ? d->amount : whole->count;
        whole->count -= count;
        block_add(
            recording, f,
            (hr_block){whole->module, ran_bytes, whole->address, whole->code, count, 0, 0, 0});
    }
    HR_EACH (block, r->blocks)
        block_add(recording, f, *block);
}

void hr_live_fragments_add(hr_live_fragments *all, const hr_live_calls *calls,
                           hr_recording *recording)
{
    reader r = {.all = all, .calls = calls};
    HR_SORT_BY(departure, all->departures, departure->module);
    HR_PUSH(all->departures, (hr_live_sample){.module = UINT32_MAX});
    HR_RESERVE(recording->blocks, all->node_total);
    HR_RESERVE(recording->edges, all->node_total);
    HR_RESERVE(recording->code, all->code_bytes);
    const hr_live_sample *departures = all->departures.items;
    for (size_t i = 0; i < all->headers.count; i++) {
        size_t count = 0;
        while (departures[count].module == i)
            count++;
        fragment f = fragment_open(all->headers.items[i]);
        fragment_add(&r, &f, departures, count, recording);
        hr_live_targets_add(calls, i, f.header, r.edge_counts.items, r.blocks.items, recording);
        departures += count;
    }
    free(r.edge_counts.items);
    free(r.balances.items);
    free(r.blocks.items);
}

void hr_live_fragments_free(hr_live_fragments *all)
{
    free(all->headers.items);
    free(all->counters.items);
    free(all->departures.items);
}
