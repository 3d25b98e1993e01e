#ifndef HR_RUNTIME_X86_64_CACHE_LAYOUT_H
#define HR_RUNTIME_X86_64_CACHE_LAYOUT_H

/* Orders the nodes of a hot graph, and gives counters to the cheapest edges from which all other
 * counts follow. Needs the lock. */
void hr_layout_plan(void);

#endif
