/* A batch job has waited for its turn. If Headroom cannot record its program, this process becomes
 * the program. */
#ifndef HR_LAUNCH_FALLBACK_H
#define HR_LAUNCH_FALLBACK_H

#include <stdbool.h>

/* Whether this process is in a batch job, with nobody at a terminal to try again. All the ranks of
 * a job count as such, so that they agree. */
bool hr_fallback_is_due(void);

/* Notes the command, and the environment, signals and CPUs that it would inherit now. It replaces
 * any earlier one. A command whose program is not found leaves none. */
void hr_fallback_set(char *const *command);

/* For when the program has been started. */
void hr_fallback_clear(void);

/* Says so and executes the command. Returns only if there is none. It allocates nothing. */
void hr_fallback_take(void);

#endif
