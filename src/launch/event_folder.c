#include "launch/event_folder.h"

#include "base/directory.h"
#include "base/keyed.h"
#include "recording/merge/timeline.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Reads the file back by its descriptor, which works whether or not it has a name. */
static bool file_fill(FILE *out, const hr_strings *live, bool same_boot, uint32_t host,
                      hr_dictionary *sites, hr_recording *recording, bool *whole)
{
    *whole = hr_event_file_write(out, live->items, live->count, same_boot);
    if (fflush(out) != 0 || ferror(out))
        return false;
    char *path = hr_string_format("/proc/self/fd/%d", fileno(out));
    hr_error ignored;
    size_t before = recording->trace.processes.count;
    bool ok = hr_event_file_read(path, host, sites, recording, &ignored);
    if (!ok)
        hr_trace_truncate(&recording->trace, before);
    free(path);
    return ok;
}

bool hr_events_gather(const char *live, const char *path, bool same_boot, uint32_t host,
                      hr_dictionary *sites, hr_recording *recording)
{
    hr_strings paths = hr_directory_list(live, "[1-9]*.events");
    bool whole = paths.count == 0;
    if (paths.count > 0) {
        hr_error ignored;
        hr_draft draft = {.out = path ? NULL : fdopen(memfd_create("events", MFD_CLOEXEC), "w"),
                          .path = ""};
        bool ok = (path ? hr_draft_open_private(&draft, path, &ignored) : draft.out != NULL) &&
                  file_fill(draft.out, &paths, same_boot, host, sites, recording, &whole) &&
                  hr_draft_keep(&draft, &ignored);
        hr_draft_drop(&draft);
        whole &= ok;
    }
    hr_strings_free(&paths);
    return whole;
}

/* The analysis has a row for each rank, so a false count would fill memory. */
static bool ranks_are_known(const hr_recording *recording)
{
    enum { MOST_UNSEEN = 1 << 16 };
    return recording->trace.ranks <=
           recording->processes.count + recording->run.missing_ranks.count + MOST_UNSEEN;
}

bool hr_events_load(const char *folder, hr_recording *recording, hr_error *error)
{
    hr_strings paths = hr_directory_list(folder, "events-*[0-9].bin");
    hr_dictionary sites = hr_event_file_sites(recording);
    hr_keyed_array hosts = {0};
    HR_EACH (placement, recording->placements)
        HR_PUSH(hosts, (hr_keyed){placement->rank, placement->host});
    hr_keyed_sort(&hosts);
    bool ok =
        paths.count > 0 || recording->sites.count == 0 ||
        hr_fail(error, "%s: its events-N.bin are missing; copy the whole folder again", folder);
    for (size_t i = 0; ok && i < paths.count; i++) {
        size_t found = hr_keyed_rank(&hosts, strtoul(strrchr(paths.items[i], '-') + 1, NULL, 10));
        uint32_t host = found ? (uint32_t)hosts.items[found - 1].value : 0;
        ok = hr_event_file_read(paths.items[i], host, &sites, recording, error);
    }
    if (ok)
        hr_timeline_settle(recording);
    ok = ok && (ranks_are_known(recording) ||
                hr_fail(error, "%s: damaged (its events name %u ranks); copy it again", folder,
                        recording->trace.ranks));
    free(hosts.items);
    hr_dictionary_free(&sites);
    hr_strings_free(&paths);
    return ok;
}
