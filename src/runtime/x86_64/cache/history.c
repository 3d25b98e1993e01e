#include "runtime/x86_64/cache/history.h"

#include "runtime/counters.h"

enum { MOST_WITNESSES = 4 };

static const volatile uint64_t *witnesses[MOST_WITNESSES];
static size_t witness_count;

void hr_history_use(const hr_thread *thread)
{
    witnesses[0] = hr_thread_counters(thread);
    witness_count = 1;
    for (uint32_t i = 0; witness_count < MOST_WITNESSES && hr_thread_at(i); i++)
        if (i != thread->index)
            witnesses[witness_count++] = hr_thread_counters(hr_thread_at(i));
}

static uint64_t count(uint32_t counter)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < witness_count; i++)
        sum += witnesses[i][counter];
    return sum;
}

uint64_t hr_history_entries(const hr_entry *entry)
{
    return count(entry->first_counter);
}

/* The targets were all alike if their sum is the latest times their number. A thread may have
 * counted a run and not yet its target. */
static void targets_note(uint32_t runs_counter, hr_history *history, bool *varied)
{
    for (size_t i = 0; i < witness_count; i++) {
        const volatile uint64_t *counters = witnesses[i] + runs_counter;
        uint64_t runs = counters[0], sum = counters[1], latest = counters[2];
        if (!latest)
            continue;
        *varied |= sum != runs * latest && sum != (runs - 1) * latest;
        *varied |= history->sole_target && history->sole_target != latest;
        history->sole_target = latest;
    }
}

hr_history hr_history_of(const hr_node *node)
{
    hr_history history = {0};
    bool varied = false;
    uintptr_t pc = hr_node_last_pc(node);
    hr_entry_walk walk = hr_entries_around(node->module, pc);
    HR_EACH_ENTRY (entry, &walk) {
        uint32_t i = 0;
        while (i < entry->node_count && entry->pc + entry->ends[i] <= pc)
            i++;
        if (i == entry->node_count)
            continue;
        uint64_t runs = count(entry->first_counter + i);
        history.runs += runs;
        if (entry->pc + entry->ends[i] != hr_node_end(node))
            continue;
        if (hr_flow_is_branch(node->last.flow))
            history.taken += hr_excess(runs, count(entry->first_counter + i + 1));
        else if (hr_flow_is_indirect(node->last.flow) && node->last.flow != HR_FLOW_RETURN)
            targets_note(entry->first_counter + i, &history, &varied);
    }
    if (varied)
        history.sole_target = 0;
    return history;
}
