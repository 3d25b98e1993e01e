#include "wrap/tune/pacer.h"

#include "base/numbers/median.h"
#include "base/numbers/noise.h"

#include <stddef.h>

static const double SHORT_CALL_S = 20e-6; /* reading the clock would show */
static const double LONG_CALL_S = 1e-3;   /* what the call before left in the caches does not */
/* A team's own cost is small beside a longer call. And workers that sit one out fall asleep, which
 * goes on costing after the trial. */
static const double LONE_CALL_S = 100e-6;
static const double BLOCK_S = 60e-6;
static const double GAIN_SPENT = 0.1;
static const double LEAD_GIVEN_S = 1e-3, LEAD_KEPT_S = 0.05;

/* Speed-ups of a challenger in one pair of blocks. */
static const double WIN = 1.04, CLEAR_WIN = 1.3, CLEAR_LOSS = 0.8;
enum { WINS = 6, CLEAR_WINS = 3, LOSSES = 2 };
enum { SAMPLE_PERIOD = 31 };

/* Where calls differ this much, as on the levels of a multigrid, a short block wins by its place in
 * the program's cycle. A block must then span many cycles. */
static const double VARIED = 2;
enum { VARIED_BLOCK_CALLS = 128 };

typedef enum { FORMER, SCHEDULE, ONE_THREAD, HALF_TEAM } challenger_kind;

/* The safer first. No chunk is so small that fetching it could take long, whatever the loop. */
static const struct {
    challenger_kind kind;
    hr_schedule_kind schedule;
    double chunks; /* for each thread; 0 for the schedule's own */
    double risk;   /* the share of its time that a call may lose */
} challengers[] = {
    {FORMER, HR_SCHEDULE_AS_IS, 0, 0},       {SCHEDULE, HR_SCHEDULE_DYNAMIC, 16, 0.1},
    {SCHEDULE, HR_SCHEDULE_STATIC, 16, 0.5}, {SCHEDULE, HR_SCHEDULE_STATIC, 0, 1},
    {ONE_THREAD, HR_SCHEDULE_STATIC, 0, 1},  {SCHEDULE, HR_SCHEDULE_DYNAMIC, 128, 1},
    {SCHEDULE, HR_SCHEDULE_GUIDED, 128, 1},  {HALF_TEAM, HR_SCHEDULE_AS_IS, 0, 2},
};
enum { CHALLENGERS = sizeof challengers / sizeof *challengers, ALL_TRIED = (1 << CHALLENGERS) - 1 };

static double least(double a, double b)
{
    return a < b ? a : b;
}

static bool is_same(hr_region_setting a, hr_region_setting b)
{
    return a.threads == b.threads && a.schedule == b.schedule && a.chunk == b.chunk;
}

static bool is_change(hr_region_setting setting)
{
    return setting.threads || setting.schedule;
}

static bool is_allowed(hr_freedom freedom, hr_region_setting setting)
{
    return (freedom.threads || !setting.threads) && (freedom.schedule || !setting.schedule);
}

static void phase_start(hr_pacer *pacer, hr_pacer_phase phase, uint64_t calls)
{
    pacer->phase = phase;
    pacer->left = calls ? calls : 1;
    pacer->next = pacer->record->chosen;
    pacer->watched = pacer->untimed = 0;
}

static void watch_start(hr_pacer *pacer)
{
    phase_start(pacer, HR_PACER_WATCHES, UINT64_MAX); /* it counts its own calls */
}

static void choice_drop(hr_pacer *pacer)
{
    pacer->call_s *= pacer->record->speedup;
    pacer->record->chosen = (hr_region_setting){0};
    pacer->record->speedup = 1;
    pacer->tried = 0;
}

void hr_pacer_init(hr_pacer *pacer, hr_tuned_region *record)
{
    *pacer = (hr_pacer){.record = record, .seed = record->address};
    choice_drop(pacer);
    watch_start(pacer);
}

void hr_pacer_allow(hr_pacer *pacer, hr_freedom freedom)
{
    pacer->freedom = freedom;
    if (is_allowed(freedom, pacer->record->chosen) &&
        (pacer->phase != HR_PACER_DUELS || is_allowed(freedom, pacer->duel.challenger)))
        return;
    choice_drop(pacer);
    watch_start(pacer);
}

