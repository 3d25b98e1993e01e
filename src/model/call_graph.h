/* Who calls whom, how often and for how long. Inlined functions are part of their hosts. */
#ifndef HR_MODEL_CALL_GRAPH_H
#define HR_MODEL_CALL_GRAPH_H

#include "model/call_tree.h"

typedef struct {
    uint32_t caller, callee; /* routines of the tree */
    double calls;            /* NAN where unknown */
    bool exact;              /* else the calls are the callee's rest, shared out by samples */
    double time_s;           /* in the callee and all that it calls, for this caller; sampled */
} hr_call_arc;

typedef struct {
    HR_ARRAY(hr_call_arc) arcs; /* by caller, then callee */
    double *calls;              /* of each routine, counted; NAN where it was not */
} hr_call_graph;

hr_call_graph hr_call_graph_create(const hr_call_tree *tree);
void hr_call_graph_free(hr_call_graph *graph);

#endif
