/* The work that one execution of an instruction does. */
#ifndef HR_DECODE_WORK_H
#define HR_DECODE_WORK_H

#include <stdint.h>

typedef enum { HR_FP_F64, HR_FP_F32, HR_FP_F16, HR_FP_X87, HR_FP_PRECISIONS } hr_fp_precision;
typedef enum { HR_WIDTH_SCALAR, HR_WIDTH_128, HR_WIDTH_256, HR_WIDTH_512, HR_WIDTHS } hr_width;

/* The classes of the instruction mix. Those before HR_FLOP_KINDS do FLOPs. */
typedef enum {
    HR_OP_ADD, /* and subtract */
    HR_OP_MUL,
    HR_OP_FMA,
    HR_OP_DIV,
    HR_OP_SQRT,
    HR_OP_OTHER_FLOP, /* min, max, reciprocal estimates, x87 functions */
    HR_FLOP_KINDS,
    HR_OP_VECTOR = HR_FLOP_KINDS, /* shuffles, conversions, compares, logic, packed integers */
    HR_OP_MOVE,                   /* plain loads, stores and copies */
    HR_OP_GATHER,                 /* and scatter */
    HR_OP_INTEGER,
    HR_OP_BRANCH,
    HR_OP_CALL, /* and return */
    HR_OP_OTHER,
    HR_OPS
} hr_op;

typedef struct {
    uint8_t op;        /* hr_op */
    uint8_t precision; /* hr_fp_precision, where there are FLOPs */
    uint8_t width;     /* hr_width, where there are FLOPs */
    uint8_t flops;
    uint16_t loaded_bytes, stored_bytes; /* of one repeat, for a `rep` string instruction */
    uint8_t mask;  /* the AVX-512 register that picks the lanes of its FLOPs, or 0 */
    uint8_t lanes; /* where there is such a mask */
} hr_work;

struct ZydisDecodedInstruction_;
struct ZydisDecodedOperand_;

/* Classifies a decoded instruction, given all its operands, the hidden ones too. It looks at no
 * displacement or immediate, calls no library and uses no floating point: the runtime shares it. */
hr_work hr_work_classify(const struct ZydisDecodedInstruction_ *instruction,
                         const struct ZydisDecodedOperand_ *operands);

#endif
