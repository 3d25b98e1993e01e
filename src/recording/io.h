/* File I/O, from hr_recording.files. Times are summed over threads and processes. */
#ifndef HR_RECORDING_IO_H
#define HR_RECORDING_IO_H

#include "recording/recording.h"

/* Whether the run's system calls were seen, which they are only in counted code. */
static inline bool hr_io_is_known(const hr_recording *recording)
{
    return !recording->run.uncounted_reason;
}

typedef enum {
    HR_FILE_STORED,   /* on a file system */
    HR_FILE_PIPE,     /* or socket: its time is mostly a wait for the other end */
    HR_FILE_TERMINAL, /* likewise */
    HR_FILE_SYSTEM,   /* under /proc, /sys or /dev */
    HR_FILE_KINDS
} hr_file_kind;

hr_file_kind hr_file_kind_of(const hr_file_use *file);

/* Over all kinds of call. */
double hr_io_time_s(const hr_io_counts *counts);
double hr_io_calls(const hr_io_counts *counts);

hr_io_counts hr_io_total(const hr_recording *recording);

/* Of the time in this file's calls, what ranks spent waiting for their launcher. */
double hr_io_launcher_wait_s(const hr_recording *recording, const hr_file_use *file);

/* Leaves one row a path, by falling time. Past a limit, the least go into HR_IO_OTHER_FILES. */
void hr_io_merge(hr_recording *recording);

#endif
