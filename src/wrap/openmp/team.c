#include "wrap/openmp/team.h"

#include "wrap/openmp/member.h"

/* The clocks of two CPUs can differ by a few ticks. */
static inline uint64_t ticks_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static inline uint64_t *sums_find(hr_stream *stream, uint64_t region, uint32_t sum)
{
    return hr_stream_tally(stream, HR_TALLY_OMP_SUMS + sum / HR_OMP_SUMS_PER_TALLY, region)->sums;
}

static inline uint64_t *frame_sum(hr_frame *frame, uint32_t sum)
{
    uint64_t **sums = &frame->sums[sum / HR_OMP_SUMS_PER_TALLY];
    if (!*sums)
        *sums = sums_find(frame->stream, frame->region, sum);
    return *sums + sum % HR_OMP_SUMS_PER_TALLY;
}

static inline uint32_t state_of(hr_activity activity)
{
    return activity == HR_ACTIVITY_ARRIVED ? HR_OMP_BARRIER : activity;
}

static inline void frame_mark(hr_frame *frame, hr_activity activity, uint64_t now)
{
    frame->activity = activity;
    frame->since = frame->live[HR_OMP_FRAME_SINCE] = now;
    frame->live[HR_OMP_FRAME_STATE] = frame->label + state_of(activity);
}

static inline void frame_switch(hr_frame *frame, hr_activity activity, uint64_t now)
{
    if (activity == HR_ACTIVITY_ARRIVED && frame->arrival)
        *frame->arrival = now;
    *frame_sum(frame, state_of(frame->activity)) += ticks_between(frame->since, now);
    frame_mark(frame, activity, now);
}

static inline hr_frame *frame_top(void)
{
    hr_member *member = hr_member_current();
    return member && member->depth ? &member->frames[member->depth - 1] : NULL;
}

/* A worker's frame outlasts its region, since nothing tells it of the end. */
static inline hr_frame *frame_current(void)
{
    hr_frame *frame = frame_top();
    if (!frame || frame->activity != HR_ACTIVITY_ARRIVED || !frame->index)
        return frame;
    uint64_t forked = __atomic_load_n(&frame->crew->forked, __ATOMIC_RELAXED);
    return forked && forked <= frame->started ? frame : NULL;
}

__attribute__((noinline)) static void frame_attach(hr_member *member, hr_frame *frame,
                                                   hr_stream *stream)
{
    frame->stream = stream;
    frame->region = 0;
    frame->live =
        hr_stream_tally(stream, HR_TALLY_OMP_FRAME, hr_omp_detail(member->number, member->depth, 0))
            ->sums;
    uint64_t *sums =
        hr_stream_tally(stream, HR_TALLY_OMP_THREAD, hr_omp_detail(member->number, 0, 0))->sums;
    sums[HR_OMP_THREAD_IS_WORKER] = member->is_worker;
    sums[HR_OMP_THREAD_SEEN] = hr_stream_ticks();
}

static inline const hr_plan *plan_of(hr_team team)
{
    return (const hr_plan *)(team - team % HR_TURNS);
}

static inline hr_frame *frame_push(hr_member *member, hr_stream *stream, hr_team team,
                                   uint32_t index)
{
    hr_frame *frame = &member->frames[member->depth];
    if (frame->stream != stream)
        frame_attach(member, frame, stream);
    member->depth++;
    member->owner = &hr_member_last;
    hr_member_last = member;
    frame->team = team;
    frame->crew = plan_of(team)->crew;
    frame->index = index;
    frame->size = 1;
    frame->label = hr_omp_frame_label(frame->crew->base, index == 0);
    uint64_t region = plan_of(team)->region | hr_omp_detail(member->number, 0, 0);
    if (frame->region != region) {
        frame->region = frame->live[HR_OMP_FRAME_REGION] = region;
        __builtin_memset(frame->sums, 0, sizeof frame->sums);
    }
    /* Programs pin their threads in an early region, so later ones look ever more seldom. */
    uint64_t calls = ++*frame_sum(frame, HR_OMP_CALLS);
    if ((calls & (calls - 1)) == 0)
        hr_stream_affinity_note(stream);
    frame->started = frame->live[HR_OMP_FRAME_STARTED] = hr_stream_ticks();
    frame_mark(frame, index ? HR_OMP_WORK : HR_OMP_FORK, frame->started);
    return frame;
}

