#include "recording/recording.h"

#include <stdlib.h>
#include <string.h>

uint32_t hr_recording_module(hr_recording *recording, const char *path, const char *build_id)
{
    HR_EACH (module, recording->modules)
        if (strcmp(module->path, path) == 0 && strcmp(module->build_id, build_id) == 0)
            return (uint32_t)(module - recording->modules.items);
    HR_PUSH(recording->modules,
            (hr_recorded_module){hr_string_copy(path), hr_string_copy(build_id)});
    return (uint32_t)recording->modules.count - 1;
}

void hr_run_free(hr_run *run)
{
    HR_EACH (word, run->command)
        free(*word);
    free(run->command.items);
    free(run->host);
    free(run->missing_ranks.items);
    free(run->dead_ranks.items);
    free(run->uncounted_reason);
}

static void uses_free(hr_recording *recording)
{
    HR_EACH (file, recording->files)
        free(file->path);
    HR_EACH (use, recording->region_uses)
        free(use->name);
    HR_EACH (misuse, recording->misuses)
        free(misuse->name);
    HR_EACH (reading, recording->readings)
        free(reading->event);
    free(recording->files.items);
    free(recording->region_uses.items);
    free(recording->misuses.items);
    free(recording->pauses.items);
    free(recording->readings.items);
}

void hr_recording_free(hr_recording *recording)
{
    hr_run_free(&recording->run);
    uses_free(recording);
    HR_EACH (module, recording->modules) {
        free(module->path);
        free(module->build_id);
    }
    HR_EACH (process, recording->processes)
        free(process->name);
    HR_EACH (excerpt, recording->excerpts) {
        free(excerpt->file);
        free(excerpt->text);
    }
    free(recording->excerpts.items);
    free(recording->modules.items);
    free(recording->processes.items);
    free(recording->threads.items);
    free(recording->blocks.items);
    free(recording->code.items);
    free(recording->edges.items);
    free(recording->samples.items);
    free(recording->reuses.items);
    free(recording->targets.items);
    free(recording->paths.items);
    free(recording->epochs.items);
    free(recording->symbols.items);
    free(recording->lines.items);
    free(recording->places.items);
    free(recording->strings.items);
    HR_EACH (host, recording->hosts)
        free(host->name);
    free(recording->hosts.items);
    free(recording->sites.items);
    free(recording->placements.items);
    hr_trace_free(&recording->trace);
    *recording = (hr_recording){0};
}
