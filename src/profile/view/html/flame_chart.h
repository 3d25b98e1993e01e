/* A call tree as a flame graph, with the root at the top. */
#ifndef HR_PROFILE_VIEW_HTML_FLAME_CHART_H
#define HR_PROFILE_VIEW_HTML_FLAME_CHART_H

#include "output/output.h"
#include "profile/calls/tree.h"

/* For a tree that has some time. Frames under a two-thousandth of it are left out. */
void hr_flame_draw(hr_output *out, const hr_call_tree *tree);

#endif
