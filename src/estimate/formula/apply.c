/* The operations of formulas, on numbers. */
#include "estimate/formula/formula.h"

#include <math.h>

static double type_bytes(double handle)
{
    /* By Open MPI's handles for Fortran. MPICH's hold the size in their second byte. */
    static const double sizes[] = {0, 1, 1, 0,  0, 1, 4, 4,  1,  2,  4, 8,  16,
                                   4, 4, 8, 16, 8, 8, 8, 16, 32, 16, 8, 16, 8};
    uint32_t bits = handle >= 0 && handle < 0x1p31 ? (uint32_t)handle : 0;
    double bytes = bits < HR_LENGTH(sizes) ? sizes[bits] : 0;
    if (bits >> 24 == 0x4c)
        bytes = bits >> 8 & 0xff;
    return bytes > 0 ? bytes : NAN;
}

/* Past 2^53 a double has lost an integer's last digits. */
static bool is_exact(double a)
{
    return fabs(a) <= 0x1p53;
}

static double wrapped(double a, double bits)
{
    double size = exp2(fabs(bits)), least = bits < 0 ? -size / 2 : 0;
    if (a >= least && a <= least + size - 1)
        return a;
    return is_exact(a) ? a - size * floor((a - least) / size) : NAN;
}

static double meeting(double a, double b)
{
    if (a == 0)
        return 0;
    return a * b < 0 && fmod(a, b) == 0 ? -a / b : HR_NEVER;
}

static double bits_apply(hr_formula_op op, double a, double b)
{
    if (!is_exact(a) || !is_exact(b))
        return NAN;
    int64_t x = (int64_t)a, y = (int64_t)b;
    if (op == HR_F_BIT_AND)
        return (double)(x & y);
    return (double)(op == HR_F_BIT_OR ? x | y : x ^ y);
}

double hr_formula_apply(hr_formula_op op, double a, double b)
{
    if (op == HR_F_AND && (a == 0 || b == 0))
        return 0;
    if (op == HR_F_OR && (a == 1 || b == 1))
        return 1;
    if (op == HR_F_DECIDE)
        return (a == 0) == (b == 0) ? NAN : (double)(b == 0);
    if (isnan(a) || isnan(b))
        return NAN;
    switch (op) {
    case HR_F_POSITIVE:
        return a > 0;
    case HR_F_ZERO:
    case HR_F_NOT:
        return a == 0;
    case HR_F_TYPE_BYTES:
        return type_bytes(a);
    case HR_F_PRODUCT:
        return a * b;
    case HR_F_QUOTIENT:
        return b == 0 ? NAN : trunc(a / b);
    case HR_F_REMAINDER:
        return is_exact(a) ? fmod(a, b) : NAN;
    case HR_F_POWER:
        return trunc(pow(a, b));
    case HR_F_WRAP:
        return wrapped(a, b);
    case HR_F_MIN:
        return fmin(a, b);
    case HR_F_MAX:
        return fmax(a, b);
    case HR_F_SHIFT_LEFT:
    case HR_F_SHIFT_RIGHT:
        return b >= 0 && b < 64 ? floor(ldexp(a, (int)(op == HR_F_SHIFT_LEFT ? b : -b))) : NAN;
    case HR_F_AND:
    case HR_F_OR:
        return a;
    case HR_F_PASSES:
        if (a <= 0)
            return 0;
        return b < 0 ? ceil(a / -b) : HR_NEVER;
    case HR_F_MEETS:
        return meeting(a, b);
    case HR_F_PROVIDED:
        return b != 0 ? a : NAN;
    case HR_F_LIST:
    case HR_F_FINAL:
        return NAN;
    default:
        return bits_apply(op, a, b);
    }
}
