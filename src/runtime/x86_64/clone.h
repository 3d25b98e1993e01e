/* The system calls that start and end threads and processes. All of this needs the lock. */
#ifndef HR_RUNTIME_X86_64_CLONE_H
#define HR_RUNTIME_X86_64_CLONE_H

#include "runtime/x86_64/syscalls.h"

hr_call_handler hr_on_clone, hr_on_exit, hr_on_exit_group;

#endif
