#include "runtime/emit.h"

#include "runtime/assembler.h"
#include "runtime/cache.h"
#include "runtime/emit_syscall.h"
#include "runtime/engine.h"
#include "runtime/graph.h"
#include "runtime/lookup.h"
#include "runtime/memory.h"
#include "runtime/scan.h"
#include "runtime/tracing.h"

/* A rel32 that waits for a node, or for an edge's code out of line. */
typedef struct {
    uint8_t *site, *second_site;
    uint16_t index;
} forward;

static struct {
    uint32_t fragments, first_counter;
    uint8_t *labels[HR_MOST_NODES];
    size_t jump_count, aside_count;
    forward jumps[HR_MOST_EDGES], asides[HR_MOST_EDGES];
} out;

void hr_emit_forget(void)
{
    out.fragments = 0;
}

static uint32_t counter_offset(uint16_t counter)
{
    return HR_GS_COUNTERS + 8 * (out.first_counter + counter);
}

/* Charges the instructions inserted since the last call to this edge. */
static void inserted_charge(hr_edge *edge)
{
    edge->inserted = (uint8_t)hr_min(edge->inserted + hr_asm.inserted, UINT8_MAX);
    hr_asm.inserted = 0;
}

static hr_mark state_at(const hr_node *node, uintptr_t pc, unsigned flags)
{
    return hr_mark_make(pc, hr_node_index(node), pc - node->pc, flags);
}

/* On the edge, before its counter. */
static hr_mark state_on(const hr_edge *edge, unsigned flags)
{
    uint16_t ran_bytes = edge->from == HR_NONE ? 0 : hr_graph.nodes[edge->from].length;
    return hr_mark_make(edge->target, edge->from, ran_bytes, flags);
}

static hr_mark state_past(const hr_edge *edge, unsigned flags)
{
    return hr_mark_make(edge->target, edge->to, 0, flags);
}

/* Adds 1 or r11 to a counter by way of rcx, which is spilled. */
static void add_without_flags(uint16_t counter, bool r11)
{
    hr_asm_gs(HR_OPCODE_LOAD, HR_RCX, counter_offset(counter));
    if (r11)
        HR_ASM(0x4a, 0x8d, 0x0c, 0x19); /* lea (%rcx,%r11), %rcx */
    else
        HR_ASM(0x48, 0x8d, 0x49, 0x01); /* lea 1(%rcx), %rcx */
    hr_asm.inserted++;
    hr_asm_gs(HR_OPCODE_STORE, HR_RCX, counter_offset(counter));
}

static void counter_emit(hr_edge *edge)
{
    const unsigned spilled = HR_MARK_INSERTED | HR_MARK_RCX_SPILLED;
    hr_asm_mark(state_on(edge, HR_MARK_INSERTED));
    if (edge->flags_dead) {
        hr_asm_gs(0xff, 0, counter_offset(edge->counter)); /* inc */
    } else {
        hr_asm_gs(HR_OPCODE_STORE, HR_RCX, HR_GS_SPILL_RCX);
        hr_asm_mark(state_on(edge, spilled));
        add_without_flags(edge->counter, false);
        hr_asm_mark(state_past(edge, spilled));
        hr_asm_gs(HR_OPCODE_LOAD, HR_RCX, HR_GS_SPILL_RCX);
    }
    inserted_charge(edge);
}

static void jump_emit(const hr_edge *edge, unsigned condition)
{
    if (edge->to == HR_NONE) {
        /* Hot exits go by their stubs, where the cache takes note of them. */
        const uint8_t *code = hr_cache_peek(edge->target);
        if (code && !hr_within_reach((uintptr_t)hr_asm.at, (uintptr_t)code))
            code = NULL;
        hr_asm_exit(condition, (hr_stub_kind)hr_graph.tier, edge->target, code);
    } else if (out.labels[edge->to]) {
        hr_asm_jump_back(condition, out.labels[edge->to]);
    } else {
        out.jumps[out.jump_count++] = (forward){hr_asm_jump(condition), NULL, edge->to};
    }
}

