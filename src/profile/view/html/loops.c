/* The hot loops: under the roofs, and in tables. */
#include "machine/view/roofline_chart.h"
#include "profile/roofline.h"
#include "profile/view/hotspot_table.h"
#include "profile/view/html/page.h"

#include <stdlib.h>

enum { MOST_POINTS = 40, MOST_LABELS = 10, LABEL_COLUMNS = 28 };

/* The loops that one set of roofs applies to. */
typedef struct {
    hr_fp_precision precision;
    int threads;
} family;

static bool is_plotted(const hr_hotspot *spot)
{
    return spot->figures.flops_per_s > 0 && spot->figures.peak_flops_per_s > 0;
}

/* Team sizes are rounded to one thread, all of them, or a power of two between. */
static family family_of(const hr_profile *profile, const hr_hotspot *spot)
{
    double threads = fmax(1, spot->figures.host_threads);
    return (family){hr_roofline_precision(
                        (hr_fp_precision)hr_greatest(spot->flops.precision, HR_FP_PRECISIONS)),
                    threads > 0.72 * profile->host_threads ? profile->host_threads
                                                           : 1 << lround(log2(threads))};
}

static bool is_of(const hr_page *page, const hr_hotspot *spot, family kin)
{
    family own = family_of(page->profile, spot);
    return is_plotted(spot) && own.precision == kin.precision && own.threads == kin.threads;
}

/* A function's name, with a line where it has several hot loops. */
static char *label_text(const hr_page *page, const hr_hotspot *spot)
{
    char *full = hr_function_name(page->profile, spot->function);
    char *name =
        hr_words_short_name(spot->source.inlined ? spot->source.inlined : full, LABEL_COLUMNS);
    size_t kindred = 0;
    HR_EACH (other, page->spots)
        kindred += other->function == spot->function && is_plotted(other);
    char *label = kindred < 2 ? hr_string_copy(name)
                  : spot->source.file
                      ? hr_string_format("%s:%u", name, spot->source.line)
                      : hr_string_format("%s #%td", name, spot - page->spots.items + 1);
    free(full);
    free(name);
    return label;
}

static hr_roofline_point point_create(const hr_page *page, const hr_hotspot *spot, double bytes,
                                      bool labelled)
{
    const hr_figures *f = &spot->figures;
    double on_host = f->threads > f->host_threads + 0.5 ? f->host_threads / f->threads : 1;
    hr_roofline_point point = {.flops_per_byte = f->flops / bytes,
                               .flops_per_s = on_host * f->flops_per_s,
                               .error = f->time_error_s / f->time_s,
                               .share = f->time_s / page->profile->time.total_s,
                               .bound = f->bound};
    char *label = label_text(page, spot);
    point.tip = hr_string_format(
        "%s: %s of the time, %s ±%.0f%%, %s FLOP/B, bound: %s", label,
        hr_word_fine_percent(point.share).text, hr_word_si(point.flops_per_s, "FLOP/s").text,
        ceil(100 * point.error), bytes > 0 ? hr_word_plain(point.flops_per_byte).text : "∞",
        hr_hotspot_bound_word(spot));
    point.ceiling_flops_per_s = point.share > 0.02 ? on_host * f->ceiling_flops_per_s : NAN;
    point.label = labelled ? label : NULL;
    if (!labelled)
        free(label);
    return point;
}

static void roofline_write(const hr_page *page, family kin, bool classic)
{
    hr_roofline_point points[MOST_POINTS];
    size_t count = 0;
    HR_EACH (spot, page->spots) {
        double bytes = classic ? spot->figures.traffic.bytes[HR_LEVEL_MEMORY] : spot->figures.bytes;
        if (count < MOST_POINTS && is_of(page, spot, kin) && bytes >= 0) {
            points[count] = point_create(page, spot, bytes, count < MOST_LABELS);
            points[count++].ceiling_flops_per_s *= !classic;
        }
    }
    if (!count)
        return;
    hr_html_figure_open(page->out, classic ? "Classic roofline" : "Cache-aware roofline",
                        HR_COUNTED | HR_SAMPLED | (classic ? HR_SIMULATED : 0), false);
    hr_roofline_draw(page->out, &(hr_roofline_plan){page->profile->machine, kin.precision,
                                                    kin.threads, classic, points, count});
    hr_html_figure_close(
        page->out,
        classic ? "Only traffic to memory counts here, so loops that were not simulated are left "
                  "out. An arrow marks one that has next to none."
                : "Every byte that the instructions load or store counts here. A mark's area "
                  "is its time, and its bar the sampling error.");
    for (size_t i = 0; i < count; i++) {
        free((char *)points[i].label);
        free((char *)points[i].tip);
    }
}

/* The roofs of the hottest loop are on show, and any others are folded. */
void hr_page_roofline(const hr_page *page)
{
    size_t families = 0;
    HR_EACH (spot, page->spots) {
        family kin = family_of(page->profile, spot);
        const hr_hotspot *first = page->spots.items;
        while (first < spot && !is_of(page, first, kin))
            first++;
        if (first < spot || !is_plotted(spot))
            continue;
        if (families++ == 0)
            hr_html_section_open(
                page->out, "roofline", "Roofline",
                page->profile->threads > page->profile->host_threads
                    ? "Rates and roofs are those of one node."
                    : "The distance from a loop up to the roof that feeds it is its headroom.");
        else
            hr_markup(page->out,
                      "<details><summary>Loops in %s on %d thread%s</summary><div class=\"row\">",
                      hr_peak_precision_names[kin.precision], kin.threads,
                      kin.threads > 1 ? "s" : "");
        roofline_write(page, kin, false);
        roofline_write(page, kin, true);
        hr_markup(page->out, families > 1 ? "</div></details>\n" : "\n");
    }
    if (families)
        hr_html_section_close(page->out);
}

