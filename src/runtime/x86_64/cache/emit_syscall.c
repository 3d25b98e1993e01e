#include "runtime/x86_64/cache/emit_syscall.h"

#include "runtime/thread.h"
#include "runtime/x86_64/cache/assembler.h"
#include "runtime/x86_64/cache/lookup.h"
#include "runtime/x86_64/gate.h"

/* Nothing here changes the flags. rcx and r11 are free, as the call itself changes them. */

#define LOG_AT offsetof(hr_thread, accounts.io.at)
#define FIELD(name) ((uint8_t)offsetof(hr_io_record, name))

enum { LOOP = 0xe2, JRCXZ = 0xe3, JMP = 0xeb, NARROW = 0x41, WIDE = 0x49 };

static uint8_t *short_jump(uint8_t opcode)
{
    HR_ASM(opcode, 0);
    return hr_asm.at - 1;
}

static void short_land(uint8_t *site)
{
    *site = (uint8_t)(hr_asm.at - (site + 1));
}

/* Between a register and the record, which r11 points at. */
static void field_move(uint8_t width, uint8_t opcode, unsigned reg, uint8_t field)
{
    HR_ASM(width, opcode, (uint8_t)(0x43 | reg << 3), field);
}

static void stage_set(hr_io_stage stage)
{
    HR_ASM(0x41, 0xc6, 0x43, FIELD(stage), (uint8_t)stage);
}

/* The stage tells hr_io_leave that rax and rdx are in the record meanwhile. */
static void time_store(uint8_t time_field, uint8_t rax_field, hr_io_stage stage)
{
    field_move(WIDE, HR_OPCODE_STORE, HR_RAX, rax_field);
    stage_set(stage);
    HR_ASM(0x0f, 0x31); /* rdtsc */
    field_move(NARROW, HR_OPCODE_STORE, HR_RAX, time_field);
    field_move(NARROW, HR_OPCODE_STORE, HR_RDX, time_field + 4);
    field_move(WIDE, HR_OPCODE_LOAD, HR_RAX, rax_field);
    field_move(WIDE, HR_OPCODE_LOAD, HR_RDX, FIELD(third));
}

/* Sets the thread's gate, and leaves what it was in rcx. */
static void gate_exchange(hr_gate_state gate)
{
    HR_ASM(0xb9); /* mov $gate, %ecx */
    hr_asm_u32(gate);
    HR_ASM(0x65, 0x87, 0x0c, 0x25); /* xchg %ecx, %gs:gate */
    hr_asm_u32(HR_GS_GATE);
    hr_asm.inserted += 2;
}

static void gate_reopen(uintptr_t next_pc)
{
    gate_exchange(HR_GATE_OPEN);
    HR_ASM(0x8d, 0x49, (uint8_t)-HR_GATE_AWAY); /* lea -away(%rcx), %ecx */
    uint8_t *undisturbed = short_jump(JRCXZ);
    hr_asm_move_immediate(HR_R11, next_pc);
    HR_ASM(0x65, 0xff, 0x24, 0x25); /* jmp *%gs:leave_call */
    hr_asm_u32(HR_GS_LEAVE_CALL);
    short_land(undisturbed);
    hr_asm.inserted += 2;
}

static void timed_call_emit(hr_mark before, hr_mark after)
{
    hr_asm_mark(before);
    hr_asm_reflag(HR_MARK_INSERTED, 0);
    uint8_t *dispatched = short_jump(LOOP);
    hr_asm_gs(HR_OPCODE_LOAD, HR_R11, LOG_AT);
    HR_ASM(0x41, 0x0f, 0xb6, 0x4b, FIELD(is_end)); /* movzbl to ecx */
    uint8_t *has_room = short_jump(JRCXZ), *full = short_jump(JMP);
    short_land(has_room);
    gate_exchange(HR_GATE_AWAY);
    uint8_t *was_open = short_jump(JRCXZ);
    short_land(dispatched);
    short_land(full);
    hr_asm_exit(HR_ALWAYS, HR_STUB_SYSCALL, after.pc - 2, NULL);
    short_land(was_open);
    hr_asm_gs(HR_OPCODE_LOAD, HR_R11, LOG_AT);
    field_move(NARROW, HR_OPCODE_STORE, HR_RDI, FIELD(first));
    field_move(NARROW, HR_OPCODE_STORE, HR_RSI, FIELD(second));
    field_move(WIDE, HR_OPCODE_STORE, HR_RDX, FIELD(third));
    time_store(FIELD(start), FIELD(number), HR_IO_STARTING);
    stage_set(HR_IO_CALLING);
    HR_ASM(0x0f, 0x05);
    hr_asm_mark(after);
    hr_asm_reflag(HR_MARK_INSERTED, 0);
    hr_asm_gs(HR_OPCODE_LOAD, HR_R11, LOG_AT);
    time_store(FIELD(end), FIELD(result), HR_IO_RETURNED);
    HR_ASM(0x4d, 0x8d, 0x5b, sizeof(hr_io_record)); /* lea size(%r11), %r11 */
    hr_asm_gs(HR_OPCODE_STORE, HR_R11, LOG_AT);
}

/* rcx holds the call's hr_syscall_route, and each `loop` takes one off. The dispatcher resumes
 * after the jump that led to it. */
void hr_emit_syscall(const hr_node *node)
{
    uintptr_t pc = hr_node_last_pc(node);
    hr_mark before = hr_mark_make(pc, hr_node_index(node), pc - node->pc, 0);
    hr_mark after = hr_mark_advance(before, node->last.length);
    hr_asm_mark(before);
    hr_asm_gs(HR_OPCODE_STORE, HR_RAX, HR_GS_CALL_NUMBER);
    uint8_t *unwatched = hr_lookup_emit_syscall_test(), *timed = short_jump(LOOP);
    uint8_t *dispatched = short_jump(JMP);
    short_land(unwatched);
    gate_exchange(HR_GATE_AWAY);
    uint8_t *was_open = short_jump(JRCXZ);
    short_land(dispatched);
    hr_asm_exit(HR_ALWAYS, HR_STUB_SYSCALL, after.pc - 2, NULL);
    short_land(was_open);
    HR_ASM(0x0f, 0x05);
    hr_asm_mark(after);
    uint8_t *done = hr_asm_jump(HR_ALWAYS);
    short_land(timed);
    timed_call_emit(before, after);
    hr_rel32_set(done, hr_asm.at);
    gate_reopen(after.pc);
}
