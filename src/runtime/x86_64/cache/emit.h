#ifndef HR_RUNTIME_X86_64_CACHE_EMIT_H
#define HR_RUNTIME_X86_64_CACHE_EMIT_H

#include "runtime/x86_64/cache/arena.h"

/* Turns the graph, laid out and with its counters placed, into code, and describes it in the live
 * file. NULL when there is no room. Needs the lock. */
hr_piece *hr_emit_graph(uint32_t *first_counter);

/* These three make a piece that only passes on, and return NULL when there is no room. */

/* Within reach of the jump at `site`: to `code`, the translation of `pc`, however far that is. */
uint8_t *hr_emit_bridge(const uint8_t *site, uintptr_t pc, const uint8_t *code);

/* A landing for `pc` that goes on to `code`. */
uint8_t *hr_emit_landing(uintptr_t pc, const uint8_t *code);

/* A landing for `pc` that looks `instead` up. */
uint8_t *hr_emit_detour(uintptr_t pc, uintptr_t instead, bool logged);

void hr_emit_forget(void);

#endif