static void row_open(const hr_page *page, hr_html_table *table, const hr_hotspot *spot)
{
    hr_html_row(table);
    hr_html_number(table, (double)(spot - page->spots.items + 1), hr_word_plain);
    hr_markup(page->out, "<td>");
    hr_page_site(page, hr_site_of(spot));
    if (spot->is_rest)
        hr_markup(page->out, " <small>(rest)</small>");
    hr_html_share(table, spot->figures.time_s / page->profile->time.total_s);
}

static void rates_write(const hr_page *page)
{
    static const char *const widths[HR_WIDTHS] = {"scalar", "128-bit", "256-bit", "512-bit"};
    static const hr_html_column columns[] = {
        {"#", 0, false},
        {"Where", 0, true},
        {"Share", HR_SAMPLED, false},
        {"Time", HR_SAMPLED, false},
        {"FLOPs", HR_COUNTED, false},
        {"GFLOP/s", HR_SAMPLED, false},
        {"FLOP/B", HR_COUNTED, false},
        {"Width", HR_COUNTED, true},
        {"Bound", HR_MODELLED, true},
        {"Of roof", HR_MODELLED, false},
        {"Could save", HR_MODELLED, false},
    };
    hr_html_table table =
        hr_html_table_open(page->out, "Time and rates", columns, HR_LENGTH(columns));
    HR_EACH (spot, page->spots) {
        const hr_figures *f = &spot->figures;
        row_open(page, &table, spot);
        hr_html_sampled(&table, f->time_s, hr_user_part(spot->tally.hits));
        hr_html_number(&table, f->flops, hr_word_fine_count);
        hr_html_number(&table, f->flops_per_s / 1e9, hr_word_number);
        hr_html_number(&table, f->flops_per_byte, hr_word_number);
        hr_markup(page->out, "<td>%s<td>",
                  f->flops > 0 ? widths[hr_greatest(spot->flops.width, HR_WIDTHS)] : "–");
        if (f->bound != HR_BOUND_UNKNOWN)
            hr_markup(page->out, "<span class=\"dot\" style=\"background:var(--%s)\"></span>",
                      hr_palette[hr_bound_keys[f->bound].paint].name);
        const char *bound = hr_hotspot_bound_word(spot);
        hr_markup(page->out, "%s", strcmp(bound, "-") == 0 ? "–" : bound);
        hr_html_number(&table, hr_hotspot_roof_fraction(spot), hr_word_percent);
        hr_html_number(&table, f->could_save_s, hr_word_seconds);
    }
    hr_html_table_close(&table);
}

static void traffic_write(const hr_page *page)
{
    static const char *const patterns[HR_PATTERNS] = {"–", "unit stride", "strided", "indirect"};
    static const hr_html_column columns[] = {
        {"#", 0, false},
        {"Where", 0, true},
        {"Share", HR_SAMPLED, false},
        {"L1", HR_COUNTED, false},
        {"L2", HR_SIMULATED, false},
        {"L3", HR_SIMULATED, false},
        {"Memory", HR_SIMULATED, false},
        {"Working set", HR_SIMULATED, false},
        {"Access", HR_SIMULATED, true},
    };
    hr_html_table table =
        hr_html_table_open(page->out, "Traffic at each level", columns, HR_LENGTH(columns));
    HR_EACH (spot, page->spots) {
        const hr_traffic *traffic = &spot->figures.traffic;
        if (!(traffic->bytes[HR_LEVEL_MEMORY] >= 0))
            continue;
        row_open(page, &table, spot);
        for (hr_level level = 0; level < HR_LEVELS; level++)
            hr_html_number(&table, traffic->bytes[level], hr_word_fine_bytes);
        hr_markup(page->out, traffic->memory_at_most ? " at most" : " ");
        hr_html_number(&table, traffic->working_set_bytes, hr_word_size);
        hr_markup(page->out, "%s<td>%s", traffic->working_set_exceeds ? " or more" : "",
                  patterns[traffic->pattern]);
        if (traffic->pattern == HR_PATTERN_STRIDED && traffic->stride_bytes > 0)
            hr_markup(page->out, " by %s", hr_word_size(traffic->stride_bytes).text);
    }
    hr_html_table_close(&table);
}

void hr_page_loops(const hr_page *page)
{
    if (!page->spots.count)
        return;
    hr_html_section_open(page->out, "loops", "Loops",
                         "A row is a loop or a function, without its callees. No time is in two "
                         "rows: (rest) marks one whose hotter loops are left out.");
    rates_write(page);
    bool simulated = false;
    HR_EACH (spot, page->spots)
        simulated |= spot->figures.traffic.bytes[HR_LEVEL_MEMORY] >= 0;
    if (simulated)
        traffic_write(page);
    hr_html_section_close(page->out);
}