static hr_region_setting challenger_make(const hr_pacer *pacer, size_t index)
{
    hr_region_setting setting = pacer->record->chosen, original = pacer->record->original;
    uint32_t team = setting.threads > 1 ? setting.threads : original.threads;
    switch (challengers[index].kind) {
    case FORMER:
        return is_change(pacer->former) ? pacer->former : setting;
    case ONE_THREAD:
        if (pacer->watched_s[0] > LONE_CALL_S)
            return setting;
        setting = (hr_region_setting){.threads = 1};
        if (pacer->freedom.schedule && (original.schedule != HR_SCHEDULE_STATIC || original.chunk))
            setting.schedule = HR_SCHEDULE_STATIC;
        return setting;
    case HALF_TEAM:
        setting.threads = team >= 4 && setting.threads != 1 ? team / 2 : setting.threads;
        return setting;
    case SCHEDULE:
        break;
    }
    double chunks = challengers[index].chunks * team;
    double chunk = chunks > 0 ? least(pacer->freedom.trips / chunks, 1 << 30) : 0;
    setting.threads = team < original.threads ? team : 0;
    setting.schedule = challengers[index].schedule;
    setting.chunk = chunks > 0 && chunk < 1 ? 1 : (uint32_t)chunk;
    bool is_original = setting.schedule == original.schedule && setting.chunk == original.chunk;
    return is_original ? pacer->record->chosen : setting;
}

static void block_start(hr_pacer *pacer)
{
    hr_duel *duel = &pacer->duel;
    /* A fixed order could fall in step with the program's own cycle. */
    duel->challenges = duel->blocks % 2 ? !duel->challenges : hr_noise_next(&pacer->seed) & 1;
    duel->counted_s[duel->challenges] = duel->whole_s[duel->challenges] = 0;
    phase_start(pacer, HR_PACER_DUELS, duel->warm_calls + duel->block_calls);
    if (duel->challenges)
        pacer->next = duel->challenger;
}

/* Starts the first duel that is due and can be paid for, or else a rest. */
static void duel_start(hr_pacer *pacer, const hr_purse *purse, double now_s)
{
    uint32_t warm_calls = pacer->call_s < LONG_CALL_S ? 2 : 0;
    uint32_t block_calls = (uint32_t)least(BLOCK_S / pacer->call_s, 256) + 1 + warm_calls;
    bool is_varied = pacer->watched_s[HR_WATCHED_CALLS - 2] > VARIED * pacer->watched_s[1];
    if (is_varied && block_calls < VARIED_BLOCK_CALLS)
        block_calls = VARIED_BLOCK_CALLS;
    block_calls <<= 2 * pacer->upsets;
    double credit_s = (now_s - purse->start_s) * purse->share + purse->balance_s;
    for (size_t i = 0; i < CHALLENGERS; i++) {
        hr_region_setting challenger = challenger_make(pacer, i);
        double risk = challengers[i].risk;
        if (challengers[i].kind == ONE_THREAD && pacer->call_s > SHORT_CALL_S)
            risk *= pacer->record->original.threads - 1;
        if (is_same(challenger, pacer->record->chosen) || !is_allowed(pacer->freedom, challenger))
            pacer->tried |= 1U << i;
        if (pacer->tried >> i & 1 ||
            (risk > 0 && risk * pacer->call_s * (warm_calls + block_calls) > credit_s))
            continue;
        pacer->tried |= 1U << i;
        pacer->duel = (hr_duel){
            .challenger = challenger, .warm_calls = warm_calls, .block_calls = block_calls};
        block_start(pacer);
        return;
    }
    uint64_t calls = pacer->record->calls;
    phase_start(pacer, HR_PACER_RESTS, pacer->tried == ALL_TRIED ? 4 * calls : calls / 4);
}

static void challenger_adopt(hr_pacer *pacer)
{
    hr_duel *duel = &pacer->duel;
    hr_tuned_region *record = pacer->record;
    if (duel->challenger.threads > 1 && duel->challenger.threads != record->chosen.threads)
        pacer->tried &= ~(1U << (CHALLENGERS - 1)); /* half of that team is next */
    record->chosen = duel->challenger;
    double call_s = duel->total_s[true] / (duel->pairs * duel->block_calls);
    /* The least of three estimates, as a disturbance can slow a team for the whole of a duel. */
    double speedup = least(least(hr_median(duel->speedups, duel->pairs), pacer->call_s / call_s),
                           duel->total_s[false] / duel->total_s[true]);
    record->speedup *= speedup > WIN ? speedup : WIN;
    pacer->call_s = call_s;
    pacer->lead_s += LEAD_GIVEN_S;
}

/* Returns whether the duel is over. A setting can speed its region up at the cost of the code after
 * it, which must fetch data from another core or wake threads: the period shows that. */
