/* The stages of hr_call_tree_create(), and the look-ups that they leave behind. */
#ifndef HR_PROFILE_CALLS_ROUTINES_H
#define HR_PROFILE_CALLS_ROUTINES_H

#include "profile/calls/tree.h"

/* Adds the profile's functions, and then those that were seen only as callers. */
void hr_routines_find(hr_call_tree *tree);

/* Adds an inlined function, or with HR_NO_MODULE a note. */
uint32_t hr_routine_add(hr_call_tree *tree, const char *name, uint32_t module);

/* Whether it has one of these names, which end with NULL. The C library's inner names, PLT stubs
 * and C++ parameters make no difference. */
bool hr_routine_is_one_of(const hr_routine *routine, const char *const *names);

/* The function that holds an address, or HR_NO_INDEX. */
uint32_t hr_routine_at(const hr_call_tree *tree, uint32_t module, uint64_t address);

/* Fills in `transfers`, `entries` and where stubs lead. */
void hr_transfers_find(hr_call_tree *tree);

/* The calls of each routine that the transfers account for. For free(). */
double *hr_transfers_claimed(const hr_call_tree *tree);

/* The rows of the call whose last byte is at this address: the first, and how many. */
const hr_call_transfer *hr_transfers_at(const hr_call_tree *tree, uint32_t module, uint64_t address,
                                        size_t *count);

/* Fills in `steps`, `ends`, `has_paths` and `rooted_fraction`. */
void hr_steps_find(hr_call_tree *tree);

/* What samples of one hr_time_kind stand for, before they are scaled to the profile. */
hr_call_cost hr_sampled_cost(uint32_t kind, uint32_t hits, uint64_t time_ns);

/* The time at and below each step. For free(). */
double *hr_step_times(const hr_call_tree *tree);

/* Moves the paths of OpenMP's workers below the call that started their region. */
void hr_workers_attach(hr_call_tree *tree);

#endif
