#include "profile/view/hotspot_table.h"

#include "base/words.h"
#include "profile/calls/charges.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WHERE_COLUMNS = 44 };

static const char row_format[] = "  %4s %8s %7s  %-8s %7s %11s  %s\n";

/* A line of source or, without one, an address, a module or a caller. For free(). */
static char *place_text(const hr_profile *profile, const hr_hotspot *spot)
{
    hr_charge_kind kind =
        hr_library_kind(hr_module_name(profile->recording, spot->function->module));
    if (spot->source.file && kind != HR_CHARGE_NONE && kind != HR_CHARGE_BLAS)
        return hr_module_label(profile->recording, spot->function->module);
    if (spot->source.file)
        return hr_string_format("%s:%" PRIu32, basename(spot->source.file), spot->source.line);
    if (spot->is_loop)
        return hr_string_format("loop 0x%" PRIx64, spot->address);
    if (hr_function_is_named(profile, spot->function))
        return hr_module_label(profile->recording, spot->function->module);
    const char *caller = hr_named_caller(hr_profile_calls(profile), spot->function);
    char *stem =
        hr_string_format("%.*s", caller ? (int)strcspn(caller, "@") : 0, caller ? caller : "");
    char *name = hr_words_short_name(stem, 22);
    free(stem);
    char *text = hr_string_format("%s%s", caller ? "via " : "", name);
    free(name);
    return text;
}

static char *where_text(const hr_profile *profile, const hr_hotspot *spot)
{
    char *full_place = place_text(profile, spot),
         *place = hr_words_printable(full_place, spot->is_rest ? 22 : 26);
    char *function = hr_function_name(profile, spot->function);
    const char *remark = spot->is_rest ? " (rest)" : "";
    size_t used = strlen(place) + strlen(remark) + 2;
    size_t room = used + 11 < WHERE_COLUMNS ? WHERE_COLUMNS - used : 11;
    const char *offset = strlen(function) > room ? strstr(function, "+0x") : NULL;
    const char *shown = spot->source.inlined ? spot->source.inlined
                        : offset             ? offset + 1
                                             : function;
    char *name = hr_words_short_name(shown, room);
    char *where = hr_string_format("%s%s%s%s", name, *place ? "  " : "", place, remark);
    free(full_place);
    free(place);
    free(function);
    free(name);
    return where;
}

const char *hr_hotspot_bound_word(const hr_hotspot *spot)
{
    static const char *const bounds[HR_BOUNDS] = {"-",  "compute", "L1",     "L2",
                                                  "L3", "memory",  "latency"};
    static const char *const reasons[HR_REASONS] = {NULL,    "chain", "divides",  "misses",
                                                    "trips", "calls", "branches", "non-FP"};
    return spot->slowness.reason ? reasons[spot->slowness.reason] : bounds[spot->figures.bound];
}

double hr_hotspot_roof_fraction(const hr_hotspot *spot)
{
    const hr_figures *f = &spot->figures;
    double busiest = fmax(f->ceiling_fraction, f->compute_fraction);
    for (hr_level level = 0; level < HR_LEVELS; level++)
        busiest = fmax(busiest, f->level_fraction[level]);
    return busiest;
}

static void row_print(FILE *out, const hr_profile *profile, const hr_hotspot *spot)
{
    const hr_figures *f = &spot->figures;
    char *where = where_text(profile, spot);
    fprintf(out, row_format, hr_word_percent(f->time_s / profile->time.total_s).text,
            hr_word_number(f->flops_per_s / 1e9).text, hr_word_number(f->flops_per_byte).text,
            hr_hotspot_bound_word(spot), hr_word_percent(hr_hotspot_roof_fraction(spot)).text,
            hr_word_seconds(f->could_save_s).text, where);
    free(where);
}

void hr_hotspot_table_write(FILE *out, const hr_profile *profile, const hr_hotspot *spots,
                            size_t count, bool bold)
{
    fputs(bold ? "\033[1m" : "", out);
    fprintf(out, row_format, "time", "GFLOP/s", "FLOP/B", "bound", "of roof", "could save",
            bold ? "where\033[0m" : "where");
    double rest_s = profile->time.user_s[HR_ROLE_PROGRAM];
    for (size_t i = 0; i < count; i++) {
        row_print(out, profile, &spots[i]);
        rest_s -= spots[i].figures.time_s;
    }
    if (rest_s > 0.05 * profile->time.total_s)
        fprintf(out, row_format, hr_word_percent(rest_s / profile->time.total_s).text, "", "", "",
                "", "", "all other code");
}
