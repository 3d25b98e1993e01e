/* The files of events in a recording's folder: events-N.bin, where N is the launcher's rank. */
#ifndef HR_LAUNCH_EVENT_FOLDER_H
#define HR_LAUNCH_EVENT_FOLDER_H

#include "recording/files/event_file.h"

/* Gathers the live folder's files of events, if there are any, in a stored file at `path`, or in
 * memory if that is NULL, and adds it to the recording as hr_event_file_read() does. Returns false
 * if something is lost. */
bool hr_events_gather(const char *live, const char *path, bool same_boot, uint32_t host,
                      hr_dictionary *sites, hr_recording *recording);

/* Adds the folder's stored files to a recording that has its tables and no trace. */
bool hr_events_load(const char *folder, hr_recording *recording, hr_error *error);

#endif
