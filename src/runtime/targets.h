#ifndef HR_RUNTIME_TARGETS_H
#define HR_RUNTIME_TARGETS_H

/* After the graph's fragment in the live file, tells how to learn where its indirect calls and
 * jumps go. Needs the lock. */
void hr_targets_log(void);

#endif
