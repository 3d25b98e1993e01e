/* Who sends how much to whom, and by which calls. */
#include "output/chart_bars.h"
#include "profile/view/html/page.h"

#include <stdlib.h>

enum { SHADES = 6, LEFT = 74, TOP = 6, SIDE = 340, MOST_WITH_TIPS = 32, MOST_WITH_TEXT = 6 };

/* A quarter as many bytes is one shade paler. -1 is for no messages. */
static int shade_of(hr_volume cell, double most_bytes)
{
    double steps = cell.bytes > 0 ? floor(log(most_bytes / cell.bytes) / log(4)) : SHADES;
    return cell.messages > 0 ? (int)fmax(0, SHADES - 1 - steps) : -1;
}

static double shade_opacity(int shade)
{
    return 0.2 + 0.8 * shade / (SHADES - 1);
}

static void cell_draw(hr_output *out, const hr_matrix *matrix, uint32_t from, uint32_t to,
                      double most_bytes)
{
    hr_volume cell = matrix->cells[from * matrix->side + to];
    double pitch = (double)SIDE / matrix->side;
    hr_box box = {LEFT + to * pitch, TOP + from * pitch, pitch - 1, pitch - 1};
    int shade = shade_of(cell, most_bytes);
    if (shade < 0)
        return;
    char tip[160];
    snprintf(tip, sizeof tip, "Rank %u to rank %u: %s in %s messages", from, to,
             hr_word_fine_bytes(cell.bytes).text, hr_word_fine_count(cell.messages).text);
    hr_svg_tip_open(out, tip);
    hr_svg_box(out, box, HR_BLUE, shade_opacity(shade));
    if (matrix->side <= MOST_WITH_TEXT)
        hr_svg_text(
            out, (hr_point){box.x + pitch / 2, box.y + pitch / 2},
            (hr_font){.paint = shade >= SHADES - 2 ? HR_PAPER : HR_INK, .anchor = HR_MIDDLE},
            hr_word_fine_bytes(cell.bytes).text);
    hr_svg_tip_close(out);
}

/* A large matrix is one path a shade, of runs along its rows. */
static void shade_draw(hr_output *out, const hr_matrix *matrix, const int8_t *shades, int shade)
{
    hr_markup(
        out,
        "<path transform=\"translate(%d %d) scale(%g)\" fill=\"%s\" fill-opacity=\"%g\" d=\"M0 0",
        LEFT, TOP, (double)SIDE / matrix->side, hr_palette[HR_BLUE].light, shade_opacity(shade));
    for (uint32_t from = 0; from < matrix->side; from++) {
        const int8_t *row = shades + (size_t)from * matrix->side;
        for (uint32_t to = 0, end = 1; to < matrix->side; to = end++) {
            while (end < matrix->side && row[end] == row[to])
                end++;
            if (row[to] == shade)
                hr_markup(out, "M%u %uH%uv1H%uz", to, from, end, to);
        }
    }
    hr_markup(out, "\"/>\n");
}

static void matrix_frame_draw(hr_output *out, const hr_matrix *matrix, double most_bytes)
{
    double pitch = (double)SIDE / matrix->side;
    uint32_t stride = (uint32_t)exp2(ceil(log2(fmax(1, 34 / pitch))));
    hr_svg_box(out, (hr_box){LEFT, TOP, SIDE, SIDE}, HR_GRID, 0.3);
    for (uint32_t i = 0; i < matrix->side; i += stride) {
        hr_word rank = hr_word_plain(i * matrix->ranks_per_cell);
        hr_svg_text(out, (hr_point){LEFT - 6, TOP + (i + 0.5) * pitch},
                    (hr_font){.paint = HR_MUTED, .anchor = HR_END}, rank.text);
        hr_svg_text(out, (hr_point){LEFT + (i + 0.5) * pitch, TOP + SIDE + 12},
                    (hr_font){.paint = HR_MUTED, .anchor = HR_MIDDLE}, rank.text);
    }
    hr_svg_text(out, (hr_point){LEFT - 50, TOP + SIDE / 2.0},
                (hr_font){.anchor = HR_MIDDLE, .degrees = -90}, "Sending rank");
    hr_svg_text(out, (hr_point){LEFT + SIDE / 2.0, TOP + SIDE + 32}, (hr_font){.anchor = HR_MIDDLE},
                "Receiving rank");
    for (int step = 0; step < SHADES; step++) {
        hr_box swatch = {LEFT + SIDE + 20, TOP + 8 + 30 * step, 14, 29};
        hr_svg_box(out, swatch, HR_BLUE, shade_opacity(SHADES - 1 - step));
        hr_svg_text(out, (hr_point){swatch.x + 20, swatch.y}, (hr_font){.paint = HR_MUTED},
                    hr_word_fine_bytes(most_bytes / pow(4, step)).text);
    }
}

