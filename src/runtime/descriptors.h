/* The runtime opens files without taking a number from the program's table of descriptors. Another
 * thread may count on getting the lowest free number, or may close or replace any. For use while
 * all signals are blocked. */
#ifndef HR_RUNTIME_DESCRIPTORS_H
#define HR_RUNTIME_DESCRIPTORS_H

#include "runtime/sys.h"

/* Runs a job that closes all it opens, where no thread of the program can notice, and waits for it.
 * The job may run as another thread, or, if none can be had, not at all. */
void hr_with_descriptors(void (*job)(void *), void *argument);

/* Reads the start of a file as text, which is empty if it cannot be read. */
void hr_text_file_read(const char *path, char *text, size_t bytes);

#endif
