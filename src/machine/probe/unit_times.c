/* The time of one operation, on a chain of them and among independent ones. */
#include "base/clock.h"
#include "machine/probe/full.h"

#include <math.h>
#include <stdio.h>

enum { ARGUMENTS = 1000, TRIALS = 25, CHAIN_LENGTH = 8 };

typedef double unit_loop(const double *arguments);

/* The compiler knows none of these values, so it can fold nothing. */
static volatile double zero = 0, near_one = 1.0000001, sink;

#define CHAIN(name, operator)                                                                      \
    static double name(const double *arguments)                                                    \
    {                                                                                              \
        double x = arguments[0], y = near_one;                                                     \
        for (int i = 0; i < ARGUMENTS; i++)                                                        \
            x = x operator y operator y operator y operator y operator y operator y operator y     \
            operator y;                                                                            \
        return x;                                                                                  \
    }

CHAIN(add_chain, +)
CHAIN(sub_chain, -)
CHAIN(mul_chain, *)
CHAIN(div_chain, /)

/* In the chain, each argument waits for the last result and keeps its value. */
#define CALLS(name, call)                                                                          \
    static double name##_chain(const double *arguments)                                            \
    {                                                                                              \
        double result = 0, nothing = zero;                                                         \
        for (int i = 0; i < ARGUMENTS; i++) {                                                      \
            double x = arguments[i] + result * nothing;                                            \
            result = call;                                                                         \
        }                                                                                          \
        return result;                                                                             \
    }                                                                                              \
    static double name##_apart(const double *arguments)                                            \
    {                                                                                              \
        for (int i = 0; i < ARGUMENTS; i++) {                                                      \
            double x = arguments[i];                                                               \
            sink = call;                                                                           \
        }                                                                                          \
        return 0;                                                                                  \
    }

CALLS(empty, x)
CALLS(abs, fabs(x))
CALLS(max, x > near_one ? x : 1.5)
CALLS(sqrt, sqrt(x))
CALLS(log, log(x))
CALLS(log10, log10(x))
CALLS(sin, sin(x))
CALLS(cos, cos(x))
CALLS(exp, exp(x))
CALLS(pow, pow(x, 1.3))
CALLS(atan, atan(x))

/* Two references a trip, in the first-level cache. */
static double reverse(const double *arguments)
{
    static volatile double reversed[ARGUMENTS];
    for (int i = 0; i < ARGUMENTS; i++)
        reversed[i] = arguments[ARGUMENTS - 1 - i];
    return reversed[0];
}

static double format(const double *arguments)
{
    char text[32];
    int length = 0;
    for (int i = 0; i < ARGUMENTS; i++)
        length += snprintf(text, sizeof text, "%.8e", arguments[i]);
    return length;
}

static double trip_time_s(unit_loop *volatile loop, const double *arguments)
{
    double best_s = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t start_ns = hr_clock_ns();
        sink = loop(arguments);
        best_s = fmin(best_s, (double)(hr_clock_ns() - start_ns) * 1e-9);
    }
    return best_s / ARGUMENTS;
}

static void bytes_derive(hr_machine *machine)
{
    const double large_bytes = 0x1p20;
    const hr_parallel_costs *costs = &machine->parallel;
    if (costs->file.write_bytes_per_s > 0)
        machine->unit_times[HR_UNIT_IO_BYTE].time_s = 1 / costs->file.write_bytes_per_s;
    for (hr_route route = {0}; route.link < HR_NODE_LINKS; route.link++) {
        double time_s = hr_message_cost_s(&costs->message_costs, route, large_bytes);
        if (time_s > 0)
            machine->unit_times[HR_UNIT_MESSAGE_BYTE].time_s = time_s / large_bytes;
    }
}

void hr_unit_times_measure(const hr_full_setup *setup, hr_machine *machine)
{
    (void)setup;
    static const struct {
        unit_loop *chain, *apart;
        int per_trip;
    } loops[HR_UNITS] = {
        [HR_UNIT_ADD] = {add_chain, NULL, CHAIN_LENGTH},
        [HR_UNIT_SUB] = {sub_chain, NULL, CHAIN_LENGTH},
        [HR_UNIT_MUL] = {mul_chain, NULL, CHAIN_LENGTH},
        [HR_UNIT_DIV] = {div_chain, NULL, CHAIN_LENGTH},
        [HR_UNIT_MEMORY] = {reverse, NULL, 2},
        [HR_UNIT_ABS] = {abs_chain, abs_apart, 1},
        [HR_UNIT_MIN_MAX] = {max_chain, max_apart, 1},
        [HR_UNIT_SQRT] = {sqrt_chain, sqrt_apart, 1},
        [HR_UNIT_LOG] = {log_chain, log_apart, 1},
        [HR_UNIT_LOG10] = {log10_chain, log10_apart, 1},
        [HR_UNIT_SIN] = {sin_chain, sin_apart, 1},
        [HR_UNIT_COS] = {cos_chain, cos_apart, 1},
        [HR_UNIT_EXP] = {exp_chain, exp_apart, 1},
        [HR_UNIT_POW] = {pow_chain, pow_apart, 1},
        [HR_UNIT_ATAN] = {atan_chain, atan_apart, 1},
        [HR_UNIT_FORMAT] = {format, NULL, 1},
    };
    double arguments[ARGUMENTS];
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = 1.1 + 0.01 * i;
    /* The links of a library's chain are taken off. Counting trips overlaps with the work. */
    double links_s = trip_time_s(empty_chain, arguments);
    double least_s = trip_time_s(empty_apart, arguments);
    for (hr_unit unit = 0; unit < HR_UNITS; unit++) {
        hr_unit_time *time = &machine->unit_times[unit];
        if (loops[unit].chain)
            time->time_s = trip_time_s(loops[unit].chain, arguments) / loops[unit].per_trip;
        if (loops[unit].apart) {
            time->time_s = fmax(time->time_s - links_s, least_s);
            time->overlapped_s = trip_time_s(loops[unit].apart, arguments);
        }
    }
    bytes_derive(machine);
}