static void matrix_write(hr_output *out, const hr_matrix *matrix)
{
    size_t count = (size_t)matrix->side * matrix->side;
    double most_bytes = 0;
    for (size_t i = 0; i < count; i++)
        most_bytes = fmax(most_bytes, matrix->cells[i].bytes);
    hr_html_figure_open(out, "Communication matrix", HR_COUNTED, false);
    hr_svg_open(out, HR_CHART_WIDTH, TOP + SIDE + 44, "Communication matrix");
    matrix_frame_draw(out, matrix, most_bytes);
    if (matrix->side <= MOST_WITH_TIPS) {
        for (uint32_t i = 0; i < count; i++)
            cell_draw(out, matrix, i / matrix->side, i % matrix->side, most_bytes);
    } else {
        int8_t *shades = hr_allocate(count, sizeof *shades);
        for (size_t i = 0; i < count; i++)
            shades[i] = (int8_t)shade_of(matrix->cells[i], most_bytes);
        for (int shade = 0; shade < SHADES; shade++)
            shade_draw(out, matrix, shades, shade);
        free(shades);
    }
    hr_svg_close(out);
    char *caption =
        hr_string_format("Bytes sent from point to point: %s within nodes and %s between them.%s",
                         hr_word_fine_bytes(matrix->total[HR_WITHIN_NODE].bytes).text,
                         hr_word_fine_bytes(matrix->total[HR_BETWEEN_NODES].bytes).text,
                         matrix->ranks_per_cell > 1 ? " A cell sums several ranks." : "");
    hr_html_figure_close(out, caption);
    free(caption);
}

static void sizes_write(hr_output *out, const hr_matrix *matrix)
{
    static const hr_key keys[HR_REACHES] = {{.name = "within a node", HR_BLUE},
                                            {.name = "between nodes", HR_ORANGE}};
    hr_bars bars = {0};
    for (int size = 0; size < HR_SIZE_CLASSES; size++) {
        hr_bar bar = {"empty",
                      {matrix->sizes[HR_WITHIN_NODE][size].messages,
                       matrix->sizes[HR_BETWEEN_NODES][size].messages}};
        if (size)
            snprintf(bar.label, sizeof bar.label, "from %s", hr_word_size(exp2(size - 1)).text);
        if (bar.values[HR_WITHIN_NODE] + bar.values[HR_BETWEEN_NODES] > 0)
            HR_PUSH(bars, bar);
    }
    hr_bars_plan plan = {"Message sizes",    HR_CHART_WIDTH, "Messages",
                         hr_word_fine_count, keys,           HR_REACHES};
    hr_html_figure_open(out, plan.title, HR_COUNTED, false);
    hr_bars_draw(out, &plan, bars);
    hr_html_figure_close(
        out, "Each bar reaches up to twice its size. Sizes that did not occur are left out.");
    free(bars.items);
}

void hr_page_messages(const hr_page *page)
{
    const hr_parallel *parallel = page->parallel;
    const hr_matrix *matrix = &parallel->matrix;
    if (!parallel->calls.count)
        return;
    hr_html_section_open(page->out, "messages", "Messages", NULL);
    if (matrix->side &&
        matrix->total[HR_WITHIN_NODE].messages + matrix->total[HR_BETWEEN_NODES].messages > 0) {
        matrix_write(page->out, matrix);
        sizes_write(page->out, matrix);
    }
    hr_mpi_calls_write(hr_sheet_html(page->out, "MPI calls, summed over ranks"), parallel);
    hr_html_section_close(page->out);
}