/* The fork, the barrier and the join are all in the first tally. */
static inline uint64_t *closing_charge(hr_stream *stream, const hr_call *call, uint32_t number,
                                       uint64_t arrival, uint64_t last)
{
    uint64_t *sums = sums_find(stream, call->region | hr_omp_detail(number, 0, 0), 0);
    sums[HR_OMP_BARRIER] += last - arrival;
    sums[HR_OMP_JOIN] += ticks_between(last, call->joined);
    return sums;
}

static void calls_settle(const hr_member *master, hr_stream *stream, hr_crew *crew)
{
    for (uint32_t turn = 0; turn < crew->turn; turn++) {
        const hr_call *call = &crew->calls[turn];
        uint64_t last = call->arrival;
        for (uint32_t i = 1; i < call->size; i++)
            if (crew->members[i] && crew->members[i]->turns[turn].arrival > last)
                last = crew->members[i]->turns[turn].arrival;
        closing_charge(stream, call, master->number, call->arrival, last);
        for (uint32_t i = 1; i < call->size; i++) {
            const hr_member *worker = crew->members[i];
            if (worker)
                closing_charge(stream, call, crew->base + i, worker->turns[turn].arrival,
                               last)[HR_OMP_FORK] +=
                    ticks_between(call->forked, worker->turns[turn].start);
        }
    }
    crew->turn = 0;
}

static inline bool regions_are_equal(const hr_gomp_region *a, const hr_gomp_region *b)
{
    return a->reductions == b->reductions && a->function == b->function &&
           a->argument == b->argument && a->runtime == b->runtime;
}

/* A longjmp or an exception may leave a team of one with no join. That shows when a region starts
 * higher in the stack, or the same one starts again in the same place. */
static inline void abandoned_join(uint32_t site, uintptr_t stack)
{
    for (const hr_frame *frame; (frame = frame_top()) && !frame->index && frame->size == 1;) {
        bool is_repeated = frame->stack == stack && (uint32_t)frame->region == site;
        if (!frame->stack || !(frame->stack < stack || is_repeated))
            return;
        hr_team_join(frame->team);
    }
}

hr_team hr_team_fork(uintptr_t address, const hr_gomp_region *gomp, const void *stack)
{
    hr_stream *stream = hr_stream_get();
    uint32_t site = hr_stream_site(stream, HR_TALLY_OMP_SITE, address)->site;
    abandoned_join(site, (uintptr_t)stack);
    hr_frame *outer = frame_current();
    hr_member *member = hr_member_current();
    if (member && member->is_worker && !outer) /* in a region that is not recorded */
        return 0;
    if ((!member && !(member = hr_member_root_take())) || member->depth == HR_MOST_DEPTH)
        return 0;
    hr_crew *crew = member->crews[member->leading];
    if (!crew && !(crew = hr_member_crew_create(member)))
        return 0;
    if (gomp->reductions)
        calls_settle(member, stream, crew);
    uint64_t region = hr_omp_detail(0, outer ? hr_omp_detail_level(outer->region) + 1 : 1, site);
    hr_plan *plan = &crew->plans[site % HR_PLANS];
    if (plan->region != region || !regions_are_equal(&plan->gomp, gomp))
        *plan = (hr_plan){*gomp, region, crew};
    hr_frame *frame = frame_push(member, stream, (uintptr_t)plan + crew->turn, 0);
    frame->arrival = NULL;
    frame->stack = (uintptr_t)stack;
    crew->forked = frame->started;
    if (outer)
        frame_switch(outer, HR_OMP_STATES, frame->started);
    return frame->team;
}

void hr_team_lead(hr_team team, uint32_t size)
{
    hr_frame *frame = frame_top();
    if (!frame || frame->team != team || frame->activity != HR_OMP_FORK)
        return;
    frame->size = size < HR_MOST_MEMBERS ? size : HR_MOST_MEMBERS;
    hr_member_last->leading += size > 1;
    ++*frame_sum(frame, HR_OMP_FORKS);
    *frame_sum(frame, HR_OMP_MEMBERS) += size;
    frame_switch(frame, HR_OMP_WORK, hr_stream_ticks());
}

