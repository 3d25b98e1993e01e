/* Writes this process image's live file (wire/live.h). Once the file cannot grow, it is marked
 * cut and plain memory stands in for it. All of this needs the lock. */
#ifndef HR_RUNTIME_LIVE_H
#define HR_RUNTIME_LIVE_H

#include "runtime/sys.h"
#include "wire/live.h"

extern hr_live_header *hr_live;

/* Starts a new file in the folder. A forked child passes NULL for the same folder and name. */
bool hr_live_open(const char *folder, const char *name);

/* Whether a path is in the folder of the live files. */
bool hr_live_folder_holds(const char *file);

/* Zeroed room for the payload of the next chunk, or NULL. Readers see it once it is published. */
void *hr_live_reserve(size_t bytes);
void hr_live_publish(hr_live_type type, size_t bytes);

/* Maps and logs a zeroed extent, at `address` unless that is NULL. NULL on failure. */
void *hr_live_extend(hr_live_type type, hr_live_extent extent, void *address);

#endif
