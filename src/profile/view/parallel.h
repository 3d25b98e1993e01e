/* The parallel analysis in the text answer and in JSON; docs/parallel.md describes both. */
#ifndef HR_PROFILE_VIEW_PARALLEL_H
#define HR_PROFILE_VIEW_PARALLEL_H

#include "output/sheet.h"
#include "profile/profile.h"

/* These return a text for free(), or NULL where they have nothing to say. */
char *hr_parallel_summary(const hr_profile *profile);
char *hr_parallel_note_lost_ranks(const hr_profile *profile);
char *hr_parallel_note_coverage(const hr_profile *profile);
char *hr_parallel_note_polling(const hr_profile *profile);

/* Adds members to the report's object; none for a serial run. */
void hr_parallel_write_json(hr_output *stream, const hr_profile *profile);

void hr_mpi_calls_write(hr_sheet sheet, const hr_parallel *parallel);

#endif
