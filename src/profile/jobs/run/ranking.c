#include "profile/jobs/run/ranking.h"

#include "base/sort.h"
#include "launch/open.h"
#include "profile/jobs/files/summary_file.h"

#include <sys/stat.h>

static bool summary_analyse(const char *folder, hr_job_summary *summary, hr_error *error)
{
    hr_recording recording;
    hr_machine machine;
    if (!hr_recording_open(folder, &recording, &machine, error))
        return false;
    hr_profile profile = hr_profile_create(&recording, &machine);
    hr_advice advice = hr_advice_create(&profile);
    *summary = hr_job_summary_create(&profile, &advice);
    hr_summary_file_keep(folder, summary);
    hr_advice_free(&advice);
    hr_profile_free(&profile);
    hr_recording_free(&recording);
    hr_machine_free(&machine);
    return true;
}

static bool is_new(hr_dictionary *seen, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return true;
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    uint32_t *mark = hr_dictionary_at(seen, identity, sizeof identity);
    bool is_first = *mark == HR_DICTIONARY_NEW;
    *mark = 0;
    return is_first;
}

hr_ranking hr_ranking_gather(hr_strings folders)
{
    hr_ranking ranking = {0};
    hr_dictionary seen = {0};
    HR_EACH (folder, folders) {
        hr_job_summary summary;
        hr_error error;
        if (!is_new(&seen, *folder))
            continue;
        if (hr_summary_file_read(*folder, &summary) || summary_analyse(*folder, &summary, &error)) {
            summary.folder = hr_string_copy(*folder);
            HR_PUSH(ranking.jobs, summary);
        } else {
            HR_PUSH(ranking.unread, hr_string_copy(error.message));
        }
    }
    hr_dictionary_free(&seen);
    HR_SORT_BY(job, ranking.jobs, hr_sort_falling(hr_job_core_hours(job, job->saving_s)),
               hr_sort_falling(hr_job_core_hours(job, job->wall_s)));
    return ranking;
}

void hr_ranking_free(hr_ranking *ranking)
{
    HR_EACH (job, ranking->jobs)
        hr_job_summary_free(job);
    free(ranking->jobs.items);
    hr_strings_free(&ranking->unread);
}
