#include "decode/work.h"

#include <Zydis/DecoderTypes.h>
#include <stdbool.h>
#include <stddef.h>

/* Zydis numbers its mnemonics in alphabetical order, so a family is a range. */
#define FAMILY(first, last, op, flops)                                                             \
    {                                                                                              \
        ZYDIS_MNEMONIC_##first, ZYDIS_MNEMONIC_##last, op, flops                                   \
    }

/* The instructions whose category does not tell their class. The first match holds.
 *
 * FLOPs follow Intel's FP_ARITH events: a dot product counts like a fused multiply-add whatever
 * its mask, `range` is a min or max, and conversions, rounding, compares, `scalef`, `getexp`,
 * `getmant` and `reduce` count nothing. */
static const struct family {
    uint16_t first, last;
    uint8_t op, flops_per_lane;
} families[] = {
    // clang-format off
    FAMILY(ADDPD, ADDSUBPS, HR_OP_ADD, 1),           FAMILY(VADDPD, VADDSUBPS, HR_OP_ADD, 1),
    FAMILY(SUBPD, SUBSS, HR_OP_ADD, 1),              FAMILY(VSUBPD, VSUBSS, HR_OP_ADD, 1),
    FAMILY(HADDPD, HADDPS, HR_OP_ADD, 1),            FAMILY(VHADDPD, VHSUBPS, HR_OP_ADD, 1),
    FAMILY(HSUBPD, HSUBPS, HR_OP_ADD, 1),
    FAMILY(MULPD, MULSS, HR_OP_MUL, 1),              FAMILY(VMULPD, VMULSS, HR_OP_MUL, 1),
    FAMILY(DIVPD, DIVSS, HR_OP_DIV, 1),              FAMILY(VDIVPD, VDIVSS, HR_OP_DIV, 1),
    FAMILY(SQRTPD, SQRTSS, HR_OP_SQRT, 1),           FAMILY(VSQRTPD, VSQRTSS, HR_OP_SQRT, 1),
    FAMILY(MAXPD, MAXSS, HR_OP_OTHER_FLOP, 1),       FAMILY(VMAXPD, VMAXSS, HR_OP_OTHER_FLOP, 1),
    FAMILY(MINPD, MINSS, HR_OP_OTHER_FLOP, 1),       FAMILY(VMINPD, VMINSS, HR_OP_OTHER_FLOP, 1),
    FAMILY(RCPPS, RCPSS, HR_OP_OTHER_FLOP, 1),       FAMILY(VRANGEPD, VRCPSS, HR_OP_OTHER_FLOP, 1),
    FAMILY(RSQRTPS, RSQRTSS, HR_OP_OTHER_FLOP, 1),
    FAMILY(VRSQRT14PD, VRSQRTSS, HR_OP_OTHER_FLOP, 1),
    FAMILY(DPPD, DPPS, HR_OP_FMA, 2),                FAMILY(VDPPD, VDPPS, HR_OP_FMA, 2),

    /* A complex product is 6 FLOPs, and 8 with a sum. */
    FAMILY(VFCMULCPH, VFCMULCSH, HR_OP_FMA, 6),      FAMILY(VFMULCPH, VFMULCSH, HR_OP_FMA, 6),
    FAMILY(VFCMADDCPH, VFCMADDCSH, HR_OP_FMA, 8),    FAMILY(VFMADDCPH, VFMADDCSH, HR_OP_FMA, 8),
    FAMILY(VFMADD132PD, VFNMSUBSS, HR_OP_FMA, 2),
    FAMILY(VDPBF16PS, VDPBF16PS, HR_OP_FMA, 4),      FAMILY(V4FMADDPS, V4FNMADDSS, HR_OP_FMA, 8),

    FAMILY(FADD, FADDP, HR_OP_ADD, 1),               FAMILY(FIADD, FIADD, HR_OP_ADD, 1),
    FAMILY(FSUB, FSUBRP, HR_OP_ADD, 1),              FAMILY(FISUB, FISUBR, HR_OP_ADD, 1),
    FAMILY(FMUL, FMULP, HR_OP_MUL, 1),               FAMILY(FIMUL, FIMUL, HR_OP_MUL, 1),
    FAMILY(FDIV, FDIVRP, HR_OP_DIV, 1),              FAMILY(FIDIV, FIDIVR, HR_OP_DIV, 1),
    FAMILY(FSQRT, FSQRT, HR_OP_SQRT, 1),             FAMILY(FCOS, FCOS, HR_OP_OTHER_FLOP, 1),
    FAMILY(FSIN, FSINCOS, HR_OP_OTHER_FLOP, 1),      FAMILY(FPATAN, FPTAN, HR_OP_OTHER_FLOP, 1),
    FAMILY(F2XM1, F2XM1, HR_OP_OTHER_FLOP, 1),       FAMILY(FYL2X, FYL2XP1, HR_OP_OTHER_FLOP, 1),

    FAMILY(FLD, FLD1, HR_OP_MOVE, 0),                FAMILY(FLDL2E, FLDZ, HR_OP_MOVE, 0),
    FAMILY(FST, FSTP, HR_OP_MOVE, 0),                FAMILY(FXCH, FXCH, HR_OP_MOVE, 0),
    FAMILY(VMASKMOVDQU, VMASKMOVPS, HR_OP_MOVE, 0),  FAMILY(VPMASKMOVD, VPMASKMOVQ, HR_OP_MOVE, 0),
    FAMILY(LEAVE, LEAVE, HR_OP_MOVE, 0),             FAMILY(LEA, LEA, HR_OP_INTEGER, 0),
    FAMILY(POPCNT, POPCNT, HR_OP_INTEGER, 0),        FAMILY(CRC32, CRC32, HR_OP_INTEGER, 0),
    // clang-format on
};