static void aside_add(const hr_edge *edge, uint8_t *site, uint8_t *second_site)
{
    out.asides[out.aside_count++] = (forward){site, second_site, (uint16_t)(edge - hr_graph.edges)};
}

static bool is_lead_in(const hr_edge *edge)
{
    return edge->to != HR_NONE && hr_graph.nodes[edge->to].lead_in == edge - hr_graph.edges;
}

/* An edge's counter and jump. `next` is the node that is emitted after it. */
static void edge_emit(hr_edge *edge, uint16_t next)
{
    if (edge->counter != HR_NONE)
        counter_emit(edge);
    hr_asm_mark(state_past(edge, 0));
    if (edge->to == HR_NONE || edge->to != next) {
        jump_emit(edge, HR_ALWAYS);
        uint8_t flow = edge->from == HR_NONE ? HR_FLOW_NEXT : hr_graph.nodes[edge->from].last.flow;
        hr_asm.inserted += flow <= HR_FLOW_BRANCH_RCX;
    }
    inserted_charge(edge);
}

/* Whether a branch is better turned round, so that `away` is what it falls into. */
static bool is_better_inverted(const hr_node *node, const hr_edge *through, const hr_edge *away)
{
    if (is_lead_in(through) || is_lead_in(away))
        return is_lead_in(through);
    bool away_counts = away->counter != HR_NONE, through_counts = through->counter != HR_NONE;
    if (node->follower != HR_NONE && through->to == node->follower)
        return away_counts && away->weight > 2 * through->weight;
    if (node->follower != HR_NONE && away->to == node->follower)
        return !through_counts || through->weight <= 2 * away->weight;
    return away_counts != through_counts ? away_counts : through->weight > away->weight;
}

static unsigned condition_of(const hr_node *branch)
{
    return *(const uint8_t *)(hr_node_end(branch) - branch->last.immediate_bytes - 1) & 0xfU;
}

static void branch_emit(const hr_node *node)
{
    hr_edge *through = &hr_graph.edges[node->edges[0]], *away = &hr_graph.edges[node->edges[1]];
    const uint8_t *code = (const uint8_t *)hr_node_last_pc(node);
    if (node->last.flow == HR_FLOW_BRANCH_RCX) {
        hr_asm_bytes(code, node->last.length - 1U);
        HR_ASM(5); /* over the jump for the other way */
        hr_asm_mark(state_on(through, 0));
        aside_add(through, hr_asm_jump(HR_ALWAYS), NULL);
        through = away;
    } else {
        unsigned condition = condition_of(node);
        if (is_better_inverted(node, through, away)) {
            hr_edge *taken = away;
            away = through;
            through = taken;
            condition ^= 1;
        }
        if (away->counter != HR_NONE)
            aside_add(away, hr_asm_jump(condition), NULL);
        else
            jump_emit(away, condition);
    }
    if (is_lead_in(through)) {
        hr_asm_mark(state_on(through, 0));
        aside_add(through, hr_asm_jump(HR_ALWAYS), NULL);
    } else {
        edge_emit(through, node->follower);
    }
}

/* The stack holds the program's own return addresses, never the cache's. */
static void return_address_push(const hr_node *node)
{
    uintptr_t address = hr_node_end(node);
    if (address <= INT32_MAX) {
        HR_ASM(0x68);
        hr_asm_u32((uint32_t)address);
    } else {
        HR_ASM(0xff, 0x35);
        hr_asm_literal(address);
    }
}

