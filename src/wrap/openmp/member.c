#include "wrap/openmp/member.h"

#include "wrap/memory.h"
#include "wrap/threads.h"

enum { MOST_NUMBERS = 1 << 24 };

HR_THREAD_LOCAL hr_member *hr_member_last;

static struct {
    pthread_mutex_t lock;
    hr_member *free_roots;
    uint64_t next_base;
} places = {.lock = PTHREAD_MUTEX_INITIALIZER};

static hr_thread_key root_key;

static bool base_take(uint32_t *base)
{
    uint64_t next = __atomic_fetch_add(&places.next_base, HR_MOST_MEMBERS, __ATOMIC_RELAXED);
    *base = (uint32_t)next;
    return next < MOST_NUMBERS;
}

static void root_release(void *argument)
{
    hr_member *member = argument;
    hr_member_last = NULL;
    member->depth = member->leading = 0;
    pthread_mutex_lock(&places.lock);
    member->next_free = places.free_roots;
    places.free_roots = member;
    pthread_mutex_unlock(&places.lock);
}

/* The parent's places point into the parent's file. */
static void child_start(void)
{
    hr_member_last = NULL;
    hr_thread_key_set(&root_key, NULL);
    places = (__typeof__(places)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

hr_member *hr_member_root_take(void)
{
    static bool is_watching;
    pthread_mutex_lock(&places.lock);
    if (!is_watching)
        root_key = hr_threads_watch(root_release, child_start);
    is_watching = true;
    hr_member *member = places.free_roots;
    if (member)
        places.free_roots = member->next_free;
    pthread_mutex_unlock(&places.lock);
    uint32_t number;
    if (!member && base_take(&number) && (member = hr_memory_take(sizeof *member)))
        member->number = number;
    if (member)
        hr_thread_key_set(&root_key, member);
    return member;
}

hr_member *hr_member_worker_create(hr_crew *crew, uint32_t index)
{
    hr_member *member = hr_memory_take(sizeof *member);
    if (member) {
        member->number = crew->base + index;
        member->is_worker = true;
    }
    return crew->members[index] = member;
}

hr_crew *hr_member_crew_create(hr_member *member)
{
    hr_crew *crew = NULL;
    /* The outermost workers follow their master's number, as they do in the program. */
    uint32_t base = member->number;
    bool outermost = !member->is_worker && member->leading == 0;
    if ((outermost || base_take(&base)) && (crew = hr_memory_take(sizeof *crew)))
        crew->base = base;
    return member->crews[member->leading] = crew;
}
