#include "output/chart_bars.h"

#include <math.h>
#include <stdlib.h>

static void bar_draw(hr_chart *chart, const hr_bars_plan *plan, const hr_bar *bar, hr_box row)
{
    double sum = 0;
    for (size_t part = 0; part < plan->key_count; part++) {
        if (!(bar->values[part] > 0))
            continue;
        row.x = hr_chart_at(chart, sum, 0).x;
        sum += bar->values[part];
        row.width = fmax(sum == bar->values[part] ? 1.5 : 0, hr_chart_at(chart, sum, 0).x - row.x);
        if (row.width > 3 && row.height > 8)
            row.width--; /* a gap parts them without their colours */
        char *tip = hr_string_format("%s, %s: %s", bar->label, plan->keys[part].name,
                                     plan->word(bar->values[part]).text);
        hr_svg_tip_open(chart->out, tip);
        hr_svg_box(chart->out, row, plan->keys[part].paint, 1);
        hr_svg_tip_close(chart->out);
        free(tip);
    }
}

void hr_bars_draw(hr_output *out, const hr_bars_plan *plan, hr_bars bars)
{
    enum { MOST_PITCH = 40, MOST_HEIGHT = 400, FRAME_HEIGHT = 54 };
    double pitch = fmin(MOST_PITCH, MOST_HEIGHT / (double)bars.count);
    hr_key used[HR_MOST_BAR_PARTS];
    hr_chart_plan frame = {.title = plan->title,
                           .width = plan->width,
                           .height = pitch * (double)bars.count + FRAME_HEIGHT,
                           .x = {.title = plan->axis_title},
                           .y = {.scale = HR_SCALE_BLANK, .high = 1},
                           .keys = used};
    double greatest[HR_MOST_BAR_PARTS] = {0};
    HR_EACH (bar, bars) {
        double sum = 0;
        for (size_t part = 0; part < plan->key_count; part++) {
            sum += fmax(0, bar->values[part]);
            greatest[part] = fmax(greatest[part], bar->values[part]);
        }
        hr_axis_cover(&frame.x, sum);
        frame.left = fmax(frame.left, hr_svg_text_width(bar->label) + 14);
    }
    for (size_t part = 0; part < plan->key_count; part++)
        if (greatest[part] > 0)
            used[frame.key_count++] = plan->keys[part];
    hr_axis_round(&frame.x);
    hr_chart chart = hr_chart_open(out, &frame);
    double thickness = pitch > 8 ? 0.74 * pitch : pitch + 0.4; /* thin gaps would shimmer */
    size_t labelled = (size_t)ceil((HR_FONT_SIZE + 2) / pitch);
    for (size_t i = 0; i < bars.count; i++) {
        double middle = chart.plot.y + pitch * ((double)i + 0.5);
        bar_draw(&chart, plan, &bars.items[i], (hr_box){0, middle - thickness / 2, 0, thickness});
        if (i % labelled == 0)
            hr_svg_text(out, (hr_point){chart.plot.x - 8, middle}, (hr_font){.anchor = HR_END},
                        bars.items[i].label);
    }
    hr_chart_close(&chart);
}