static void lookup_emit(const hr_node *node, hr_edge *edge)
{
    const unsigned spilled = HR_MARK_INSERTED | HR_MARK_RCX_SPILLED | HR_MARK_R11_SPILLED;
    uintptr_t pc = hr_node_last_pc(node);
    hr_asm_mark(state_at(node, pc, HR_MARK_INSERTED));
    hr_asm_gs(HR_OPCODE_STORE, HR_R11, HR_GS_SPILL_R11);
    hr_asm_gs(HR_OPCODE_STORE, HR_RCX, HR_GS_SPILL_RCX);
    hr_asm_reflag(spilled, 0);
    if (node->last.flow != HR_FLOW_RETURN) {
        hr_asm_load_target(&node->last, pc);
        if (node->last.flow == HR_FLOW_CALL_INDIRECT)
            return_address_push(node);
    } else if (node->last.immediate_bytes) {
        HR_ASM(0x4c, 0x8b, 0x1c, 0x24, 0x48, 0x8d, 0xa4, 0x24); /* mov (%rsp), %r11; lea */
        const uint8_t *popped = (const uint8_t *)hr_node_end(node) - 2;
        hr_asm_u32(8U + popped[0] + 256U * popped[1]);
    } else {
        HR_ASM(0x41, 0x5b); /* pop %r11 */
    }
    edge->target = pc;
    hr_asm_mark(state_on(edge, spilled | HR_MARK_PC_IN_R11));
    if (node->slots != HR_NONE) {
        add_without_flags(node->slots, true);
        hr_asm_gs(HR_OPCODE_STORE, HR_R11, counter_offset(node->slots + 1));
    }
    if (edge->counter != HR_NONE)
        add_without_flags(edge->counter, false);
    hr_asm_mark(state_past(edge, spilled | HR_MARK_PC_IN_R11));
    hr_lookup_emit_jump(hr_graph.tier == HR_TIER_TRACED);
    inserted_charge(edge);
}

/* Compares half of the return address, or of the slot at `address`, and leaves if it differs. */
static uint8_t *half_compare(uintptr_t address, uint8_t offset, uint32_t expected)
{
    if (address) {
        HR_ASM(0x81, 0x3d);
        hr_asm_u32((uint32_t)(address + offset - (uintptr_t)(hr_asm.at + 8)));
    } else {
        HR_ASM(0x81, 0x7c, 0x24, offset);
    }
    hr_asm_u32(expected);
    hr_asm.inserted += 2;
    return hr_asm_jump(HR_IF_NOT_EQUAL);
}

/* Goes straight on when the target is the one expected. The flags are dead there. */
static void guard_emit(const hr_node *node)
{
    hr_edge *expected = &hr_graph.edges[node->edges[0]], *other = &hr_graph.edges[node->edges[1]];
    uintptr_t pc = hr_node_last_pc(node), target = expected->target;
    uintptr_t slot =
        (node->last.traits & HR_INSN_RIP_RELATIVE) ? hr_scan_operand(&node->last, pc) : 0;
    uint8_t modrm = ((const uint8_t *)pc)[node->last.modrm_offset];
    hr_asm_mark(state_at(node, pc, HR_MARK_INSERTED));
    if (node->last.flow == HR_FLOW_RETURN ||
        (slot && hr_within_reach((uintptr_t)hr_asm.at, slot))) {
        uint8_t *low = half_compare(slot, 0, (uint32_t)target);
        aside_add(other, low, half_compare(slot, 4, (uint32_t)(target >> 32)));
    } else {
        bool in_register = modrm >= 0xc0;
        unsigned reg = (modrm & 7U) | ((node->last.traits & HR_INSN_EXTENDS_B) ? 8 : 0);
        if (!in_register) {
            hr_asm_gs(HR_OPCODE_STORE, reg = HR_R11, HR_GS_SPILL_R11);
            hr_asm_reflag(HR_MARK_R11_SPILLED, 0);
            hr_asm_load_target(&node->last, pc);
        }
        HR_ASM(reg < 8 ? 0x48 : 0x4c, 0x3b, (uint8_t)((reg & 7) << 3 | 5)); /* cmp literal, reg */
        hr_asm_literal(target);
        if (!in_register)
            hr_asm_gs(HR_OPCODE_LOAD, HR_R11, HR_GS_SPILL_R11);
        hr_asm.inserted++;
        aside_add(other, hr_asm_jump(HR_IF_NOT_EQUAL), NULL);
    }
    if (node->last.flow == HR_FLOW_RETURN)
        HR_ASM(0x48, 0x8d, 0x64, 0x24, 0x08); /* lea 8(%rsp), %rsp */
    else if (node->last.flow == HR_FLOW_CALL_INDIRECT)
        return_address_push(node);
    inserted_charge(expected);
    edge_emit(expected, node->follower);
}

