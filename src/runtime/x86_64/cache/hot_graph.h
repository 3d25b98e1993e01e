#ifndef HR_RUNTIME_X86_64_CACHE_HOT_GRAPH_H
#define HR_RUNTIME_X86_64_CACHE_HOT_GRAPH_H

#include "runtime/modules.h"

/* Makes the graph of a hot fragment: the code in this range that has run so far, with small callees
 * inlined and tight loops unrolled. Weights come from history.h. Needs the lock. */
void hr_hot_graph_build(hr_module *module, hr_range range);

#endif
