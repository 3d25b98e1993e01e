/* What the files that emit a graph (emit.h) share. */
#ifndef HR_RUNTIME_X86_64_CACHE_EMITTER_H
#define HR_RUNTIME_X86_64_CACHE_EMITTER_H

#include "runtime/thread.h"
#include "runtime/x86_64/cache/assembler.h"
#include "runtime/x86_64/cache/graph.h"

/* A rel32 that waits for a node, or for an edge's code out of line. */
typedef struct {
    uint8_t *site, *second_site;
    uint16_t index;
} hr_forward;

extern struct hr_emitter {
    uint32_t fragments, first_counter;
    uint8_t *labels[HR_MOST_NODES];
    size_t jump_count, aside_count;
    hr_forward jumps[HR_MOST_EDGES], asides[HR_MOST_EDGES];
} hr_emitter;

/* In emit_edge.c. */

uint32_t hr_emit_counter_offset(uint16_t counter);

/* Charges the instructions inserted since the last call to this edge. */
void hr_emit_charge(hr_edge *edge);

hr_mark hr_state_at(const hr_node *node, uintptr_t pc, unsigned flags);

/* On the edge, before its counter. */
hr_mark hr_state_on(const hr_edge *edge, unsigned flags);

hr_mark hr_state_past(const hr_edge *edge, unsigned flags);

/* Adds 1 or r11 to a counter by way of rcx, which is spilled. */
void hr_emit_add(uint16_t counter, bool r11);

void hr_emit_aside(const hr_edge *edge, uint8_t *site, uint8_t *second_site);

/* An edge's counter and jump. `next` is the node that is emitted after it. */
void hr_emit_edge(hr_edge *edge, uint16_t next);

unsigned hr_branch_condition(const hr_node *branch);

void hr_emit_branch(const hr_node *node);

/* In emit_indirect.c. */

/* The stack holds the program's own return addresses, never the cache's. */
void hr_emit_return_address(const hr_node *node);

void hr_emit_lookup(const hr_node *node, hr_edge *edge);

/* Goes straight on when the target is the one expected. The flags are dead there. */
void hr_emit_guard(const hr_node *node);

/* In emit_loop.c. */

void hr_emit_repeat(const hr_node *node, const hr_edge *exit);

/* The loop runs as it does natively, with nothing added. */
void hr_emit_stepped_loop(const hr_node *node);

bool hr_emit_tracked_nodes(hr_piece *piece);

#endif
