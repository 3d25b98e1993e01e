#include "wrap/openmp/member.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum { MOST_NUMBERS = 1 << 24 };

HR_THREAD_LOCAL hr_member *hr_member_last;

static struct {
    pthread_mutex_t lock;
    hr_member *free_roots;
    uint64_t next_base;
} places = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t root_key;
static bool has_root_key;

/* Not from malloc, where it would be charged to the program. */
static void *memory_map(size_t bytes)
{
    int saved_errno = errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    return memory == MAP_FAILED ? NULL : memory;
}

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
    if (has_root_key)
        pthread_setspecific(root_key, NULL);
    places = (__typeof__(places)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void process_start(void)
{
    has_root_key = pthread_key_create(&root_key, root_release) == 0;
    pthread_atfork(NULL, NULL, child_start);
}

hr_member *hr_member_root_take(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, process_start);
    pthread_mutex_lock(&places.lock);
    hr_member *member = places.free_roots;
    if (member)
        places.free_roots = member->next_free;
    pthread_mutex_unlock(&places.lock);
    uint32_t number;
    if (!member && base_take(&number) && (member = memory_map(sizeof *member)))
        member->number = number;
    if (member && has_root_key)
        pthread_setspecific(root_key, member);
    return member;
}

hr_member *hr_member_worker_create(hr_crew *crew, uint32_t index)
{
    hr_member *member = memory_map(sizeof *member);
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
    if ((outermost || base_take(&base)) && (crew = memory_map(sizeof *crew)))
        crew->base = base;
    return member->crews[member->leading] = crew;
}