/* The class of an instruction in no family. One that names a vector register is HR_OP_VECTOR,
 * unless its category makes it a move or a gather. */
static hr_op category_op(ZydisInstructionCategory category)
{
    switch (category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_STRINGOP:
        return HR_OP_MOVE;
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_SCATTER:
        return HR_OP_GATHER;
    case ZYDIS_CATEGORY_ADOX_ADCX:
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_BMI1:
    case ZYDIS_CATEGORY_BMI2:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_CONVERT:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_LZCNT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_SEMAPHORE:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_SHIFT:
        return HR_OP_INTEGER;
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return HR_OP_BRANCH;
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
        return HR_OP_CALL;
    default:
        return HR_OP_OTHER;
    }
}

static bool names_vector_register(const ZydisDecodedInstruction *instruction,
                                  const ZydisDecodedOperand *operands)
{
    for (size_t i = 0; i < instruction->operand_count; i++) {
        if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        ZydisRegister name = operands[i].reg.value;
        if ((name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_ST7) ||
            (name >= ZYDIS_REGISTER_MM0 && name <= ZYDIS_REGISTER_ZMM31) ||
            (name >= ZYDIS_REGISTER_K0 && name <= ZYDIS_REGISTER_K7))
            return true;
    }
    return false;
}

static const struct family *family_find(ZydisMnemonic mnemonic)
{
    for (size_t i = 0; i < sizeof families / sizeof families[0]; i++)
        if (mnemonic >= families[i].first && mnemonic <= families[i].last)
            return &families[i];
    return NULL;
}

/* Zydis gives the operands of an EVEX scalar instruction the size of a vector. */
static bool is_evex_scalar(const ZydisDecodedInstruction *instruction)
{
    ZydisISASet set = instruction->meta.isa_set;
    return set == ZYDIS_ISA_SET_AVX512F_SCALAR || set == ZYDIS_ISA_SET_AVX512DQ_SCALAR ||
           set == ZYDIS_ISA_SET_AVX512ER_SCALAR || set == ZYDIS_ISA_SET_AVX512_FP16_SCALAR ||
           set == ZYDIS_ISA_SET_AVX512_4FMAPS_SCALAR;
}

