#include "output/json_members.h"
#include "output/output.h"
#include "profile/advice/advice.h"
#include "profile/view/calls/report.h"
#include "profile/view/io.h"
#include "profile/view/notes.h"
#include "profile/view/openmp.h"
#include "profile/view/parallel.h"
#include "profile/view/pmu.h"
#include "profile/view/report.h"
#include "profile/view/rows.h"
#include "profile/view/user_regions.h"
#include "recording/io.h"

#include <math.h>
#include <stdlib.h>

enum { REPORT_FORMAT = 1 };

/* Leaves the row's object open. */
static void row_write(hr_output *stream, const hr_row *row, const char *name, const char *module)
{
    hr_output_text(stream, "{\"name\":");
    hr_output_json_string(stream, name);
    string_write(stream, "module", module);
    string_write(stream, "address", row->scope->address ? hr_row_address(row).text : NULL);
    string_write(stream, "bound", row->bound);
    string_write(stream, "reason", row->reason);
    string_write(stream, "pattern", row->pattern);
    if (row->scope->depth)
        string_write(stream, "inlined", row->scope->source.inlined);
    string_write(stream, "file", row->scope->source.file);
    for (const hr_row_column *column = hr_columns; column < hr_columns + hr_column_count;
         column++) {
        const double *values = hr_row_values(row, column);
        if (values && column->names)
            group_write(stream, column->key, column->names, values, column->count);
        else if (values)
            number_write(stream, column->key, *values);
    }
}

static void function_write(hr_output *stream, const hr_profile *profile,
                           const hr_function *function)
{
    hr_scopes scopes = hr_scopes_find(profile, function);
    hr_row *rows = hr_rows_create(profile, function, scopes);
    char *name = hr_function_name(profile, function);
    const char *module = hr_module_name(profile->recording, function->module);
    row_write(stream, rows, name, module);
    string_write(stream, "role", hr_role_names[function->role]);
    hr_output_text(stream, ",\"loops\":[");
    for (size_t i = 1; i < scopes.count; i++) {
        hr_output_text(stream, i > 1 ? ",\n  " : "\n  ");
        row_write(stream, &rows[i], name, module);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]}");
    free(name);
    free(rows);
    hr_scopes_free(&scopes);
}

static void time_write(hr_output *stream, const hr_time_split *time, bool io_known)
{
    static const char *const names[] = {"program_s", "openmp_s", "mpi_s",       "kernel_s",
                                        "fault_s",   "sleep_s",  "unsampled_s", "unrecorded_s",
                                        "total_s",   "engine_s", "off_cpu_s",   "io_s"};
    const double values[] = {time->user_s[HR_ROLE_PROGRAM],
                             time->user_s[HR_ROLE_OPENMP],
                             time->user_s[HR_ROLE_MPI],
                             time->kernel_s,
                             time->fault_s,
                             time->sleep_s,
                             time->unsampled_s,
                             time->unrecorded_s,
                             time->total_s,
                             time->engine_s,
                             time->off_cpu_s,
                             io_known ? time->io_s : NAN};
    group_write(stream, "time", names, values, HR_LENGTH(values));
}

static void run_write(hr_output *stream, const hr_profile *profile)
{
    const hr_recording *recording = profile->recording;
    const hr_run *run = &recording->run;
    strings_write(stream, "command", run->command.items, run->command.count);
    string_write(stream, "host", run->host);
    string_write(stream, "machine", profile->machine->name);
    flag_write(stream, "complete", run->complete);
    number_write(stream, "exit_status", run->exit_status >= 0 ? (double)run->exit_status : NAN);
    number_write(stream, "signal", run->signal ? (double)run->signal : NAN);
    string_write(stream, "uncounted_reason", run->uncounted_reason);
    number_write(stream, "wall_s", run->wall_s);
    number_write(stream, "page_faults", run->page_faults);
    number_write(stream, "peak_memory_bytes", run->peak_memory_bytes);
    double started = 0;
    HR_EACH (thread, recording->threads)
        started += thread->started;
    number_write(stream, "process_images", (double)recording->processes.count);
    number_write(stream, "threads_started", started);
}

static void totals_write(hr_output *stream, const hr_profile *profile)
{
    hr_totals totals = hr_totals_of(profile);
    number_write(stream, "threads", profile->threads);
    number_write(stream, "flops", totals.flops);
    number_write(stream, "flops_per_s", totals.flops_per_s);
    number_write(stream, "peak_flops_per_s", totals.peak_flops_per_s);
    number_write(stream, "instructions", isnan(totals.flops) ? NAN : profile->total.instructions);
    number_write(stream, "counted_fraction", profile->counted_fraction);
    number_write(stream, "samples", hr_user_part(profile->total.hits));
    time_write(stream, &profile->time, hr_io_is_known(profile->recording));
    hr_strings notes = hr_profile_notes(profile);
    strings_write(stream, "notes", notes.items, notes.count);
    hr_strings_free(&notes);
}

static void site_write(hr_output *stream, const hr_profile *profile, const char *rule, hr_site site)
{
    char *name = site.function ? hr_function_name(profile, site.function) : NULL;
    hr_output_text(stream, "{\"rule\":");
    hr_output_json_string(stream, rule);
    string_write(stream, "function", name);
    string_write(stream, "module",
                 name ? hr_module_name(profile->recording, site.function->module) : NULL);
    string_write(stream, "file", site.source.file);
    number_write(stream, "line", site.source.file ? (double)site.source.line : NAN);
    free(name);
}

static void advice_write(hr_output *stream, const hr_profile *profile, hr_advice advice)
{
    string_write(stream, "verdict", advice.verdict);
    hr_output_text(stream, ",\"advice\":[");
    HR_EACH (action, advice.actions) {
        hr_output_text(stream, action == advice.actions.items ? "\n" : ",\n");
        site_write(stream, profile, action->rule, action->site);
        string_write(stream, "title", action->title);
        number_write(stream, "saving_s", action->saving_s);
        string_write(stream, "evidence", action->evidence);
        string_write(stream, "step", action->step);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "],\"remarks\":[");
    HR_EACH (remark, advice.remarks) {
        hr_output_text(stream, remark == advice.remarks.items ? "\n" : ",\n");
        site_write(stream, profile, remark->rule, remark->site);
        string_write(stream, "text", remark->text);
        hr_output_text(stream, "}");
    }
    hr_output_text(stream, "]");
}

void hr_profile_write_json(FILE *out, const hr_profile *profile, hr_report_options options)
{
    hr_output stream = {.out = out};
    hr_output_text(&stream, "{\"format\":");
    hr_output_number(&stream, REPORT_FORMAT, "");
    run_write(&stream, profile);
    hr_parallel_write_json(&stream, profile);
    hr_openmp_write_json(&stream, profile);
    totals_write(&stream, profile);
    hr_io_write_json(&stream, profile);
    hr_pmu_write_json(&stream, profile);
    hr_user_regions_write_json(&stream, profile);
    advice_write(&stream, profile, *options.advice);
    hr_calls_write_json(&stream, profile, options.top);
    hr_output_text(&stream, ",\"functions\":[");
    for (size_t i = 0; i < profile->functions.count && (!options.top || i < options.top); i++) {
        hr_output_text(&stream, i ? ",\n" : "\n");
        function_write(&stream, profile, &profile->functions.items[i]);
    }
    hr_output_text(&stream, "\n]}\n");
    hr_output_flush(&stream);
}
