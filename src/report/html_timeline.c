/* The ranks' calls as data, for page/timeline.js to draw. */
#include "report/html_page.h"
#include "report/svg.h"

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

static void lane_write(hr_stream *out, const hr_parallel *parallel, const hr_lane *lane,
                       name_array *names)
{
    const hr_slice *last = lane->slices.count ? &lane->slices.items[lane->slices.count - 1] : NULL;
    bool finished = parallel->ranks.items[lane->rank].fate == HR_RANK_FINISHED;
    hr_markup(out, "\n{\"rank\":%u,\"end\":%g,\"slices\":[", lane->rank,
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

static void data_write(hr_stream *out, const hr_parallel *parallel)
{
    name_array names = {0};
    hr_markup(out, "<script type=\"application/json\">{\"span\":%g,\"lanes\":[",
              nanoseconds(parallel->traced_s));
    HR_EACH (lane, parallel->timeline) {
        hr_markup(out, "%s", lane == parallel->timeline.items ? "" : ",");
        lane_write(out, parallel, lane, &names);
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

void hr_page_timeline(const hr_page *page)
{
    hr_stream *out = page->out;
    const hr_parallel *parallel = page->parallel;
    if (!parallel->timeline.count || !(parallel->traced_s > 1e-6))
        return;
    hr_html_section_open(out, "timeline", "Timeline", NULL);
    if (parallel->traced_s < 0.99 * parallel->span_s)
        hr_markup(
            out,
            "<p class=\"note\">The events cover the first %s of %s. Totals cover it all.</p>\n",
            hr_quantity_seconds(parallel->traced_s).text,
            hr_quantity_seconds(parallel->span_s).text);
    if (parallel->timeline.count < parallel->ranks.count)
        hr_markup(out, "<p class=\"lead\">It shows %zu of the %zu ranks.</p>\n",
                  parallel->timeline.count, parallel->ranks.count);
    hr_html_figure_open(out, "MPI calls of each rank", HR_MEASURED, true);
    hr_markup(out, "<canvas class=\"timeline\" tabindex=\"0\" role=\"img\">The timeline needs "
                   "scripts.</canvas>");
    data_write(out, parallel);
    hr_html_figure_close(
        out,
        "Zoom with Ctrl and the wheel, a double click, or + and −; move by dragging, or with the "
        "arrows. Where calls are too short to draw, a colour's height is its share of the time.");
    hr_html_section_close(out);
}