/* The bits that a floating-point instruction computes on. */
static unsigned computed_bits(const ZydisDecodedInstruction *instruction,
                              const ZydisDecodedOperand *operands, unsigned lane_bits)
{
    unsigned bits = operands[0].size;
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return is_evex_scalar(instruction) ? lane_bits : bits;
    /* A scalar instruction may copy the rest of a register, so its narrowest operand tells. */
    for (size_t i = 1; i < instruction->operand_count_visible; i++)
        if (operands[i].type != ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[i].size < bits)
            bits = operands[i].size;
    return bits;
}

static void flops_set(hr_work *work, unsigned flops_per_lane,
                      const ZydisDecodedInstruction *instruction,
                      const ZydisDecodedOperand *operands)
{
    if (instruction->meta.category == ZYDIS_CATEGORY_X87_ALU) {
        work->precision = HR_FP_X87;
        work->flops = 1;
        return;
    }
    ZydisElementType type = operands[0].element_type;
    bool half = instruction->mnemonic == ZYDIS_MNEMONIC_VDPBF16PS ||
                (type != ZYDIS_ELEMENT_TYPE_FLOAT64 && type != ZYDIS_ELEMENT_TYPE_FLOAT32);
    uint8_t full = type == ZYDIS_ELEMENT_TYPE_FLOAT64 ? HR_FP_F64 : HR_FP_F32;
    work->precision = half ? HR_FP_F16 : full;
    bool paired = half && flops_per_lane > 2; /* a lane is two 16-bit numbers */
    unsigned lane_bits = paired ? 32 : 64U >> work->precision;
    unsigned bits = computed_bits(instruction, operands, lane_bits);
    work->width = bits < 128 ? HR_WIDTH_SCALAR : (uint8_t)(HR_WIDTH_128 + bits / 256);
    work->flops = (uint8_t)(flops_per_lane * bits / lane_bits);
    if (instruction->avx.mask.reg > ZYDIS_REGISTER_K0 &&
        instruction->avx.mask.reg <= ZYDIS_REGISTER_K7) {
        work->mask = (uint8_t)(instruction->avx.mask.reg - ZYDIS_REGISTER_K0);
        work->lanes = (uint8_t)(bits / lane_bits);
    }
}

/* Whether its memory operand is only an address, or a hint to the caches. */
static bool moves_no_data(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               instruction->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    }
}

static unsigned operand_bytes(const ZydisDecodedInstruction *instruction,
                              const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return 0;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM)
        return operand->size / 8U;
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
        return 0;
    /* The wider of index and element fills the vector. An odd opcode has 64-bit indices. */
    unsigned lane_bits = instruction->opcode & 1 ? 64 : operand->size;
    return instruction->avx.vector_length / lane_bits * operand->size / 8U;
}

static void bytes_set(hr_work *work, const ZydisDecodedInstruction *instruction,
                      const ZydisDecodedOperand *operands)
{
    if (moves_no_data(instruction))
        return;
    unsigned loaded = 0, stored = 0;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        unsigned bytes = operand_bytes(instruction, &operands[i]);
        loaded += operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ ? bytes : 0;
        stored += operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? bytes : 0;
    }
    /* Zydis calls the target of a masked store, and of `xsave`, read as well, since part of it
     * survives. Only integer instructions really read, change and write memory. */
    bool store_only = instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
                      instruction->meta.category == ZYDIS_CATEGORY_XSAVE ||
                      instruction->meta.category == ZYDIS_CATEGORY_XSAVEOPT;
    work->loaded_bytes = (uint16_t)(stored && store_only ? 0 : loaded);
    work->stored_bytes = (uint16_t)stored;
}

hr_work hr_work_classify(const ZydisDecodedInstruction *instruction,
                         const ZydisDecodedOperand *operands)
{
    const struct family *family = family_find(instruction->mnemonic);
    hr_work work = {.op = family ? family->op : (uint8_t)category_op(instruction->meta.category)};
    if (family && family->flops_per_lane)
        flops_set(&work, family->flops_per_lane, instruction, operands);
    else if ((work.op == HR_OP_INTEGER || work.op == HR_OP_OTHER) &&
             names_vector_register(instruction, operands))
        work.op = HR_OP_VECTOR;
    bytes_set(&work, instruction, operands);
    return work;
}
