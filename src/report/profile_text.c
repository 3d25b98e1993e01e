#include "report/profile_notes.h"
#include "report/profile_report.h"
#include "report/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 100, WHERE_COLUMNS = 42, DEFAULT_ROWS = 8 };

static const char row_format[] = "  %4s %8s %7s  %-7s %4s %-6s %11s  %s";

/* Prints and frees a text, broken at spaces. Its later lines are indented by 4. */
static void paragraph_print(FILE *out, char *text)
{
    char *printable = hr_words_printable(text, SIZE_MAX);
    int indent = 2;
    for (const char *rest = printable; *rest; indent = 4) {
        size_t length = strlen(rest), room = (size_t)(COLUMNS - indent);
        if (length > room) {
            const char *space = memrchr(rest, ' ', room + 1);
            length = space ? (size_t)(space - rest) : strcspn(rest, " ");
        }
        fprintf(out, "%*s%.*s\n", indent, "", (int)length, rest);
        rest += length + strspn(rest + length, " ");
    }
    free(printable);
    free(text);
}

static char *command_text(const hr_run *run, size_t columns)
{
    char *line = hr_string_copy("");
    for (size_t i = 0; i < run->command.count && strlen(line) < 4 * (size_t)COLUMNS; i++) {
        char *word = hr_words_quoted(i ? run->command.items[i] : basename(run->command.items[0]));
        char *longer = hr_string_format("%s%s%s", line, i ? " " : "", word);
        free(word);
        free(line);
        line = longer;
    }
    char *printable = hr_words_printable(line, columns);
    free(line);
    return printable;
}

static void headline_print(FILE *out, const hr_profile *profile, hr_report_options options)
{
    hr_totals totals = hr_totals_of(profile);
    char *command = command_text(&profile->recording->run, 46);
    fprintf(out, options.bold ? "\033[1m%s\033[0m" : "%s", command);
    free(command);
    fprintf(out, "    %s", hr_word_seconds(profile->recording->run.wall_s).text);
    if (profile->recording->threads.count)
        fprintf(out, ", %d thread%s", profile->threads, profile->threads == 1 ? "" : "s");
    if (totals.flops_per_s >= 5e6) {
        fprintf(out, ", %s%s", profile->counted_fraction < 0.95 ? "at least " : "",
                hr_word_number(totals.flops_per_s / 1e9).text);
        if (!isnan(totals.peak_flops_per_s))
            fprintf(out, " of %s", hr_word_number(totals.peak_flops_per_s / 1e9).text);
        fputs(" GFLOP/s", out);
    } else if (!isnan(totals.flops)) {
        fprintf(out, ", %.0f FLOPs counted", totals.flops);
    }
    fputs("\n\n", out);
}

static void time_print(FILE *out, const hr_time_split *time)
{
    const struct {
        const char *format;
        double time_s;
    } parts[] = {
        {"  compute %s ", time->user_s[HR_ROLE_PROGRAM]},
        {"  OpenMP waiting %s ", time->user_s[HR_ROLE_OPENMP]},
        {"  MPI %s ", time->user_s[HR_ROLE_MPI]},
        {"  kernel %s ", time->kernel_s},
        {"(page faults %s) ", time->fault_s},
        {"  off CPU %s ", time->sleep_s},
        {"  not sampled %s ", time->unsampled_s + time->unrecorded_s},
    };
    char line[256] = "";
    size_t length = 0;
    for (size_t i = 0; i < HR_LENGTH(parts); i++)
        if (parts[i].time_s > 0.005 * time->total_s)
            length += (size_t)snprintf(line + length, sizeof line - length, parts[i].format,
                                       hr_word_percent(parts[i].time_s / time->total_s).text);
    if (length)
        fprintf(out, "%.*s\n\n", (int)length - 1, line);
}

/* A line of source or, without one, an address or a module. For free(). */
static char *place_text(const hr_profile *profile, const hr_hotspot *spot)
{
    const char *module = hr_module_name(profile->recording, spot->function->module);
    const hr_symbol *symbol = profile->pieces.items[spot->function->first_piece].symbol;
    bool named = symbol && profile->recording->strings.items[symbol->name];
    if (spot->source.file)
        return hr_string_format("%s:%" PRIu32, basename(spot->source.file), spot->source.line);
    if (spot->is_loop)
        return hr_string_format("loop 0x%" PRIx64, spot->address);
    return hr_string_copy(named ? module : "");
}

static char *where_text(const hr_profile *profile, const hr_hotspot *spot)
{
    char *full_place = place_text(profile, spot),
         *place = hr_words_printable(full_place, spot->is_rest ? 22 : 26);
    char *function = hr_function_name(profile, spot->function);
    const char *remark = spot->is_rest ? " (rest)" : "";
    size_t used = strlen(place) + strlen(remark) + 2;
    size_t room = used + 11 < WHERE_COLUMNS ? WHERE_COLUMNS - used : 11;
    char *name = hr_words_short_name(spot->source.inlined ? spot->source.inlined : function, room);
    char *where = hr_string_format("%s%s%s%s", name, *place ? "  " : "", place, remark);
    free(full_place);
    free(place);
    free(function);
    free(name);
    return where;
}

