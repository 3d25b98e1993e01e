/* Writes machine code into an arena, with the marks that say what state the program is in at each
 * instruction. One piece at a time, under the lock. */
#ifndef HR_RUNTIME_X86_64_CACHE_ASSEMBLER_H
#define HR_RUNTIME_X86_64_CACHE_ASSEMBLER_H

#include "decode/decoder.h"
#include "runtime/x86_64/cache/arena.h"

enum { HR_OPCODE_STORE = 0x89, HR_OPCODE_LOAD = 0x8b };

extern struct hr_assembler {
    hr_arena *arena;
    uint8_t *at;
    hr_mark state;     /* as of the latest mark */
    unsigned inserted; /* instructions, since the emitter last took this number */
} hr_asm;

/* Starts a piece in an arena that has room for its bytes and stubs. False if that is NULL, or there
 * is no room for the marks. Until it is told better, any dropped module ends the piece's use. */
bool hr_asm_begin(hr_arena *arena, size_t most_marks);

/* Appends the stubs and literals, and commits the piece. */
hr_piece *hr_asm_finish(void);

static inline void hr_asm_bytes(const void *bytes, size_t count)
{
    __builtin_memcpy(hr_asm.at, bytes, count);
    hr_asm.at += count;
}

#define HR_ASM(...)                                                                                \
    hr_asm_bytes((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void hr_asm_u32(uint32_t value)
{
    hr_asm_bytes(&value, sizeof value);
}

/* Points the rel32 at `site`, which ends its instruction, at `target`. Other threads may be
 * running it. */
static inline void hr_rel32_set(uint8_t *site, const void *target)
{
    uint32_t distance = (uint32_t)((const uint8_t *)target - (site + 4));
    __asm__ volatile("movl %1, %0" : "=m"(*(uint8_t(*)[4])site) : "r"(distance));
}

/* From here on the program is in this state. */
void hr_asm_mark(hr_mark state);

/* The same state, with these HR_MARK_* flags. */
void hr_asm_reflag(unsigned set, unsigned cleared);

void hr_asm_nops(size_t bytes);

/* A 64-bit instruction between a register and gs:[offset]. */
void hr_asm_gs(uint8_t opcode, unsigned reg, uint32_t offset);
void hr_asm_move_immediate(unsigned reg, uint64_t value);

/* Ends an instruction with the rel32 of a 64-bit constant. */
void hr_asm_literal(uint64_t value);

/* A jcc with this condition code, or a jmp, whose rel32 is returned for the caller to set. */
enum { HR_ALWAYS = 0x10, HR_IF_NOT_EQUAL = 5 };
uint8_t *hr_asm_jump(unsigned condition);

/* A jump to code already written. */
void hr_asm_jump_back(unsigned condition, const uint8_t *target);

/* A jump to a new stub, or to `code` instead unless that is NULL. */
void hr_asm_exit(unsigned condition, hr_stub_kind kind, uintptr_t pc, const uint8_t *code);

/* The program's instructions from `state.pc` to `end`, none of which transfers control. */
void hr_asm_copy(const hr_module *module, hr_mark state, uintptr_t end, bool has_rip_operands);

/* Loads r11, already spilled, with the target of the indirect jump or call at `pc`. */
void hr_asm_load_target(const hr_insn *insn, uintptr_t pc);

#endif
