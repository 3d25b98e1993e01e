/* Who calls whom, how often and for how long. Inlined functions are part of their hosts. */
#ifndef HR_PROFILE_CALLS_GRAPH_H
#define HR_PROFILE_CALLS_GRAPH_H

#include "profile/calls/tree.h"

typedef struct {
    uint32_t caller, callee; /* routines of the tree */
    double calls;            /* NAN where unknown */
    bool exact;              /* else they are unexplained calls, divided by samples */
    double time_s;           /* in the callee and all that it calls, for this caller; sampled */
} hr_call_arc;

typedef struct {
    HR_ARRAY(hr_call_arc) arcs; /* by caller, then callee */
    size_t *first_arcs;         /* of each routine as a caller, and then their count */
    double *calls;              /* of each routine, counted; NAN where it was not */
} hr_call_graph;

hr_call_graph hr_call_graph_create(const hr_call_tree *tree);
void hr_call_graph_free(hr_call_graph *graph);

/* The functions that took time or made or took calls, less the stubs that are seen through: by
 * falling inclusive time, then by falling calls. For free(items). */
typedef HR_ARRAY(uint32_t) hr_routine_list;
hr_routine_list hr_call_graph_functions(const hr_call_graph *graph, const hr_call_tree *tree);

#endif
