#include "wrap/openmp/team.h"

#include "wrap/openmp/member.h"

/* The clocks of two CPUs can differ by a few ticks. */
static inline uint64_t ticks_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static inline uint64_t *sum_find(hr_stream *stream, uint64_t region, uint32_t sum)
{
    return &hr_stream_tally(stream, HR_TALLY_OMP_SUMS + sum / 4, region)->sums[sum % 4];
}

static inline uint64_t *frame_sum(const hr_frame *frame, uint32_t sum)
{
    return sum_find(frame->stream, frame->region, sum);
}

static inline uint32_t state_of(hr_activity activity)
{
    return activity == HR_ACTIVITY_ARRIVED ? HR_OMP_BARRIER : activity;
}

static inline void frame_mark(hr_frame *frame, hr_activity activity, uint64_t now)
{
    frame->activity = activity;
    frame->since = frame->live[HR_OMP_FRAME_SINCE] = now;
    frame->live[HR_OMP_FRAME_STATE] = state_of(activity) + (frame->index ? 0 : HR_OMP_AS_MASTER);
}

static inline void frame_switch(hr_frame *frame, hr_activity activity, uint64_t now)
{
    if (activity == HR_ACTIVITY_ARRIVED && frame->index)
        frame->team->arrivals[frame->index - 1] = now;
    *frame_sum(frame, state_of(frame->activity)) += ticks_between(frame->since, now);
    frame_mark(frame, activity, now);
}

/* A worker's frame outlasts its region, since nothing tells it of the end. */
static inline hr_frame *frame_current(void)
{
    hr_member *member = hr_member_current();
    if (!member || !member->depth)
        return NULL;
    hr_frame *frame = &member->frames[member->depth - 1];
    bool ended = frame->activity == HR_ACTIVITY_ARRIVED && frame->team->forked != frame->forked;
    return ended ? NULL : frame;
}

__attribute__((noinline)) static void frame_attach(hr_member *member, hr_frame *frame,
                                                   hr_stream *stream)
{
    frame->stream = stream;
    frame->live =
        hr_stream_tally(stream, HR_TALLY_OMP_FRAME, hr_omp_detail(member->number, member->depth, 0))
            ->sums;
    uint64_t *sums =
        hr_stream_tally(stream, HR_TALLY_OMP_THREAD, hr_omp_detail(member->number, 0, 0))->sums;
    sums[HR_OMP_THREAD_IS_WORKER] = member->is_worker;
    sums[HR_OMP_THREAD_SEEN] = hr_stream_ticks();
}

static inline hr_frame *frame_push(hr_member *member, hr_stream *stream, hr_team *team,
                                   uint32_t index)
{
    hr_frame *frame = &member->frames[member->depth];
    if (frame->stream != stream)
        frame_attach(member, frame, stream);
    member->depth++;
    member->owner = &hr_member_last;
    hr_member_last = member;
    frame->team = team;
    frame->index = index;
    frame->size = 1;
    frame->region = team->region | hr_omp_detail(member->number, 0, 0);
    frame->forked = team->forked;
    frame->live[HR_OMP_FRAME_REGION] = frame->region;
    frame->live[HR_OMP_FRAME_FORKED] = frame->forked;
    frame_mark(frame, HR_OMP_FORK, team->forked);
    /* Programs pin their threads in an early region, so later ones look ever more seldom. */
    uint64_t calls = ++*frame_sum(frame, HR_OMP_CALLS);
    if ((calls & (calls - 1)) == 0)
        hr_stream_affinity_note(stream);
    return frame;
}

