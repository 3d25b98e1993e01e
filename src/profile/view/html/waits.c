/* Where ranks wait and for what, the critical path, and the phases that repeat. */
#include "profile/view/html/page.h"

enum { MOST_ROWS = 200, ROWS_SHOWN = 5 };

static void call_write(const hr_page *page, hr_call_site site, const char *none)
{
    hr_markup(page->out, "%s", site.call ? site.call : none);
    if (!site.function && !site.source.file)
        return;
    hr_markup(page->out, "<br>");
    hr_page_code(page, site.function, site.source);
}

static void stretch_cells(const hr_page *page, hr_stretch code)
{
    hr_markup(page->out, "<td>");
    call_write(page, code.after, "the start");
    hr_markup(page->out, "<td>");
    call_write(page, code.before, "the end");
}

static void sites_write(const hr_page *page)
{
    static const char *const kinds[HR_WAIT_MPI_KINDS] = {"late sender", "late receiver",
                                                         "collective"};
    static const hr_html_column columns[] = {
        {"Kind", 0, true},
        {"Waits in", 0, true},
        {"Time", HR_MEASURED, false},
        {"Waits", HR_COUNTED, false},
        {"Mostly", 0, true},
        {"The late rank ran from", 0, true},
        {"to", 0, true},
    };
    hr_html_table table =
        hr_html_table_open(page->out, "Waits, summed over ranks", columns, HR_LENGTH(columns));
    table.shown = ROWS_SHOWN;
    HR_EACH (wait, page->parallel->wait_sites) {
        if (table.rows == MOST_ROWS)
            break;
        hr_html_row(&table);
        hr_markup(page->out, "<td>%s<td>", kinds[wait->kind]);
        call_write(page, wait->site, "–");
        hr_html_number(&table, wait->time_s, hr_word_fine_seconds);
        hr_html_number(&table, wait->count, hr_word_fine_count);
        hr_markup(page->out, "<td>rank %u for %u", wait->waiting_rank, wait->late_rank);
        stretch_cells(page, wait->cause);
    }
    hr_html_table_close(&table);
}

static void path_write(const hr_page *page)
{
    static const hr_html_column columns[] = {
        {"Code from", 0, true},
        {"to", 0, true},
        {"Share of the path", HR_MODELLED, false},
        {"On the path", HR_MODELLED, false},
        {"Mean of the ranks", HR_MEASURED, false},
    };
    const hr_critical_path *path = &page->parallel->critical_path;
    char title[128];
    snprintf(title, sizeof title, "Critical path: %s, of which %s in MPI",
             hr_word_fine_seconds(path->length_s).text, hr_word_fine_seconds(path->mpi_s).text);
    hr_html_table table = hr_html_table_open(page->out, title, columns, HR_LENGTH(columns));
    table.shown = ROWS_SHOWN;
    HR_EACH (part, path->parts) {
        if (table.rows == MOST_ROWS)
            break;
        hr_html_row(&table);
        stretch_cells(page, part->code);
        hr_html_share(&table, part->time_s / path->length_s);
        HR_HTML_NUMBERS(&table, hr_word_fine_seconds, part->time_s, part->average_s);
    }
    hr_html_table_close(&table);
}

static void breakdown_cells(hr_html_table *table, const hr_breakdown *b)
{
    HR_HTML_NUMBERS(table, hr_word_fine_seconds, b->time_s, b->serial_s, b->parallel_s,
                    b->collective_s, b->point_to_point_s, b->overlap_s, b->imbalance_s);
}

static void phases_write(const hr_page *page)
{
    static const hr_html_column columns[] = {
        {"Starts with", 0, true},
        {"Repeats", HR_COUNTED, false},
        {"Time", HR_MEASURED, false},
        {"Serial", HR_MEASURED, false},
        {"Parallel", HR_MEASURED, false},
        {"Collective", HR_MEASURED, false},
        {"Point to point", HR_MEASURED, false},
        {"Less overlap", HR_MODELLED, false},
        {"Imbalance", HR_MEASURED, false},
    };
    hr_html_table table = hr_html_table_open(page->out, "Phases, as the mean of the ranks", columns,
                                             HR_LENGTH(columns));
    hr_html_row(&table);
    hr_markup(page->out, "<td>The whole run");
    hr_html_number(&table, 1, hr_word_fine_count);
    breakdown_cells(&table, &page->parallel->breakdown);
    HR_EACH (phase, page->parallel->phases) {
        hr_html_row(&table);
        hr_markup(page->out, "<td>");
        call_write(page, phase->first, "–");
        hr_html_number(&table, phase->repetitions, hr_word_fine_count);
        breakdown_cells(&table, &phase->total);
    }
    hr_html_table_close(&table);
}

void hr_page_waits(const hr_page *page)
{
    const hr_parallel *parallel = page->parallel;
    if (!parallel->has_mpi || !(parallel->traced_s > 0))
        return;
    hr_html_section_open(
        page->out, "waits", "Waits",
        "A wait is cured on the late side: in the code that the other rank ran meanwhile.");
    if (parallel->wait_sites.count)
        sites_write(page);
    if (parallel->critical_path.parts.count)
        path_write(page);
    phases_write(page);
    hr_html_section_close(page->out);
}