static bool pair_judge(hr_pacer *pacer, hr_purse *purse)
{
    hr_duel *duel = &pacer->duel;
    double speedup = duel->counted_s[false] / duel->counted_s[true];
    duel->speedups[duel->pairs++] = speedup;
    duel->wins += speedup > WIN;
    duel->longer_periods += duel->period_s[true] > duel->period_s[false];
    duel->total_s[false] += duel->counted_s[false];
    duel->total_s[true] += duel->counted_s[true];
    double loss_s = duel->whole_s[true] - duel->whole_s[false];
    purse->balance_s -= loss_s > 0 ? loss_s : GAIN_SPENT * loss_s;
    if (duel->pairs - duel->wins >= LOSSES || (duel->pairs == 1 && speedup < CLEAR_LOSS))
        return true;
    uint32_t clear_wins = 0;
    for (uint32_t i = 0; i < duel->pairs; i++)
        clear_wins += duel->speedups[i] > CLEAR_WIN;
    if (duel->wins < WINS && (clear_wins < CLEAR_WINS || duel->longer_periods))
        return false;
    if (duel->total_s[false] > WIN * duel->total_s[true] && 2 * duel->longer_periods < duel->pairs)
        challenger_adopt(pacer);
    return true;
}

static void duel_take(hr_pacer *pacer, hr_purse *purse, double time_s, double end_s)
{
    hr_duel *duel = &pacer->duel;
    duel->whole_s[duel->challenges] += time_s;
    if (pacer->left < duel->block_calls)
        duel->counted_s[duel->challenges] += time_s;
    if (pacer->left + 1 == duel->block_calls)
        duel->block_start_s = end_s - time_s;
    if (pacer->left)
        return;
    duel->period_s[duel->challenges] = end_s - duel->block_start_s;
    if (++duel->blocks % 2 || !pair_judge(pacer, purse)) {
        block_start(pacer);
        return;
    }
    pacer->record->duels++;
    duel_start(pacer, purse, end_s);
}

static void watch_take(hr_pacer *pacer, const hr_purse *purse, double time_s, double end_s)
{
    if (pacer->record->calls == 1) /* it makes the threads, and touches the pages */
        return;
    pacer->watched_s[pacer->watched] = time_s;
    pacer->call_s += (time_s - pacer->call_s) / ++pacer->watched;
    if (pacer->watched < HR_WATCHED_CALLS)
        return;
    hr_median(pacer->watched_s, HR_WATCHED_CALLS);
    duel_start(pacer, purse, end_s);
}

/* A call that is longer than those of the duel may be one that the program's own setting shares out
 * perfectly. Returns false once the choice would then be behind. */
static bool lead_keep(hr_pacer *pacer, double time_s)
{
    const hr_tuned_region *record = pacer->record;
    double usual_s = pacer->call_s * record->speedup;
    pacer->lead_s += usual_s + (time_s - pacer->call_s) / record->original.threads - time_s;
    pacer->lead_s = least(pacer->lead_s, LEAD_KEPT_S + 8 * usual_s);
    return pacer->lead_s > -pacer->call_s;
}

static void rest_take(hr_pacer *pacer, double time_s)
{
    bool is_changed = is_change(pacer->record->chosen);
    if (is_changed && !lead_keep(pacer, time_s)) {
        pacer->upsets += pacer->upsets < 3; /* longer blocks see more of the program's cycle */
        pacer->lead_s = 0;
        pacer->former = (hr_region_setting){0};
        choice_drop(pacer);
        phase_start(pacer, HR_PACER_RESTS, pacer->record->calls / 8 * pacer->upsets);
    } else if (!pacer->left) {
        if (pacer->tried == ALL_TRIED) { /* the choice must win again */
            pacer->former = pacer->record->chosen;
            choice_drop(pacer);
        }
        watch_start(pacer);
    } else if (!is_changed && pacer->call_s < SHORT_CALL_S && pacer->left > 2 * SAMPLE_PERIOD) {
        pacer->untimed = (uint32_t)(hr_noise_next(&pacer->seed) % (2 * SAMPLE_PERIOD));
        pacer->left -= pacer->untimed;
    }
}

void hr_pacer_take(hr_pacer *pacer, hr_purse *purse, double start_s, double end_s)
{
    hr_tuned_region *record = pacer->record;
    double time_s = end_s > start_s ? end_s - start_s : 1e-9;
    record->time_s += time_s * (double)(record->calls - pacer->last_timed);
    pacer->last_timed = record->calls;
    if (is_same(pacer->next, record->chosen)) {
        double saved_s = least(time_s, 2 * pacer->call_s) * (record->speedup - 1);
        record->saved_s += saved_s;
        purse->balance_s += GAIN_SPENT * saved_s;
    }
    pacer->left--;
    if (pacer->phase == HR_PACER_WATCHES)
        watch_take(pacer, purse, time_s, end_s);
    else if (pacer->phase == HR_PACER_DUELS)
        duel_take(pacer, purse, time_s, end_s);
    else
        rest_take(pacer, time_s);
}
