/* Which of a launcher's options take a value, so that a value is not taken for the program. */
#ifndef HR_LAUNCH_LAUNCHERS_OPTIONS_H
#define HR_LAUNCH_LAUNCHERS_OPTIONS_H

#include <stddef.h>

/* How many words the option at `word` takes, itself included. `launcher` is the command's first
 * word. 0 if the option is unknown and only the next word can tell. */
size_t hr_mpirun_option_length(const char *launcher, char *const *word);

#endif
