/* The stubs through which an x86-64 or AArch64 module calls other modules. */
#ifndef HR_LAUNCH_SYMBOLS_PLT_H
#define HR_LAUNCH_SYMBOLS_PLT_H

#include "base/keyed.h"
#include "launch/symbols/span.h"

#include <gelf.h>
#include <stdbool.h>

typedef struct {
    hr_span span;
    const char *callee; /* NULL for the code of lazy binding, or if there is a resolver */
    uint64_t resolver;  /* the address of the module's own ifunc that picks the callee, or 0 */
} hr_plt_stub;

/* Set `elf` and zero the rest. free(slots.items) releases it. */
typedef struct {
    Elf *elf;
    hr_keyed_array slots; /* a relocated address -> its section and row; filled on first use */
    bool indexed;
} hr_plt;

/* The size of a stub in this section, or 0 if it holds none. */
uint64_t hr_plt_stub_bytes(Elf *elf, const GElf_Shdr *section);

/* The stub that starts at this address. */
hr_plt_stub hr_plt_stub_at(hr_plt *plt, uint64_t start, uint64_t stub_bytes);

#endif
