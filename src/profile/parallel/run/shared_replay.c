#include "profile/parallel/run/shared_replay.h"

#include "platform/module.h"
#include "platform/rank.h"
#include "profile/parallel/run/crew/mpi_crew.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Members that see different data, as of a run that is still going, cannot work together. */
static bool all_agree(const hr_replay_crew *crew, const hr_recording *recording)
{
    uint64_t digest = recording ? recording->run.start_ns : 0;
    if (recording)
        HR_EACH (process, recording->trace.processes)
            HR_EACH (thread, process->threads)
                digest = digest * 31 + thread->event_bytes;
    hr_parcel *out = hr_allocate(2 * (size_t)crew->count, sizeof *out), *in = out + crew->count;
    for (uint32_t i = 0; i < crew->count; i++)
        out[i] = (hr_parcel){(uint8_t *)&digest, sizeof digest, sizeof digest};
    crew->swap(crew, out, in);
    bool agree = true;
    for (uint32_t i = 0; i < crew->count; i++) {
        agree &= memcmp(in[i].items, &digest, sizeof digest) == 0;
        free(in[i].items);
    }
    free(out);
    return agree;
}

bool hr_replay_share(hr_recording *recording, hr_replayed *replayed)
{
    *replayed = (hr_replayed){0};
    hr_rank rank;
    /* A script in between may run this on some ranks only, and those would wait for ever. */
    if (!hr_rank_find(&rank) || rank.size < 2 || rank.starter != getppid())
        return true;
    hr_error ignored;
    const char *name = getenv("PMI_RANK") ? "crew-mpich" : NULL;
    if (getenv("PMIX_RANK"))
        name = "crew-openmpi";
    const hr_mpi_crew_module *module = name ? hr_module_load(name, "hr_mpi_crew", &ignored) : NULL;
    if (!module)
        return rank.rank == 0;
    hr_replay_crew crew = module->join();
    if (crew.count == rank.size && all_agree(&crew, recording) && recording &&
        recording->trace.ranks) {
        *replayed = hr_replay(recording, &hr_ideal_network, &crew);
        recording->trace.replayed = replayed;
    }
    module->leave();
    return rank.rank == 0;
}
