#ifndef HR_PROFILE_JOBS_VIEW_RANKING_H
#define HR_PROFILE_JOBS_VIEW_RANKING_H

#include "profile/jobs/run/ranking.h"

#include <stdio.h>

/* Each writes the first `top` jobs. For 0 that is all, or in text a screenful. */
void hr_ranking_write_text(FILE *out, const hr_ranking *ranking, size_t top);
void hr_ranking_write_json(FILE *out, const hr_ranking *ranking, size_t top);
void hr_ranking_write_csv(FILE *out, const hr_ranking *ranking, size_t top);

#endif
