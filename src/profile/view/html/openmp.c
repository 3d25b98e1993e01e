/* OpenMP's regions, and the balance of its threads. */
#include "output/chart_bars.h"
#include "profile/view/html/page.h"

#include <stdlib.h>

enum { WORK, SERIAL, BARRIER, LOCKS, TASKS, OVERHEAD, IDLE, PARTS };

static const hr_key keys[PARTS] = {
    {.name = "work", HR_SKY},  {.name = "serial code", HR_BLUE}, {.name = "barriers", HR_ORANGE},
    {.name = "locks", HR_RED}, {.name = "task waits", HR_GREEN}, {.name = "overhead", HR_PINK},
    {.name = "idle", HR_GREY}};

static void states_add(double *parts_s, const double *state_s)
{
    static const int part_of[HR_OMP_STATES] = {
        [HR_OMP_WORK] = WORK,         [HR_OMP_BARRIER] = BARRIER, [HR_OMP_LOCK] = LOCKS,
        [HR_OMP_CRITICAL] = LOCKS,    [HR_OMP_ORDERED] = LOCKS,   [HR_OMP_TASKWAIT] = TASKS,
        [HR_OMP_SCHEDULE] = OVERHEAD, [HR_OMP_FORK] = OVERHEAD,   [HR_OMP_JOIN] = OVERHEAD};
    for (size_t state = 0; state < HR_OMP_STATES; state++)
        parts_s[part_of[state]] += state_s[state];
}

static void balance_write(const hr_page *page, bool wide)
{
    enum { MOST_BARS = 256 };
    hr_bars bars = {0};
    HR_EACH (thread, page->profile->openmp.threads) {
        if (thread->number >= MOST_BARS)
            continue;
        while (bars.count <= thread->number) {
            hr_bar bar = {0};
            snprintf(bar.label, sizeof bar.label, "thread %zu", bars.count);
            HR_PUSH(bars, bar);
        }
        double *parts_s = bars.items[thread->number].values;
        states_add(parts_s, thread->state_s);
        parts_s[SERIAL] += thread->useful_s - thread->state_s[HR_OMP_WORK];
        parts_s[IDLE] += thread->idle_s;
    }
    hr_bars_plan plan = {
        "Balance of the threads",
        wide ? HR_CHART_WIDE : HR_CHART_WIDTH,
        page->profile->openmp.processes.count > 1 ? "Seconds, summed over processes" : "Seconds",
        hr_word_fine_seconds,
        keys,
        PARTS};
    hr_html_figure_open(page->out, plan.title, HR_MEASURED, wide);
    hr_bars_draw(page->out, &plan, bars);
    hr_html_figure_close(page->out, "Locks include critical and ordered sections; overhead is "
                                    "forking, joining and scheduling.");
    free(bars.items);
}

void hr_page_thread_balance(const hr_page *page)
{
    if (page->profile->openmp.threads.count)
        balance_write(page, false);
}

void hr_page_openmp(const hr_page *page)
{
    static const hr_html_column columns[] = {
        {"Where", 0, true},
        {"Wall", HR_MEASURED, false},
        {"Calls", HR_COUNTED, false},
        {"Threads", HR_COUNTED, false},
        {"Tasks", HR_COUNTED, false},
        {"Balance", HR_MEASURED, false},
        {"Work", HR_MEASURED, false},
        {"Barriers", HR_MEASURED, false},
        {"Locks", HR_MEASURED, false},
        {"Task waits", HR_MEASURED, false},
        {"Overhead", HR_MEASURED, false},
    };
    if (!page->profile->openmp.regions.count)
        return;
    hr_html_section_open(
        page->out, "openmp", "OpenMP",
        "Times from Work on are summed over threads. Spinning is waiting, never work.");
    if (page->parallel->has_mpi)
        balance_write(page, true);
    hr_html_table table =
        hr_html_table_open(page->out, "Parallel regions", columns, HR_LENGTH(columns));
    HR_EACH (region, page->profile->openmp.regions) {
        double parts_s[PARTS] = {0};
        states_add(parts_s, region->state_s);
        hr_html_row(&table);
        hr_markup(page->out, "<td>");
        hr_page_code(page, region->function ? region->function : "–", region->source);
        hr_html_number(&table, region->wall_s, hr_word_fine_seconds);
        HR_HTML_NUMBERS(&table, hr_word_fine_count, region->calls, region->team_size,
                        region->tasks);
        hr_html_number(&table, region->load_balance, hr_word_percent);
        HR_HTML_NUMBERS(&table, hr_word_fine_seconds, parts_s[WORK], parts_s[BARRIER],
                        parts_s[LOCKS], parts_s[TASKS], parts_s[OVERHEAD]);
    }
    hr_html_table_close(&table);
    hr_html_section_close(page->out);
}
