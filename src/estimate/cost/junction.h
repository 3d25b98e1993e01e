/* Where the ways through a routine part and meet. A guard is the condition for taking one. */
#ifndef HR_ESTIMATE_COST_JUNCTION_H
#define HR_ESTIMATE_COST_JUNCTION_H

#include "estimate/cost/plan.h"

typedef struct {
    uint32_t from;
    hr_formula guard, condition; /* the second tells it from the arrivals before it */
} hr_junction_way;

typedef struct {
    HR_ARRAY(hr_junction_way) arrivals;
    hr_formula guard;
    hr_state state;
    bool is_doubtful;
} hr_junction;

/* A condition that no setting could decide leaves the guard as it is. */
hr_formula hr_guard_narrow(hr_walk *walk, hr_formula guard, hr_formula condition);

/* Joins edges as the current loop sees them. The caller frees the arrivals. */
hr_junction hr_junction_create(hr_walk *walk, const hr_indices *edges);

hr_formula hr_junction_value(hr_walk *walk, const hr_code_statement *merge, const hr_junction *at);

#endif
