/* A call tree as a flame graph, with the root at the top. */
#ifndef HR_REPORT_CHART_FLAME_H
#define HR_REPORT_CHART_FLAME_H

#include "model/call_tree.h"
#include "report/stream.h"

/* For a tree that has some time. Frames under a two-thousandth of it are left out. */
void hr_flame_draw(hr_stream *out, const hr_call_tree *tree);

#endif
