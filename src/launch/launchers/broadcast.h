/* `srun --bcast` and PALS copy the first word of a command to the nodes. That would be Headroom,
 * which does not run without its libraries, and not the program. */
#ifndef HR_LAUNCH_LAUNCHERS_BROADCAST_H
#define HR_LAUNCH_LAUNCHERS_BROADCAST_H

#include "base/error.h"
#include "base/string_list.h"

#include <signal.h>

/* Gives the launcher's command, and then a NULL, so that it copies nothing. For Slurm the program
 * is copied now, by an sbcast with this signal mask, and the command names the copy. It may change
 * the environment. The caller frees `result` either way. */
bool hr_broadcast_take_over(char *const *command, const sigset_t *mask, hr_strings *result,
                            hr_error *error);

#endif