void hr_team_follow(hr_team team, uint32_t index)
{
    enum { TURNS_PER_LINE = 4 };
    hr_member_last = NULL;
    if (!team || index >= HR_MOST_MEMBERS)
        return;
    hr_crew *crew = plan_of(team)->crew;
    hr_member *member = crew->members[index];
    if (!member && !(member = hr_member_worker_create(crew, index)))
        return;
    member->depth = 0;
    hr_frame *frame = frame_push(member, hr_stream_get(), team, index);
    size_t turn = team % HR_TURNS;
    member->turns[turn].start = frame->started;
    frame->arrival = &member->turns[turn].arrival;
    frame->has_left = false;
    if (turn + TURNS_PER_LINE < HR_TURNS)
        __builtin_prefetch(&member->turns[turn + TURNS_PER_LINE], 1);
}

void hr_team_arrive(void)
{
    hr_frame *frame = frame_current();
    if (frame)
        frame_switch(frame, HR_ACTIVITY_ARRIVED, hr_stream_ticks());
}

static inline void event_write(const hr_frame *frame, uint64_t enter, uint64_t leave)
{
    hr_stream_write(frame->stream, &(hr_event){HR_EVENT_OMP_REGION,
                                               (uint32_t)frame->region,
                                               enter,
                                               leave > enter ? leave : enter,
                                               {frame->index, frame->index ? 0 : frame->size}});
}

void hr_team_leave(void)
{
    hr_member *member = hr_member_current();
    hr_frame *frame = member && member->is_worker && member->depth == 1 ? member->frames : NULL;
    if (frame && !frame->has_left) {
        event_write(frame, frame->started, frame->since);
        frame->has_left = true;
    }
}

/* A team of one may have no barrier. What waits to be settled is lost if the process ends, so it
 * is never more than a few tens of microseconds. */
void hr_team_join(hr_team team)
{
    enum { MOST_UNSETTLED_TICKS = 100000 };
    hr_frame *frame = frame_top();
    if (!frame || frame->team != team || frame->index)
        return;
    hr_member *member = hr_member_last;
    hr_crew *crew = frame->crew;
    uint64_t now = hr_stream_ticks();
    if (frame->activity != HR_ACTIVITY_ARRIVED)
        frame_switch(frame, HR_ACTIVITY_ARRIVED, now);
    *frame_sum(frame, HR_OMP_WALL) += ticks_between(frame->started, now);
    event_write(frame, frame->started, now);
    crew->forked = frame->live[HR_OMP_FRAME_STARTED] = 0;
    crew->calls[crew->turn++] = (hr_call){frame->region ^ hr_omp_detail(member->number, 0, 0),
                                          frame->started, frame->since, now, frame->size};
    if (crew->turn == HR_TURNS || now - crew->settled > MOST_UNSETTLED_TICKS) {
        calls_settle(member, frame->stream, crew);
        crew->settled = now;
    }
    member->leading -= frame->size > 1;
    if (--member->depth)
        frame_mark(frame - 1, HR_OMP_WORK, now);
}

hr_team hr_team_current(void)
{
    const hr_frame *frame = frame_current();
    return frame ? frame->team : 0;
}

const hr_gomp_region *hr_team_gomp(hr_team team)
{
    return &plan_of(team)->gomp;
}

bool hr_team_is_working(void)
{
    const hr_frame *frame = frame_current();
    return frame && frame->activity == HR_OMP_WORK;
}

void hr_team_dynamic_note(void)
{
    hr_frame *frame = frame_current();
    if (frame)
        *frame_sum(frame, HR_OMP_DYNAMIC) = 1;
}

hr_activity hr_team_switch(hr_activity activity)
{
    hr_frame *frame = frame_current();
    if (!frame || activity == HR_ACTIVITY_NONE)
        return HR_ACTIVITY_NONE;
    if (activity == HR_ACTIVITY_TASK) {
        ++*frame_sum(frame, HR_OMP_TASKS);
        activity = HR_OMP_WORK;
    }
    hr_activity before = frame->activity;
    if (activity != before)
        frame_switch(frame, activity, hr_stream_ticks());
    return before;
}

void hr_team_waited(hr_omp_state state, uint64_t since)
{
    hr_frame *frame = frame_current();
    if (frame && frame->activity == HR_OMP_WORK && since >= frame->since) {
        frame_switch(frame, state, since);
        frame_switch(frame, HR_OMP_WORK, hr_stream_ticks());
    }
}
