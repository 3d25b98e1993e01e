#include "machine/unit_times.h"

const char *const hr_unit_names[] = {
    "add",   "sub", "mul", "div", "memory", "abs",  "min_max", "sqrt",         "log",
    "log10", "sin", "cos", "exp", "pow",    "atan", "io_byte", "message_byte", "format"};
