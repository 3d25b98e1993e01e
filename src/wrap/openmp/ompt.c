/* The types and numbers are those of the OpenMP specification, chapter "OMPT Interface". GCC has no
 * header for them. */
#include "wrap/openmp/ompt.h"

#include "wrap/libraries.h"
#include "wrap/openmp/team.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef struct {
    uint64_t value;
} tool_data;

typedef struct {
    const void *exit, *enter;
} task_frame;

typedef void *lookup_call(const char *name);

typedef struct {
    int (*initialize)(lookup_call *lookup, int device, tool_data *data);
    void (*finalize)(tool_data *data);
    tool_data data;
} tool;

enum { SCOPE_BEGIN = 1, TASK_IS_INITIAL = 1, PARALLEL_IS_LEAGUE = 0x40000000 };
enum { SYNC_IMPLICIT = 2, SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6, SYNC_CLOSING = 9 };
enum { MUTEX_CRITICAL = 5, MUTEX_ATOMIC = 6, MUTEX_ORDERED = 7 };

bool hr_ompt_is_active;
HR_THREAD_LOCAL uintptr_t hr_ompt_next_region;

static HR_THREAD_LOCAL uint64_t mutex_asked;

void *hr_ompt_fork_prepare(const void *function)
{
    hr_ompt_next_region = (uintptr_t)function;
    return hr_gomp_llvm_of(function)->calls[HR_CALL___kmpc_fork_call];
}

/* OMPT tells no loop's schedule before OpenMP 5.2. The numbers are those of libomp's sched_type. */
static bool is_dynamic(const hr_gomp *runtime, int schedule)
{
    enum { DYNAMIC = 35, GUIDED, RUNTIME, AUTO, WITHOUT_MODIFIERS = 0xffff, OMP_SCHED_STATIC = 1 };
    schedule &= WITHOUT_MODIFIERS;
    if (schedule != RUNTIME)
        return schedule >= DYNAMIC && schedule <= AUTO;
    int kind, chunk;
    ((void (*)(int *, int *))runtime->calls[HR_CALL_omp_get_schedule])(&kind, &chunk);
    return (kind & WITHOUT_MODIFIERS) != OMP_SCHED_STATIC;
}

#define DISPATCH(name, bound, stride)                                                              \
    HR_VERSIONED(name, VERSION, void)                                                              \
    (void *place, int thread, int schedule, bound first, bound last, stride step, stride chunk)    \
    {                                                                                              \
        const hr_gomp *runtime = hr_gomp_llvm_of(__builtin_return_address(0));                     \
        if (hr_team_is_working() && is_dynamic(runtime, schedule))                                 \
            hr_team_dynamic_note();                                                                \
        __typeof__(hr_wrapped_##name) *real = runtime->calls[HR_CALL_##name];                      \
        real(place, thread, schedule, first, last, step, chunk);                                   \
    }
HR_KMP_LOOPS(DISPATCH)

static void parallel_begin(tool_data *task, const task_frame *frame, tool_data *parallel,
                           unsigned requested, int flags, const void *return_address)
{
    (void)task, (void)requested;
    uintptr_t address = hr_ompt_next_region ? hr_ompt_next_region : (uintptr_t)return_address - 1;
    hr_ompt_next_region = 0;
    static const hr_gomp_region none;
    parallel->value =
        flags & PARALLEL_IS_LEAGUE ? 0 : hr_team_fork(address, &none, frame ? frame->enter : NULL);
}

static void parallel_end(tool_data *parallel, tool_data *task, int flags,
                         const void *return_address)
{
    (void)task, (void)flags, (void)return_address;
    hr_team_join(parallel->value);
}

/* A task's value is 0 until it starts, and then 1 + the activity that it goes on with. */
static void implicit_task(int scope, tool_data *parallel, tool_data *task, unsigned size,
                          unsigned index, int flags)
{
    if (scope != SCOPE_BEGIN)
        return;
    task->value = 1 + HR_OMP_WORK;
    if (flags & TASK_IS_INITIAL)
        return;
    if (index)
        hr_team_follow(parallel->value, index);
    else
        hr_team_lead(parallel->value, size);
}

static void task_schedule(tool_data *prior, int status, tool_data *next)
{
    (void)status;
    if (!prior || !next) /* an event was fulfilled, and this thread stays with its task */
        return;
    hr_activity activity = next->value ? (hr_activity)next->value - 1 : HR_ACTIVITY_TASK;
    prior->value = 1 + hr_team_switch(activity);
}

/* The closing barrier's end has no region, and a worker hears of it only when the next one starts.
 * At its beginning, older runtimes do not tell it from that of a loop. */
static void sync_wait(int kind, int scope, const tool_data *parallel, tool_data *task,
                      const void *return_address)
{
    (void)task, (void)return_address;
    bool may_close = kind == SYNC_IMPLICIT || kind == SYNC_CLOSING;
    if (scope == SCOPE_BEGIN && may_close)
        hr_team_arrive();
    else if (scope == SCOPE_BEGIN)
        hr_team_switch(kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP ? HR_OMP_TASKWAIT
                                                                       : HR_OMP_BARRIER);
    else if (kind == SYNC_CLOSING || !parallel)
        hr_team_leave();
    else
        hr_team_switch(HR_OMP_WORK);
}

/* An attempt that fails has no second event, so a wait is booked only once it is over. */
static void mutex_acquire(void)
{
    mutex_asked = hr_team_is_working() ? hr_stream_ticks() : 0;
}

static void mutex_acquired(int kind)
{
    if (kind == MUTEX_ORDERED)
        hr_team_waited(HR_OMP_ORDERED, mutex_asked);
    else if (kind == MUTEX_CRITICAL || kind == MUTEX_ATOMIC)
        hr_team_waited(HR_OMP_CRITICAL, mutex_asked);
    else
        hr_team_waited(HR_OMP_LOCK, mutex_asked);
}

static int initialize(lookup_call *lookup, int device, tool_data *data)
{
    (void)device, (void)data;
    static const struct {
        int event;
        void *callback;
    } callbacks[] = {
        {3, parallel_begin}, {4, parallel_end},   {6, task_schedule},   {7, implicit_task},
        {16, sync_wait},     {26, mutex_acquire}, {27, mutex_acquired},
    };
    int (*callback_set)(int, void *) = lookup("ompt_set_callback");
    for (size_t i = 0; callback_set && i < sizeof callbacks / sizeof *callbacks; i++)
        callback_set(callbacks[i].event, callbacks[i].callback);
    return hr_ompt_is_active = callback_set != NULL;
}

static void finalize(tool_data *data)
{
    (void)data;
}

/* A runtime serves one tool, and the program's own comes first: one that is loaded, one that the
 * runtime is told to load, or the one that it loads for ThreadSanitizer. */
HR_VERSIONED(ompt_start_tool, VERSION, tool *)(unsigned version, const char *runtime)
{
    static tool self = {.initialize = initialize, .finalize = finalize};
    __typeof__(dlsym) *find = hr_libraries_symbol("dlsym");
    __typeof__(dlerror) *error_take = hr_libraries_symbol("dlerror");
    if (!find || !error_take) /* the runtime uses both at this point */
        return NULL;
    tool *(*next)(unsigned, const char *) = find(RTLD_NEXT, "ompt_start_tool");
    tool *other = next ? next(version, runtime) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    bool yields = other || (libraries && *libraries) || find(RTLD_DEFAULT, "__tsan_init");
    error_take();
    return yields ? other : &self;
}