static void row_print(FILE *out, const hr_profile *profile, const hr_hotspot *spot)
{
    static const char *const widths[HR_WIDTHS] = {"scalar", "128-bit", "256-bit", "512-bit"};
    const hr_figures *f = &spot->figures;
    const char *limit = isnan(f->ceiling_fraction) ? ""
                        : f->limit == HR_BOUND_L1  ? "L1"
                        : f->divides_limit         ? "divide"
                                                   : "FLOPs";
    char *where = where_text(profile, spot);
    fprintf(out, row_format, hr_word_percent(f->time_s / profile->time.total_s).text,
            hr_word_number(f->flops_per_s / 1e9).text, hr_word_number(f->flops_per_byte).text,
            f->flops > 0 ? widths[hr_greatest(spot->flops.width, HR_WIDTHS)] : "-",
            hr_word_percent(f->ceiling_fraction).text, limit, hr_word_seconds(f->could_save_s).text,
            where);
    fputc('\n', out);
    free(where);
}

static void table_print(FILE *out, const hr_profile *profile, hr_hotspots spots, bool bold)
{
    fputs(bold ? "\033[1m" : "", out);
    fputs("  time  GFLOP/s  FLOP/B  width    of ceiling  could save  where", out);
    fputs(bold ? "\033[0m\n" : "\n", out);
    double rest_s = profile->time.user_s[HR_ROLE_PROGRAM];
    HR_EACH (spot, spots) {
        row_print(out, profile, spot);
        rest_s -= spot->figures.time_s;
    }
    if (rest_s > 0.05 * profile->time.total_s) {
        fprintf(out, row_format, hr_word_percent(rest_s / profile->time.total_s).text, "", "", "",
                "", "", "", "all other code\n");
    }
    fputc('\n', out);
}

static void findings_print(FILE *out, const hr_profile *profile, hr_hotspots spots)
{
    int printed = 0, most = spots.count > DEFAULT_ROWS / 2 ? 2 : 3; /* to stay on one screen */
    HR_EACH (spot, spots) {
        if (printed == most || spot->figures.time_s < 0.05 * profile->time.total_s)
            break;
        char *finding = hr_hotspot_finding(profile, spot);
        if (finding) {
            char *where = where_text(profile, spot);
            paragraph_print(out, hr_string_format("%s: %s", where, finding));
            free(where);
            printed++;
        }
        free(finding);
    }
    fputs(printed ? "\n" : "", out);
}

/* What the table cannot show, for want of cache traffic or of debug information. */
static void caveats_print(FILE *out, const hr_profile *profile, hr_hotspots spots)
{
    bool unexplained = false;
    const hr_hotspot *lineless = NULL;
    HR_EACH (spot, spots) {
        unexplained |= spot->figures.could_save_s > 0 && spot->figures.bound == HR_BOUND_UNKNOWN;
        if (!lineless && !spot->source.file && spot->function->module != HR_NO_MODULE &&
            spot->figures.time_s > 0.1 * profile->time.total_s)
            lineless = spot;
    }
    if (unexplained)
        fputs("  Savings are upper limits: traffic below L1 is not measured, so memory may bound a "
              "slow loop.\n",
              out);
    if (lineless)
        paragraph_print(
            out, hr_string_format("No source lines in %s: build with -g, or install its debug "
                                  "symbols.",
                                  hr_module_name(profile->recording, lineless->function->module)));
}

void hr_profile_write_text(FILE *out, const hr_profile *profile, hr_report_options options)
{
    headline_print(out, profile, options);
    time_print(out, &profile->time);
    hr_sentences notes = hr_profile_notes(profile);
    size_t rows = notes.count ? DEFAULT_ROWS - 2 : DEFAULT_ROWS;
    hr_hotspots spots = options.top ? hr_hotspots_find(profile, options.top, 0)
                                    : hr_hotspots_find(profile, rows, 0.01 * profile->time.total_s);
    if (spots.count)
        table_print(out, profile, spots, options.bold);
    findings_print(out, profile, spots);
    HR_EACH (note, notes)
        paragraph_print(out, hr_string_copy(*note));
    caveats_print(out, profile, spots);
    char *quoted = hr_words_quoted(options.folder), *folder = hr_words_printable(quoted, SIZE_MAX);
    fprintf(out, "  All figures: headroom report --json %s%s\n", *folder == '-' ? "./" : "",
            folder);
    free(quoted);
    free(folder);
    free(spots.items);
    hr_sentences_free(&notes);
}