static hr_induction induction_of(const hr_node *node)
{
    return node->induction.step ? node->induction : (hr_induction){1, 0, HR_RCX, true, true};
}

/* Adds to the counter how far the node's register has moved, on the way out by `exit`. */
static void distance_emit(const hr_node *node, uint16_t counter, const hr_edge *exit)
{
    hr_induction by = induction_of(node);
    bool flags_dead = hr_scan_flags_dead_as_bound(node->module, exit->target, HR_FLAGS_ALL);
    unsigned spilled = HR_MARK_R11_SPILLED | (flags_dead ? 0 : HR_MARK_RCX_SPILLED);
    uint8_t rex_w = by.wide ? 8 : 0;
    hr_asm_mark(state_on(exit, HR_MARK_IN_LOOP));
    hr_asm_gs(HR_OPCODE_STORE, HR_R11, HR_GS_SPILL_R11);
    if (!flags_dead)
        hr_asm_gs(HR_OPCODE_STORE, HR_RCX, HR_GS_SPILL_RCX);
    hr_asm_reflag(HR_MARK_INSERTED | spilled, 0);
    HR_ASM(by.reg < 8 ? 0x4c : 0x4d, HR_OPCODE_LOAD, (uint8_t)(0xd8 | (by.reg & 7))); /* to r11 */
    if (flags_dead) {
        hr_asm_gs(0x2b, HR_R11, HR_GS_LOOP_START); /* sub */
        if (by.down)
            HR_ASM(0x49, 0xf7, 0xdb); /* neg %r11 */
        if (!by.wide)
            HR_ASM(0x45, 0x89, 0xdb);                     /* mov %r11d, %r11d */
        hr_asm_gs(0x01, HR_R11, counter_offset(counter)); /* add */
    } else {
        hr_asm_gs(HR_OPCODE_LOAD, HR_RCX, HR_GS_LOOP_START);
        HR_ASM(by.down ? 0x49 : 0x48, 0xf7, by.down ? 0xd3 : 0xd1); /* not %r11, or %rcx */
        HR_ASM(0x45 | rex_w, 0x8d, 0x5c, 0x0b, 0x01);               /* lea 1(%r11,%rcx), %r11 */
        add_without_flags(counter, true);
    }
    hr_asm_reflag(0, HR_MARK_IN_LOOP);
    if (!flags_dead)
        hr_asm_gs(HR_OPCODE_LOAD, HR_RCX, HR_GS_SPILL_RCX);
    hr_asm_gs(HR_OPCODE_LOAD, HR_R11, HR_GS_SPILL_R11);
    hr_asm.inserted += 2;
}

static void repeat_emit(const hr_node *node, const hr_edge *exit)
{
    uintptr_t pc = hr_node_last_pc(node);
    hr_asm_mark(state_at(node, pc, 0));
    hr_asm_gs(HR_OPCODE_STORE, HR_RCX, HR_GS_LOOP_START);
    hr_asm_copy(node->module, state_at(node, pc, HR_MARK_IN_LOOP), hr_node_end(node), false);
    distance_emit(node, node->slots, exit);
}

/* The loop runs as it does natively, with nothing added. */
static void stepped_loop_emit(const hr_node *node)
{
    const size_t line_bytes = 64;
    hr_edge *exit = &hr_graph.edges[node->edges[0]], *back = &hr_graph.edges[node->edges[1]];

    hr_asm_mark(state_at(node, node->pc, HR_MARK_INSERTED));
    hr_asm_gs(HR_OPCODE_STORE, node->induction.reg, HR_GS_LOOP_START);
    if ((uintptr_t)hr_asm.at % line_bytes + node->length > hr_round_up(node->length, line_bytes))
        hr_asm_nops(-(uintptr_t)hr_asm.at % line_bytes);
    unsigned outside = hr_asm.inserted;
    const uint8_t *head = hr_asm.at;
    hr_asm.inserted = 0;
    hr_asm_copy(node->module, state_at(node, node->pc, HR_MARK_IN_LOOP), hr_node_last_pc(node),
                node->rip_operands);
    inserted_charge(back);
    hr_asm_jump_back(condition_of(node), head);
    hr_asm.inserted = outside;
    distance_emit(node, back->counter, exit);
    edge_emit(exit, node->follower);
}

