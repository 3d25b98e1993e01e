/* The longest chain of results that a loop carries from one trip to the next.
 *
 * The loop is simulated on a processor with any number of units, where an instruction starts as
 * soon as its inputs are ready. Latencies are the shortest of recent x86-64 cores and every load
 * hits L1, so no such core makes a trip in less time. */
#ifndef HR_DECODE_CHAIN_H
#define HR_DECODE_CHAIN_H

#include <stddef.h>
#include <stdint.h>

/* A longer trip is not analysed. */
enum { HR_CHAIN_MOST_INSTRUCTIONS = 1024 };

typedef enum {
    HR_LINK_SUM,     /* floating-point adds, fused or not, minima and maxima */
    HR_LINK_PRODUCT, /* floating-point multiplies */
    HR_LINK_DIVIDE,  /* divides, of integers too, and square roots */
    HR_LINK_LOAD,    /* a load whose address comes from the chain */
    HR_LINK_RELOAD,  /* a variable that is stored and read back */
    HR_LINK_OTHER,
    HR_LINKS
} hr_chain_link;

/* For one trip. */
typedef struct {
    double cycles, cycles_of[HR_LINKS];
} hr_chain;

typedef struct {
    const uint8_t *code;
    size_t size;
    uint64_t address;
} hr_machine_code;

/* `trip` is the code of one trip, in the order in which it runs. A callee is taken to make its
 * results from nothing, and x87 registers are not followed. */
hr_chain hr_chain_find(const hr_machine_code *trip, size_t count);

#endif
