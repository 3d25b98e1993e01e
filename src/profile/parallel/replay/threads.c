/* A crew of threads. */
#include "profile/parallel/replay/replay.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* With less than this each, synchronising costs the members more than sharing saves. */
enum { MEMBER_RANKS = 256, MEMBER_BYTES = 32 << 20, MOST_MEMBERS = 16 };

typedef struct {
    const hr_recording *recording;
    const hr_network *network;
    pthread_mutex_t gate; /* held until it is known how many threads could be started */
    pthread_barrier_t barrier;
    const hr_parcel **posted;
} shared_state;

typedef struct {
    hr_replay_crew crew; /* first, so that it leads to the rest */
    shared_state *shared;
    pthread_t thread;
} member;

static void threads_swap(const hr_replay_crew *crew, const hr_parcel *out, hr_parcel *in)
{
    shared_state *shared = ((const member *)crew)->shared;
    shared->posted[crew->index] = out;
    pthread_barrier_wait(&shared->barrier);
    for (uint32_t i = 0; i < crew->count; i++) {
        const hr_parcel *given = &shared->posted[i][crew->index];
        in[i].count = 0;
        if (given->count)
            HR_APPEND(in[i], given->items, given->count);
    }
    pthread_barrier_wait(&shared->barrier);
}

static void *member_run(void *argument)
{
    member *self = argument;
    pthread_mutex_lock(&self->shared->gate);
    pthread_mutex_unlock(&self->shared->gate);
    hr_replayed share = hr_replay(self->shared->recording, self->shared->network, &self->crew);
    hr_replayed_free(&share);
    return NULL;
}

static uint32_t threads_choose(const hr_trace *trace)
{
    double bytes = 0;
    HR_EACH (process, trace->processes)
        HR_EACH (thread, process->threads)
            bytes += (double)thread->event_bytes;
    cpu_set_t cpus;
    int allowed = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    double worth = fmin(bytes / MEMBER_BYTES, (double)trace->ranks / MEMBER_RANKS);
    return (uint32_t)fmax(1, fmin(worth, fmin(allowed, MOST_MEMBERS)));
}

hr_replayed hr_replay_here(const hr_recording *recording, const hr_network *network,
                           uint32_t threads)
{
    threads = threads ? threads : threads_choose(&recording->trace);
    if (threads == 1)
        return hr_replay(recording, network, NULL);
    shared_state shared = {recording, network, PTHREAD_MUTEX_INITIALIZER,
                           .posted = hr_allocate(threads, sizeof(const hr_parcel *))};
    member *members = hr_allocate(threads, sizeof *members);
    uint32_t count = 0;
    pthread_mutex_lock(&shared.gate);
    for (; count < threads; count++) {
        members[count].shared = &shared;
        if (count && pthread_create(&members[count].thread, NULL, member_run, &members[count]))
            break;
    }
    for (uint32_t i = 0; i < count; i++)
        members[i].crew = (hr_replay_crew){i, count, threads_swap};
    pthread_barrier_init(&shared.barrier, NULL, count);
    pthread_mutex_unlock(&shared.gate);
    hr_replayed result = hr_replay(recording, network, &members[0].crew);
    for (uint32_t i = 1; i < count; i++)
        pthread_join(members[i].thread, NULL);
    pthread_barrier_destroy(&shared.barrier);
    free(members);
    free(shared.posted);
    return result;
}
