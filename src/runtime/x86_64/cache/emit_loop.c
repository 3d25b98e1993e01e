/* Nodes that are counted by how far a register moves. */
#include "runtime/memory.h"
#include "runtime/x86_64/cache/emitter.h"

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
    hr_asm_mark(hr_state_on(exit, HR_MARK_IN_LOOP));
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
            HR_ASM(0x45, 0x89, 0xdb);                             /* mov %r11d, %r11d */
        hr_asm_gs(0x01, HR_R11, hr_emit_counter_offset(counter)); /* add */
    } else {
        hr_asm_gs(HR_OPCODE_LOAD, HR_RCX, HR_GS_LOOP_START);
        HR_ASM(by.down ? 0x49 : 0x48, 0xf7, by.down ? 0xd3 : 0xd1); /* not %r11, or %rcx */
        HR_ASM(0x45 | rex_w, 0x8d, 0x5c, 0x0b, 0x01);               /* lea 1(%r11,%rcx), %r11 */
        hr_emit_add(counter, true);
    }
    hr_asm_reflag(0, HR_MARK_IN_LOOP);
    if (!flags_dead)
        hr_asm_gs(HR_OPCODE_LOAD, HR_RCX, HR_GS_SPILL_RCX);
    hr_asm_gs(HR_OPCODE_LOAD, HR_R11, HR_GS_SPILL_R11);
    hr_asm.inserted += 2;
}

void hr_emit_repeat(const hr_node *node, const hr_edge *exit)
{
    uintptr_t pc = hr_node_last_pc(node);
    hr_asm_mark(hr_state_at(node, pc, 0));
    hr_asm_gs(HR_OPCODE_STORE, HR_RCX, HR_GS_LOOP_START);
    hr_asm_copy(node->module, hr_state_at(node, pc, HR_MARK_IN_LOOP), hr_node_end(node), false);
    distance_emit(node, node->slots, exit);
}

void hr_emit_stepped_loop(const hr_node *node)
{
    const size_t line_bytes = 64;
    hr_edge *exit = &hr_graph.edges[node->edges[0]], *back = &hr_graph.edges[node->edges[1]];

    hr_asm_mark(hr_state_at(node, node->pc, HR_MARK_INSERTED));
    hr_asm_gs(HR_OPCODE_STORE, node->induction.reg, HR_GS_LOOP_START);
    if ((uintptr_t)hr_asm.at % line_bytes + node->length > hr_round_up(node->length, line_bytes))
        hr_asm_nops(-(uintptr_t)hr_asm.at % line_bytes);
    unsigned outside = hr_asm.inserted;
    const uint8_t *head = hr_asm.at;
    hr_asm.inserted = 0;
    hr_asm_copy(node->module, hr_state_at(node, node->pc, HR_MARK_IN_LOOP), hr_node_last_pc(node),
                node->rip_operands);
    hr_emit_charge(back);
    hr_asm_jump_back(hr_branch_condition(node), head);
    hr_asm.inserted = outside;
    distance_emit(node, back->counter, exit);
    hr_emit_edge(exit, node->follower);
}

bool hr_emit_tracked_nodes(hr_piece *piece)
{
    for (const hr_node *n = hr_graph.nodes; n < hr_graph.nodes + hr_graph.node_count; n++) {
        if (!n->induction.step && n->last.flow != HR_FLOW_REPEAT)
            continue;
        hr_tracked_node *tracked = hr_pool_take(hr_asm.arena->pool, sizeof *tracked);
        if (!tracked)
            return false;
        uint16_t counter = n->induction.step ? hr_graph.edges[n->edges[1]].counter : n->slots;
        *tracked = (hr_tracked_node){piece->tracked, hr_emitter.first_counter + counter,
                                     hr_node_index(n), induction_of(n)};
        piece->tracked = tracked;
    }
    return true;
}