hr_team *hr_team_fork(uintptr_t address)
{
    hr_stream *stream = hr_stream_get();
    hr_frame *outer = frame_current();
    hr_member *member = hr_member_current();
    if (member && member->is_worker && !outer) /* in a region that is not recorded */
        return NULL;
    if ((!member && !(member = hr_member_root_take())) || member->depth == HR_TEAM_MOST_DEPTH)
        return NULL;
    hr_team *team = member->teams[member->depth];
    if ((!team || !member->crews[member->leading]) && !(team = hr_member_team_create(member)))
        return NULL;
    uint32_t level = outer ? hr_omp_detail_level(outer->region) + 1 : 1;
    team->region =
        hr_omp_detail(0, level, hr_stream_site(stream, HR_TALLY_OMP_SITE, address)->site);
    team->crew = member->crews[member->leading];
    team->forked = hr_stream_ticks();
    if (outer)
        frame_switch(outer, HR_OMP_STATES, team->forked);
    frame_push(member, stream, team, 0);
    return team;
}

static void master_start(const hr_team *team, uint32_t size)
{
    hr_frame *frame = frame_current();
    if (!frame || frame->team != team)
        return;
    frame->size = size < HR_TEAM_MOST_MEMBERS ? size : HR_TEAM_MOST_MEMBERS;
    hr_member_last->leading += size > 1;
    ++*frame_sum(frame, HR_OMP_FORKS);
    *frame_sum(frame, HR_OMP_MEMBERS) += size;
    frame_switch(frame, HR_OMP_WORK, hr_stream_ticks());
}

static void worker_start(hr_team *team, uint32_t index)
{
    hr_member_last = NULL;
    if (!team || index >= HR_TEAM_MOST_MEMBERS)
        return;
    hr_member *member = team->crew->members[index];
    if (!member && !(member = hr_member_worker_create(team->crew, index)))
        return;
    member->depth = 0;
    hr_frame *frame = frame_push(member, hr_stream_get(), team, index);
    frame->started = hr_stream_ticks();
    frame_switch(frame, HR_OMP_WORK, frame->started);
}

void hr_team_start(hr_team *team, uint32_t index, uint32_t size)
{
    if (index)
        worker_start(team, index);
    else
        master_start(team, size);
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
    if (frame && frame->started) {
        event_write(frame, frame->started, frame->since);
        frame->started = 0;
    }
}

static inline void closing_charge(hr_stream *stream, uint64_t region, uint64_t arrival,
                                  uint64_t last, uint64_t now)
{
    *sum_find(stream, region, HR_OMP_BARRIER) += last - arrival;
    *sum_find(stream, region, HR_OMP_JOIN) += ticks_between(last, now);
}

static void closing_settle(const hr_frame *frame, uint64_t now)
{
    const hr_team *team = frame->team;
    uint64_t own = frame->since, last = own;
    for (uint32_t i = 1; i < frame->size; i++)
        last = team->arrivals[i - 1] > last ? team->arrivals[i - 1] : last;
    closing_charge(frame->stream, frame->region, own, last, now);
    for (uint32_t i = 1; i < frame->size; i++)
        if (team->arrivals[i - 1] >= team->forked) /* or else it has no place */
            closing_charge(frame->stream, team->region | hr_omp_detail(team->crew->base + i, 0, 0),
                           team->arrivals[i - 1], last, now);
}

void hr_team_join(hr_team *team)
{
    hr_frame *frame = frame_current();
    if (!frame || frame->team != team || frame->index)
        return;
    __builtin_prefetch(team->arrivals, 1);
    uint64_t now = hr_stream_ticks(), forked = frame->forked;
    if (frame->activity != HR_ACTIVITY_ARRIVED) /* a team of one may have no barrier */
        frame_switch(frame, HR_ACTIVITY_ARRIVED, now);
    *frame_sum(frame, HR_OMP_WALL) += ticks_between(forked, now);
    event_write(frame, forked, now);
    closing_settle(frame, now);
    team->forked = frame->live[HR_OMP_FRAME_FORKED] = 0;
    hr_member *member = hr_member_last;
    member->leading -= frame->size > 1;
    if (--member->depth)
        frame_mark(frame - 1, HR_OMP_WORK, now);
}

hr_team *hr_team_current(void)
{
    const hr_frame *frame = frame_current();
    return frame ? frame->team : NULL;
}

bool hr_team_is_working(void)
{
    const hr_frame *frame = frame_current();
    return frame && frame->activity == HR_OMP_WORK;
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
