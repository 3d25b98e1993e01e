/* The ranks' calls and the threads' regions as data, for page/timeline.js to draw. */
#include "output/svg.h"
#include "profile/parallel/thread_lanes.h"
#include "profile/view/html/page.h"

#include <stdlib.h>

typedef HR_ARRAY(const char *) name_array;

static size_t name_index(name_array *names, const char *name)
{
    size_t index = 0;
    while (index < names->count && names->items[index] != name)
        index++;
    if (index == names->count)
        HR_PUSH(*names, name);
    return index;
}

static double nanoseconds(double time_s)
{
    return round(time_s * 1e9);
}

static void lane_write(hr_output *out, const hr_parallel *parallel, const hr_lane *lane,
                       name_array *names)
{
    const hr_slice *last = lane->slices.count ? &lane->slices.items[lane->slices.count - 1] : NULL;
    bool finished = parallel->ranks.items[lane->rank].fate == HR_RANK_FINISHED;
    hr_markup(out, "\n{\"name\":\"rank %u\",\"end\":%g,\"slices\":[", lane->rank,
              nanoseconds(finished ? parallel->traced_s
                          : last   ? last->end_s
                                   : 0));
    HR_EACH (slice, lane->slices)
        hr_markup(out, "%g,%g,%g,%g,%u,%zu%s", nanoseconds(slice->start_s),
                  nanoseconds(slice->end_s - slice->start_s), nanoseconds(slice->mpi_s),
                  nanoseconds(slice->waiting_s), slice->calls, name_index(names, slice->name),
                  slice == last ? "" : ",");
    hr_markup(out, "]}");
}

static void thread_write(hr_output *out, const hr_thread_lanes *all, const hr_thread_lane *lane)
{
    const hr_trace_process *process = lane->process;
    hr_markup(out, "\n{\"name\":\"thread ");
    if (process->rank != HR_NO_RANK)
        hr_markup(out, "%u.", process->rank);
    else if (all->lanes.items->process != all->lanes.items[all->lanes.count - 1].process)
        hr_markup(out, "%td.", process - all->lanes.items->process);
    hr_markup(out, "%u\",\"isThread\":true,\"end\":%g,\"slices\":[", lane->number,
              round(lane->end_ns));
    HR_EACH (slice, lane->slices)
        hr_markup(out, "%s%g,%g,%g,0,%u,0", slice == lane->slices.items ? "" : ",",
                  round(slice->start_ns), round(slice->end_ns - slice->start_ns),
                  round(slice->inside_ns), slice->regions);
    hr_markup(out, "]}");
}

/* A rank's threads follow it. */
static void data_write(hr_output *out, const hr_parallel *parallel, const hr_thread_lanes *threads)
{
    name_array names = {0};
    hr_markup(out, "<script type=\"application/json\">{\"span\":%g,\"lanes\":[",
              round(threads->span_ns));
    for (size_t rank = 0, thread = 0;
         rank + thread < parallel->timeline.count + threads->lanes.count;) {
        hr_markup(out, "%s", rank + thread ? "," : "");
        if (rank < parallel->timeline.count &&
            (thread == threads->lanes.count ||
             parallel->timeline.items[rank].rank <= threads->lanes.items[thread].process->rank))
            lane_write(out, parallel, &parallel->timeline.items[rank++], &names);
        else
            thread_write(out, threads, &threads->lanes.items[thread++]);
    }
    hr_markup(out, "],\n\"names\":["); /* these are MPI's own, and hold nothing to escape */
    for (size_t i = 0; i < names.count; i++)
        hr_markup(out, "%s\"%s\"", i ? "," : "", names.items[i] ? names.items[i] : "MPI");
    hr_markup(out, "],\"colours\":{");
    for (size_t i = 0; i < HR_PAINTS; i++)
        hr_markup(out, "%s\"%s\":\"%s\"", i ? "," : "", hr_palette[i].name, hr_palette[i].light);
    hr_markup(out, "}}</script>");
    free(names.items);
}

static void section_write(const hr_page *page, const hr_thread_lanes *threads)
{
    hr_output *out = page->out;
    const hr_parallel *parallel = page->parallel;
    hr_html_section_open(out, "timeline", "Timeline", NULL);
    if (parallel->traced_s < 0.99 * parallel->span_s)
        hr_markup(
            out,
            "<p class=\"note\">The events cover the first %s of %s. Totals cover it all.</p>\n",
            hr_word_fine_seconds(parallel->traced_s).text,
            hr_word_fine_seconds(parallel->span_s).text);
    if (threads->lanes.count < threads->threads)
        hr_markup(out, "<p class=\"lead\">It shows the first %zu threads.</p>\n",
                  threads->lanes.count);
    if (parallel->has_mpi && parallel->timeline.count < parallel->ranks.count)
        hr_markup(out, "<p class=\"lead\">It shows %zu of the %zu ranks.</p>\n",
                  parallel->timeline.count, parallel->ranks.count);
    hr_html_figure_open(out,
                        !threads->lanes.count ? "MPI calls of each rank"
                        : parallel->has_mpi   ? "MPI calls and parallel regions"
                                              : "Parallel regions of each thread",
                        HR_MEASURED, true);
    hr_markup(out, "<canvas class=\"timeline\" tabindex=\"0\" role=\"img\">The timeline needs "
                   "scripts.</canvas>");
    data_write(out, parallel, threads);
    hr_html_figure_close(
        out,
        "Zoom with Ctrl and the wheel, a double click, or + and −; move by dragging, or with the "
        "arrows. Where calls are too short to draw, a colour's height is its share of the time.");
    hr_html_section_close(out);
}

void hr_page_timeline(const hr_page *page)
{
    hr_thread_lanes threads =
        hr_thread_lanes_create(page->profile->recording, page->parallel, &page->profile->openmp);
    if (page->parallel->timeline.count + threads.lanes.count > 0 && threads.span_ns > 1e3)
        section_write(page, &threads);
    hr_thread_lanes_free(&threads);
}
