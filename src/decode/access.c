#include "decode/access.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

static bool is_streaming_store(ZydisMnemonic mnemonic)
{
    static const ZydisMnemonic stores[] = {ZYDIS_MNEMONIC_MOVNTDQ,  ZYDIS_MNEMONIC_MOVNTI,
                                           ZYDIS_MNEMONIC_MOVNTPD,  ZYDIS_MNEMONIC_MOVNTPS,
                                           ZYDIS_MNEMONIC_MOVNTQ,   ZYDIS_MNEMONIC_MOVNTSD,
                                           ZYDIS_MNEMONIC_MOVNTSS,  ZYDIS_MNEMONIC_VMOVNTDQ,
                                           ZYDIS_MNEMONIC_VMOVNTPD, ZYDIS_MNEMONIC_VMOVNTPS};
    for (size_t i = 0; i < sizeof stores / sizeof *stores; i++)
        if (stores[i] == mnemonic)
            return true;
    return false;
}

static uint8_t register_number(ZydisRegister name)
{
    if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
        return (uint8_t)(name - ZYDIS_REGISTER_RAX);
    if (name >= ZYDIS_REGISTER_XMM0 && name <= ZYDIS_REGISTER_ZMM31)
        return (uint8_t)((name - ZYDIS_REGISTER_XMM0) % 32);
    return HR_NO_REGISTER;
}

static hr_access_kind string_kind(const ZydisDecodedInstruction *instruction)
{
    enum { MOVS = 0xa4, STOS = 0xaa };
    if (!(instruction->attributes & ZYDIS_ATTRIB_HAS_REP))
        return HR_ACCESS_NONE;
    int opcode = instruction->opcode & ~1;
    if (opcode == MOVS)
        return HR_ACCESS_COPY;
    return opcode == STOS ? HR_ACCESS_FILL : HR_ACCESS_NONE;
}

static hr_access operand_describe(const ZydisDecodedInstruction *instruction,
                                  const ZydisDecodedOperand *operand)
{
    hr_access access = {
        .kind = is_streaming_store(instruction->mnemonic) ? HR_ACCESS_STREAMING : HR_ACCESS_PLAIN,
        .base = register_number(operand->mem.base),
        .index = register_number(operand->mem.index),
        .scale_shift = operand->mem.scale ? (uint8_t)__builtin_ctz(operand->mem.scale) : 0,
        .displacement_bytes = instruction->raw.disp.size / 8,
        .displacement_factor = 1,
    };
    if (access.displacement_bytes == 1 && instruction->raw.disp.value)
        access.displacement_factor =
            (uint8_t)(operand->mem.disp.value / instruction->raw.disp.value);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        access.kind = HR_ACCESS_GATHER;
        access.index_bytes = instruction->opcode & 1 ? 8 : 4;
        access.lanes = (uint8_t)(instruction->avx.vector_length /
                                 (instruction->opcode & 1 ? 64 : operand->size));
    }
    bool fixed = access.index == HR_NO_REGISTER &&
                 (access.base == HR_NO_REGISTER || operand->mem.base == ZYDIS_REGISTER_RSP);
    return fixed || operand->mem.segment == ZYDIS_REGISTER_FS ? (hr_access){0} : access;
}

hr_access hr_access_describe(const ZydisDecodedInstruction *instruction,
                             const ZydisDecodedOperand *operands)
{
    if (instruction->address_width != 64 ||
        instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE ||
        instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return (hr_access){0};
    if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP)
        return (hr_access){.kind = (uint8_t)string_kind(instruction)};
    for (size_t i = 0; i < instruction->operand_count_visible; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operands[i].encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            return operand_describe(instruction, &operands[i]);
    return (hr_access){0};
}
