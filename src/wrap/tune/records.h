/* This process's hr_tuned_file. */
#ifndef HR_WRAP_TUNE_RECORDS_H
#define HR_WRAP_TUNE_RECORDS_H

#include "wire/tuned.h"

#include <stdbool.h>

/* Where the folder is missing or full, the records are kept in memory and are not reported. */
bool hr_records_open(const char *folder);

/* For the region with this function. NULL once the file is full. */
hr_tuned_region *hr_records_add(const void *function);

#endif
