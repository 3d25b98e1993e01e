#include "runtime/emit_syscall.h"

#include "runtime/assembler.h"
#include "runtime/lookup.h"

void hr_emit_syscall(const hr_node *node)
{
    uintptr_t pc = hr_node_last_pc(node);
    hr_asm_mark(hr_mark_make(pc, hr_node_index(node), pc - node->pc, 0));
    uint8_t *unwatched = hr_lookup_emit_syscall_test();
    hr_asm_exit(HR_ALWAYS, HR_STUB_SYSCALL, hr_node_end(node) - 2, NULL);
    *unwatched = (uint8_t)(hr_asm.at - (unwatched + 1));
    HR_ASM(0x0f, 0x05);
}