static void node_emit(hr_node *node)
{
    out.labels[hr_node_index(node)] = hr_asm.at;
    if (node->induction.step) {
        stepped_loop_emit(node);
        return;
    }
    uint8_t flow = node->last.flow;
    bool all_copied = flow == HR_FLOW_NEXT || flow == HR_FLOW_TRAP;
    uintptr_t copy_end = all_copied ? hr_node_end(node) : hr_node_last_pc(node);
    if (hr_graph.tier == HR_TIER_TRACED) {
        hr_tracing_emit_copy(node->module, state_at(node, node->pc, 0), copy_end,
                             flow == HR_FLOW_REPEAT);
        hr_asm_mark(state_at(node, copy_end, HR_MARK_COPIED));
    } else {
        hr_asm_copy(node->module, state_at(node, node->pc, 0), copy_end, node->rip_operands);
    }
    unsigned body_inserted = hr_asm.inserted;
    hr_asm.inserted = 0;
    for (int i = 0; i < 2 && node->edges[i] != HR_NONE; i++)
        hr_graph.edges[node->edges[i]].inserted += (uint8_t)hr_min(body_inserted, 100);
    hr_edge *edge = &hr_graph.edges[node->edges[0]];
    if (hr_flow_is_branch(flow)) {
        branch_emit(node);
    } else if (edge->kind == HR_EDGE_INDIRECT) {
        lookup_emit(node, edge);
    } else if (edge->kind == HR_EDGE_PREDICTED) {
        guard_emit(node);
    } else {
        if (flow == HR_FLOW_CALL)
            return_address_push(node);
        else if (flow == HR_FLOW_REPEAT)
            repeat_emit(node, edge);
        else if (flow == HR_FLOW_SYSCALL)
            hr_emit_syscall(node);
        edge_emit(edge, node->follower);
    }
}

/* The code of an edge that is reached by a jump. */
static void apart_emit(hr_edge *edge, uint16_t next)
{
    hr_asm_mark(state_on(edge, 0));
    if (edge->by_lookup)
        edge->landing = hr_lookup_emit_landing(edge->target);
    /* A plain entry may be overwritten by a jump while it is in use: five bytes of one word. */
    if (hr_graph.tier == HR_TIER_PLAIN && edge->kind == HR_EDGE_ENTRY &&
        (uintptr_t)hr_asm.at % 8 > 3)
        hr_asm_nops(8 - (uintptr_t)hr_asm.at % 8);
    edge->code = hr_asm.at;
    if (edge->kind == HR_EDGE_ENTRY)
        hr_meter_emit_entry();
    if (hr_graph.tier == HR_TIER_TRACED && edge->kind == HR_EDGE_ENTRY)
        hr_tracing_emit_check(edge->target);
    if (edge->kind == HR_EDGE_INDIRECT)
        lookup_emit(&hr_graph.nodes[edge->from], edge);
    else
        edge_emit(edge, next);
}

static void body_emit(void)
{
    for (uint16_t i = hr_graph.first; i != HR_NONE; i = hr_graph.nodes[i].follower) {
        hr_node *node = &hr_graph.nodes[i];
        hr_edge *lead_in = node->lead_in == HR_NONE ? NULL : &hr_graph.edges[node->lead_in];
        if (lead_in && lead_in->kind == HR_EDGE_ENTRY)
            apart_emit(lead_in, i);
        if (node->alignment)
            hr_asm_nops(-(uintptr_t)hr_asm.at % node->alignment);
        if (lead_in && !lead_in->code)
            apart_emit(lead_in, i);
        node_emit(node);
    }
    for (hr_edge *edge = hr_graph.edges; edge < hr_graph.edges + hr_graph.edge_count; edge++)
        if (edge->kind == HR_EDGE_ENTRY && !edge->code)
            apart_emit(edge, HR_NONE);
    for (const forward *aside = out.asides; aside < out.asides + out.aside_count; aside++) {
        hr_edge *edge = &hr_graph.edges[aside->index];
        if (!edge->code)
            apart_emit(edge, HR_NONE);
        hr_rel32_set(aside->site, edge->code);
        if (aside->second_site)
            hr_rel32_set(aside->second_site, edge->code);
    }
    for (const forward *jump = out.jumps; jump < out.jumps + out.jump_count; jump++)
        hr_rel32_set(jump->site, out.labels[jump->index]);
}

