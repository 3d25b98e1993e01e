/* The bounds of functions as .eh_frame gives them, which stripping leaves in place. */
#ifndef HR_LAUNCH_SYMBOLS_UNWIND_TABLE_H
#define HR_LAUNCH_SYMBOLS_UNWIND_TABLE_H

#include "launch/symbols/span.h"

#include <gelf.h>
#include <stdbool.h>

typedef struct hr_unwind_table hr_unwind_table;

/* The table is empty if `elf` is NULL or has none. */
hr_unwind_table *hr_unwind_table_open(Elf *elf);

/* True with the span of the function that holds the address; or false with the span around it that
 * no function holds. */
bool hr_unwind_table_find(const hr_unwind_table *table, uint64_t address, hr_span *span);

void hr_unwind_table_close(hr_unwind_table *table);

#endif
