/* Wrappers of GCC's runtime, which has no interface for tools. */
#include "wrap/openmp/gomp_tasks.h"
#include "wrap/openmp/gomp_words.h"
#include "wrap/openmp/ompt.h"
#include "wrap/openmp/team.h"

const hr_gomp *hr_gomp_enclosing(void)
{
    hr_team team = hr_team_current();
    return team ? hr_team_gomp(team)->runtime : NULL;
}

static bool is_timed(const hr_gomp *runtime)
{
    return !hr_ompt_covers(runtime) && hr_team_is_working();
}

static void member_start(hr_team team, const hr_gomp *runtime)
{
    int index = ((query_call *)runtime->calls[HR_CALL_omp_get_thread_num])();
    if (index)
        hr_team_follow(team, (uint32_t)index);
    else
        hr_team_lead(team, (uint32_t)((query_call *)runtime->calls[HR_CALL_omp_get_num_threads])());
}

static void member_run(void *team)
{
    const hr_gomp_region *region = hr_team_gomp((hr_team)team);
    member_start((hr_team)team, region->runtime);
    region->function(region->argument);
    hr_team_arrive();
    hr_team_leave();
}

/* 0 where the region is to run as it is. */
static hr_team team_fork(const hr_gomp_region *region, const void *stack)
{
    if (region->runtime->is_llvm) {
        /* It settles on a tool as it starts. */
        ((query_call *)region->runtime->calls[HR_CALL_omp_get_max_threads])();
        if (hr_ompt_is_active) {
            hr_ompt_next_region = (uintptr_t)region->function;
            return 0;
        }
    }
    return hr_team_fork((uintptr_t)region->function, region, stack);
}

static word region_run(hr_gomp_call call, body *function, void *argument, SIX_WORDS(a))
{
    void *reductions = call == HR_CALL_GOMP_parallel_reductions ? *(void **)argument : NULL;
    const hr_gomp *runtime = hr_gomp_of(function);
    region_call *real = runtime->calls[call];
    hr_team team = team_fork(&(hr_gomp_region){reductions, function, argument, runtime},
                             __builtin_frame_address(0));
    if (!team)
        return real(function, argument, SIX(a));
    word result = real(member_run, (void *)team, SIX(a));
    hr_team_join(team);
    return result;
}

#define REGION(name, version)                                                                      \
    HR_VERSIONED(name, version, word)(body * function, void *argument, SIX_WORDS(a))               \
    {                                                                                              \
        return region_run(HR_CALL_##name, function, argument, SIX(a));                             \
    }
HR_GOMP_REGIONS(REGION)

/* A bit for each region of the old sort that this thread has open: whether it is recorded. */
static HR_THREAD_LOCAL uint64_t open_regions;

static void region_open(hr_gomp_call call, body *function, void *argument, SIX_WORDS(a))
{
    const hr_gomp *runtime = hr_gomp_of(function);
    hr_team team =
        team_fork(&(hr_gomp_region){NULL, function, argument, runtime}, __builtin_frame_address(0));
    open_regions = open_regions << 1 | (team != 0);
    ((region_call *)runtime->calls[call])(team ? member_run : function,
                                          team ? (void *)team : argument, SIX(a));
    if (team)
        member_start(team, runtime);
}

#define FORK(name, version)                                                                        \
    HR_VERSIONED(name, version, void)(body * function, void *argument, SIX_WORDS(a))               \
    {                                                                                              \
        region_open(HR_CALL_##name, function, argument, SIX(a));                                   \
    }
HR_GOMP_FORKS(FORK)

// clang-format off
HR_VERSIONED(GOMP_parallel_end, GOMP_1.0, void)(void)
// clang-format on
{
    hr_team team = open_regions & 1 ? hr_team_current() : 0;
    const hr_gomp *runtime = CALLER_RUNTIME();
    open_regions >>= 1;
    if (team)
        hr_team_arrive();
    ((query_call *)runtime->calls[HR_CALL_GOMP_parallel_end])();
    if (team)
        hr_team_join(team);
}

static void tasks_make(hr_gomp_call call, body *function, SIX_WORDS(a), SIX_WORDS(b))
{
    const hr_gomp *runtime = hr_gomp_of(function);
    hr_activity before = HR_ACTIVITY_NONE;
    if (is_timed(runtime)) {
        function = hr_gomp_task_wrap(function);
        /* A taskloop waits for its tasks, as a rule. */
        before = hr_team_switch(call == HR_CALL_GOMP_task ? HR_OMP_SCHEDULE : HR_OMP_TASKWAIT);
    }
    ((task_call *)runtime->calls[call])(function, SIX(a), SIX(b));
    hr_team_switch(before);
}

#define TASK(name, version)                                                                        \
    HR_VERSIONED(name, version, void)(body * function, SIX_WORDS(a), SIX_WORDS(b))                 \
    {                                                                                              \
        tasks_make(HR_CALL_##name, function, SIX(a), SIX(b));                                      \
    }
HR_GOMP_TASKS(TASK)

static word wait_run(word first, word second, const void *caller, hr_gomp_call call,
                     hr_omp_state state)
{
    const hr_gomp *runtime = hr_gomp_of(caller);
    wait_call *real = runtime->calls[call];
    if (!is_timed(runtime)) {
        if (state == HR_OMP_SCHEDULE)
            hr_team_dynamic_note();
        return real(first, second);
    }
    hr_team_switch(state);
    word result = real(first, second);
    hr_team_switch(HR_OMP_WORK);
    return result;
}

#define WAIT(name, version, state)                                                                 \
    HR_VERSIONED(name, version, word)(word first, word second)                                     \
    {                                                                                              \
        return wait_run(first, second, __builtin_return_address(0), HR_CALL_##name,                \
                        HR_OMP_##state);                                                           \
    }
HR_GOMP_WAITS(WAIT)

/* OMPT reports no such wait, so it is timed for every runtime. */
#define DOACROSS(name, version)                                                                    \
    HR_VERSIONED(name, version, void)(SIX_WORDS(a), SIX_WORDS(b), SIX_WORDS(c))                    \
    {                                                                                              \
        doacross_call *real = CALLER_RUNTIME()->calls[HR_CALL_##name];                             \
        hr_activity before = hr_team_switch(HR_OMP_ORDERED);                                       \
        real(SIX(a), SIX(b), SIX(c));                                                              \
        hr_team_switch(before);                                                                    \
    }
HR_GOMP_DOACROSS(DOACROSS)

/* Most locks are free, and reading the clock would cost more than taking them. */
#define LOCK(name, version, attempt)                                                               \
    HR_VERSIONED(name, version, void)(void *lock)                                                  \
    {                                                                                              \
        const hr_gomp *runtime = CALLER_RUNTIME();                                                 \
        if (runtime->is_llvm || runtime->has_layer ||                                              \
            !((lock_call *)runtime->calls[HR_CALL_##attempt])(lock))                               \
            wait_run((word)lock, 0, __builtin_return_address(0), HR_CALL_##name, HR_OMP_LOCK);     \
    }
HR_GOMP_LOCKS(LOCK)
