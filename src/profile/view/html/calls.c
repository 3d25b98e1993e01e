/* Call paths, every function, and what the system does on the program's behalf. */
#include "base/keyed.h"
#include "profile/calls/charges.h"
#include "profile/calls/startup.h"
#include "profile/view/html/flame_chart.h"
#include "profile/view/html/page.h"

#include <stdlib.h>

static void flame_write(const hr_page *page, const hr_call_tree *tree)
{
    hr_html_figure_open(page->out, "Flame graph", HR_SAMPLED, true);
    hr_flame_draw(page->out, tree);
    char *caption = hr_string_format("Each function stands above those that it calls, and is as "
                                     "wide as its time; an inlined one "
                                     "is paler. Click a frame, or press Enter on it, to zoom. "
                                     "Paths reach their thread's start for %s of the time.",
                                     hr_word_percent(tree->rooted_fraction).text);
    hr_html_figure_close(page->out, caption);
    free(caption);
}

/* Indices of functions, by falling own time with the kernel's. */
static hr_keyed_array functions_choose(const hr_call_tree *tree)
{
    hr_keyed_array order = {0};
    for (size_t i = 0; i < tree->profile->functions.count; i++) {
        const hr_routine *routine = &tree->routines.items[i];
        if (tree->profile->functions.items[i].flops > 0 || routine->inclusive.hits > 0)
            HR_PUSH(order, (hr_keyed){~(uint64_t)(1e9 * hr_call_cost_s(&routine->own)), i});
    }
    hr_keyed_sort(&order);
    return order;
}

static void functions_write(const hr_page *page, const hr_call_tree *tree)
{
    static const hr_html_column columns[] = {
        {"Function", 0, true},
        {"Module", 0, true},
        {"Own share", HR_SAMPLED, false},
        {"Own time", HR_SAMPLED, false},
        {"With callees", HR_SAMPLED, false},
        {"Calls", HR_COUNTED, false},
        {"FLOPs", HR_COUNTED, false},
    };
    const hr_profile *profile = page->profile;
    hr_html_table table = hr_html_table_open(page->out, "Functions that took time or did FLOPs",
                                             columns, HR_LENGTH(columns));
    hr_keyed_array order = functions_choose(tree);
    HR_EACH (next, order) {
        size_t i = next->value;
        const hr_function *function = &profile->functions.items[i];
        const hr_routine *routine = &tree->routines.items[i];
        char *name = hr_function_name(profile, function);
        hr_html_row(&table);
        hr_html_name(&table, name);
        hr_html_name(&table, hr_module_name(profile->recording, function->module));
        hr_html_share(&table, hr_call_cost_s(&routine->own) / profile->time.total_s);
        hr_html_sampled(&table, hr_call_cost_s(&routine->own), routine->own.hits);
        hr_html_sampled(&table, tree->has_paths ? hr_call_cost_s(&routine->inclusive) : NAN,
                        tree->has_paths ? routine->inclusive.hits : 0);
        hr_html_number(&table, tree->entries[i], hr_word_fine_count);
        hr_html_number(&table, function->flops > 0 || tree->entries[i] >= 0 ? function->flops : NAN,
                       hr_word_fine_count);
        free(name);
    }
    free(order.items);
    hr_html_table_close(&table);
}

static void charge_write(const hr_page *page, hr_html_table *table, const hr_charge *charge)
{
    const hr_call_tree *tree = page->tree;
    bool touches = charge->callee == HR_NO_INDEX;
    char *caller = hr_routine_name(tree, charge->caller);
    char *callee =
        touches ? hr_string_copy("touches new pages") : hr_routine_name(tree, charge->callee);
    hr_html_row(table);
    hr_markup(page->out, "<td>");
    hr_page_code(page, caller,
                 hr_source_at(page->profile->recording, charge->module, charge->address));
    hr_markup(page->out, touches ? "<td>%s" : "<td><code>%s</code>", callee);
    hr_html_share(table, hr_call_cost_s(&charge->cost) / page->profile->time.total_s);
    hr_html_sampled(table, hr_call_cost_s(&charge->cost), charge->cost.hits);
    hr_html_number(table, touches ? NAN : charge->calls, hr_word_fine_count);
    hr_html_number(table, round(charge->cost.page_faults), hr_word_fine_count);
    free(caller);
    free(callee);
}

static void charges_write(const hr_page *page)
{
    static const hr_html_column columns[] = {
        {"Where", 0, true},           {"What", 0, true},
        {"Share", HR_SAMPLED, false}, {"Time", HR_SAMPLED, false},
        {"Calls", HR_COUNTED, false}, {"Page faults", HR_SAMPLED, false},
    };
    const double least_s = 0.002 * page->profile->time.total_s;
    hr_charges charges = hr_charges_create(page->tree);
    if (charges.sites.count && hr_call_cost_s(&charges.sites.items->cost) > least_s) {
        hr_html_table table = hr_html_table_open(
            page->out, "Page faults and library calls, by the code that causes them", columns,
            HR_LENGTH(columns));
        HR_EACH (charge, charges.sites)
            if (hr_call_cost_s(&charge->cost) > least_s)
                charge_write(page, &table, charge);
        hr_html_table_close(&table);
    }
    hr_charges_free(&charges);
}

static void startup_write(const hr_page *page)
{
    hr_startup startup = hr_startup_find(page->tree);
    hr_markup(
        page->out,
        "<p class=\"lead\">Times here include the kernel's, for page faults and system calls.");
    if (startup.wall_s > 0)
        hr_markup(page->out, " Start-up takes the first %s ±%s (sampled).",
                  hr_word_seconds(startup.wall_s).text, hr_word_seconds(startup.wall_error_s).text);
    hr_markup(page->out, "</p>\n");
    hr_startup_free(&startup);
}

void hr_page_calls(const hr_page *page)
{
    const hr_call_tree *tree = page->tree;
    const hr_tally *total = &page->profile->total;
    if (!page->profile->functions.count || (total->flops == 0 && hr_user_part(total->hits) == 0))
        return;
    hr_html_section_open(page->out, "calls", "Calls", NULL);
    startup_write(page);
    if (tree->has_paths && tree->nodes.items->inclusive_s > 0)
        flame_write(page, tree);
    functions_write(page, tree);
    charges_write(page);
    hr_html_section_close(page->out);
}