static bool tracked_nodes_list(hr_piece *piece)
{
    for (const hr_node *n = hr_graph.nodes; n < hr_graph.nodes + hr_graph.node_count; n++) {
        if (!n->induction.step && n->last.flow != HR_FLOW_REPEAT)
            continue;
        hr_tracked_node *tracked = hr_heap_take(sizeof *tracked);
        if (!tracked)
            return false;
        uint16_t counter = n->induction.step ? hr_graph.edges[n->edges[1]].counter : n->slots;
        *tracked = (hr_tracked_node){piece->tracked, out.first_counter + counter, hr_node_index(n),
                                     induction_of(n)};
        piece->tracked = tracked;
    }
    return true;
}

hr_piece *hr_emit_graph(uint32_t *first_counter)
{
    enum { EDGE_BYTES = 248, EDGE_MARKS = 10, FAR_OPERAND_BYTES = 28, FAR_OPERAND_MARKS = 5 };
    size_t bytes = (size_t)hr_graph.edge_count * EDGE_BYTES;
    size_t marks = (size_t)hr_graph.edge_count * EDGE_MARKS;
    for (uint16_t i = 0; i < hr_graph.node_count; i++) {
        const hr_node *node = &hr_graph.nodes[i];
        bytes += node->length + node->alignment + (size_t)node->rip_operands * FAR_OPERAND_BYTES;
        marks += (size_t)node->rip_operands * FAR_OPERAND_MARKS;
        bytes += node->last.flow == HR_FLOW_SYSCALL ? HR_SYSCALL_CODE_BYTES : 0;
        out.labels[i] = NULL;
        if (hr_graph.tier == HR_TIER_TRACED) {
            bytes += (size_t)node->length * HR_TRACE_CODE_BYTES;
            marks += (size_t)node->length * HR_TRACE_MARKS;
        }
    }
    if (!hr_counters_take(hr_graph.counter_count, &out.first_counter) ||
        !hr_meter_add_graph(out.fragments, out.first_counter) ||
        !hr_asm_begin(hr_graph.home, bytes, marks))
        return NULL;
    out.jump_count = out.aside_count = 0;
    body_emit();
    hr_piece *piece = hr_asm_finish();
    if (piece->code_bytes >= HR_MOST_PIECE_BYTES || !tracked_nodes_list(piece) ||
        (hr_engine.mode == HR_MODE_COUNT && !hr_graph_log(out.first_counter)))
        return NULL;
    piece->fragment = out.fragments++ & INT32_MAX;
    piece->hot = hr_graph.tier == HR_TIER_HOT;
    *first_counter = out.first_counter;
    return piece;
}

uint8_t *hr_emit_bridge(uintptr_t near, uintptr_t pc, const uint8_t *code, bool as_landing)
{
    hr_module place = {.code = {near, near}};
    if (!hr_asm_begin(&place, 128, 4))
        return NULL;
    uint8_t *bridge = hr_asm.at;
    if (as_landing)
        hr_lookup_emit_landing(pc);
    hr_asm_mark(hr_mark_make(pc, HR_NONE, 0, HR_MARK_INSERTED));
    HR_ASM(0xff, 0x25); /* jmp *literal(%rip) */
    hr_asm_literal((uintptr_t)code);
    hr_asm_finish()->hot = true;
    return as_landing || hr_within_reach(near, (uintptr_t)bridge) ? bridge : NULL;
}
