#include "launch/finish.h"

#include "launch/excerpts.h"
#include "launch/live_folder.h"
#include "launch/symbols/source_loops.h"
#include "launch/symbols/symbolize.h"
#include "platform/host.h"
#include "recording/files/manifest.h"
#include "recording/merge/logged_time.h"
#include "recording/merge/merge.h"
#include "recording/merge/timeline.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

void hr_recording_finish(hr_recording *recording, hr_progress *progress)
{
    hr_recording_merge(recording);
    hr_logged_time_replace(recording);
    hr_timeline_settle(recording);
    hr_symbolize_with_sites(recording);
    hr_source_loops_add(recording);
    hr_excerpts_add(recording);
    HR_EACH (process, recording->processes)
        progress->lost |= process->cut != HR_CUT_NONE;
    recording->run.complete &= !progress->lost;
    progress->finished = true;
}

bool hr_recording_store(const hr_folder *folder, const char *live, const hr_recording *recording,
                        hr_progress progress, hr_error *error)
{
    if (!hr_recording_file_write(folder->data, recording, progress, error) ||
        !hr_manifest_write(folder->manifest, &recording->run, NULL, error))
        return false;
    if (live)
        hr_live_folder_remove(live);
    hr_folder_seal(folder);
    return true;
}

/* Changes when the file is replaced; 0 while there is none. */
static uint64_t file_version(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return status.st_ino ^ (uint64_t)status.st_mtim.tv_nsec << 32;
}

/* If the launcher stores more meanwhile, it deletes live files too, and the reading starts again.
 */
bool hr_unfinished_read(const hr_folder *folder, const char *live, hr_recording *recording,
                        hr_progress *progress, hr_error *error)
{
    enum { ATTEMPTS = 5 };
    for (int attempt = 1;; attempt++) {
        uint64_t version = file_version(folder->data);
        *progress = (hr_progress){0};
        if (version && !hr_recording_file_read(folder->data, recording, progress, error))
            return false;
        if (progress->finished || !live)
            return true;
        hr_live_folder_read(live, HR_LIVE_UNSTORED, recording, progress);
        if (file_version(folder->data) == version || attempt == ATTEMPTS)
            return true;
        hr_run run = recording->run;
        recording->run = (hr_run){0};
        hr_recording_free(recording);
        recording->run = run;
    }
}

void hr_wall_time_estimate(hr_recording *recording)
{
    hr_run *run = &recording->run;
    HR_EACH (thread, recording->threads)
        if (thread->end_ns > run->start_ns)
            run->wall_s = fmax(run->wall_s, (double)(thread->end_ns - run->start_ns) * 1e-9);
}

bool hr_run_was_here(const hr_run *run)
{
    return strcmp(hr_this_system().nodename, run->host) == 0;
}
