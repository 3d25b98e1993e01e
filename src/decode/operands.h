/* Instructions with all their operands, for the few loops that are looked at closely. */
#ifndef HR_DECODE_OPERANDS_H
#define HR_DECODE_OPERANDS_H

#include "decode/work.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

typedef struct {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    hr_work work;
} hr_full_insn;

/* False if the `size` bytes at `code` begin with no instruction. */
static inline bool hr_decode_full(hr_full_insn *insn, const uint8_t *code, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &insn->is, insn->operands)))
        return false;
    insn->work = hr_work_classify(&insn->is, insn->operands);
    return true;
}

/* rax for al, zmm1 for xmm1. */
static inline ZydisRegister hr_whole_register(ZydisRegister name)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
}

static inline bool hr_is_integer_divide(const hr_full_insn *insn)
{
    return insn->is.mnemonic == ZYDIS_MNEMONIC_DIV || insn->is.mnemonic == ZYDIS_MNEMONIC_IDIV;
}

#endif
