/* What each plug-in exports, under the name `plugin`. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <stdint.h>

using Function = uint32_t (*)(uint32_t);

enum { PLUGIN_ANSWERS = 4 };

struct Plugin {
    uint32_t addend;
    Function add;                            /* small enough to be inlined into a hot caller */
    Function churn;                          /* random control flow */
    uint32_t answers[PLUGIN_ANSWERS];        /* of churn, worked out by the compiler */
    uint32_t (*through)(Function, uint32_t); /* calls it from a frame that has a destructor */
    uint32_t unwound;                        /* the sum of `addend` over those destructors */
    Function on_unload;
};

constexpr uint32_t scramble(uint32_t x)
{
    x = (x ^ x >> 16) * 0x9e3779b1U + 1;
    return x ^ x >> 13;
}

#endif
