/* The DWARF expressions that unwind tables use: for PLT stubs, signal frames and realigned stacks.
 */
#include "runtime/unwind/frame_rules.h"
#include "runtime/unwind/peek.h"

#include <dwarf.h>

enum { MOST_VALUES = 16 };

typedef struct {
    hr_reader code;
    size_t count;
    uint64_t values[MOST_VALUES];
} machine;

static void push(machine *m, uint64_t value)
{
    m->code.failed |= m->count == MOST_VALUES;
    if (m->count < MOST_VALUES)
        m->values[m->count++] = value;
}

static uint64_t pop(machine *m)
{
    m->code.failed |= m->count == 0;
    return m->count ? m->values[--m->count] : 0;
}

static void binary_apply(machine *m, unsigned op)
{
    uint64_t b = pop(m), a = pop(m);
    const struct {
        unsigned op;
        uint64_t result;
    } results[] = {
        {DW_OP_plus, a + b},
        {DW_OP_minus, a - b},
        {DW_OP_mul, a * b},
        {DW_OP_and, a & b},
        {DW_OP_or, a | b},
        {DW_OP_xor, a ^ b},
        {DW_OP_shl, b < 64 ? a << b : 0},
        {DW_OP_shr, b < 64 ? a >> b : 0},
        {DW_OP_eq, a == b},
        {DW_OP_ne, a != b},
        {DW_OP_ge, (int64_t)a >= (int64_t)b},
        {DW_OP_gt, (int64_t)a > (int64_t)b},
        {DW_OP_le, (int64_t)a <= (int64_t)b},
        {DW_OP_lt, (int64_t)a < (int64_t)b},
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        if (results[i].op == op) {
            push(m, results[i].result);
            return;
        }
    }
    m->code.failed = true;
}

static void operation_run(machine *m, unsigned op, const uint64_t *registers)
{
    uint64_t value = 0;
    if (op >= DW_OP_lit0 && op <= DW_OP_lit31) {
        push(m, op - DW_OP_lit0);
    } else if (op >= DW_OP_breg0 && op < DW_OP_breg0 + HR_DWARF_REGISTERS) {
        push(m, registers[op - DW_OP_breg0] + (uint64_t)hr_read_sleb128(&m->code));
    } else if (op >= DW_OP_const1u && op <= DW_OP_const8s) {
        size_t bytes = (size_t)1 << (op - DW_OP_const1u) / 2;
        push(m, (op - DW_OP_const1u) % 2 ? (uint64_t)hr_read_signed(&m->code, bytes)
                                         : hr_read_unsigned(&m->code, bytes));
    } else if (op == DW_OP_constu || op == DW_OP_plus_uconst) {
        push(m, hr_read_uleb128(&m->code) + (op == DW_OP_constu ? 0 : pop(m)));
    } else if (op == DW_OP_consts) {
        push(m, (uint64_t)hr_read_sleb128(&m->code));
    } else if (op == DW_OP_deref) {
        m->code.failed |= !hr_peek_word(pop(m), &value);
        push(m, value);
    } else if (op == DW_OP_dup) {
        push(m, value = pop(m));
        push(m, value);
    } else if (op == DW_OP_drop) {
        pop(m);
    } else {
        binary_apply(m, op);
    }
}

bool hr_frame_expression(uintptr_t address, const uint64_t registers[HR_DWARF_REGISTERS],
                         const uint64_t *cfa, uint64_t *result)
{
    const size_t most_bytes = 256;
    machine m = {.code = {address, address + most_bytes, false}};
    uint64_t length = hr_read_uleb128(&m.code);
    if (length > m.code.end - m.code.at)
        return false;
    m.code.end = m.code.at + length;
    if (cfa)
        push(&m, *cfa);
    while (!m.code.failed && m.code.at < m.code.end)
        operation_run(&m, (unsigned)hr_read_unsigned(&m.code, 1), registers);
    *result = pop(&m);
    return !m.code.failed;
}
