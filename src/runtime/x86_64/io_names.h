/* From descriptors to files. A descriptor is named by /proc when a call on it is first drained, so
 * it may have been inherited, duplicated or opened in native code. All of this needs the lock. */
#ifndef HR_RUNTIME_X86_64_IO_NAMES_H
#define HR_RUNTIME_X86_64_IO_NAMES_H

#include "wire/io.h"

/* The totals of the descriptor's file or, if it is negative, of calls on names. NULL for what is no
 * file, such as a timer, and for Headroom's own. */
hr_io_counts *hr_io_file_of(int fd);

/* Forgets these descriptors, and returns the file that the last of them was known to be. */
hr_io_counts *hr_io_names_release(uint32_t first, uint32_t last);

void hr_io_names_forget(void);

#endif
