#include "profile/view/answer.h"

#include "base/file.h"
#include "launch/folder.h"
#include "profile/jobs/files/summary_file.h"
#include "profile/view/calls/report.h"
#include "profile/view/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_emphasis(FILE *out)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(out)) && !(no_color && *no_color) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

static bool page_write(const char *path, const hr_profile *profile, hr_report_options options,
                       hr_error *error)
{
    hr_draft draft;
    if (!hr_draft_open_private(&draft, path, error))
        return false;
    hr_profile_write_html(draft.out, profile, options);
    return hr_draft_keep(&draft, error);
}

/* The path of the recording's own page, for free(); NULL if it has none and cannot get one. Its
 * summary is written with it. */
static char *own_page_get(const hr_profile *profile, hr_report_options options)
{
    hr_folder folder = hr_folder_at(options.folder);
    char *path = hr_string_format("%s/report.html", folder.path);
    hr_error ignored; /* the answer tells how to get a page */
    options.top = 0;
    if (access(folder.lock, F_OK) != 0 && access(path, F_OK) != 0) {
        hr_job_summary summary = hr_job_summary_create(profile, options.advice);
        hr_summary_file_keep(folder.path, &summary);
        hr_job_summary_free(&summary);
        page_write(path, profile, options, &ignored);
    }
    hr_folder_free(&folder);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

bool hr_answer_write(FILE *out, const hr_recording *recording, const hr_machine *machine,
                     hr_answer_request request, hr_error *error)
{
    static void (*const writers[])(FILE *, const hr_profile *, hr_report_options) = {
        [HR_ANSWER_TEXT] = hr_profile_write_text, [HR_ANSWER_JSON] = hr_profile_write_json,
        [HR_ANSWER_CSV] = hr_profile_write_csv,   [HR_ANSWER_CALLS] = hr_calls_write_text,
        [HR_ANSWER_DOT] = hr_calls_write_dot,     [HR_ANSWER_FOLDED] = hr_calls_write_folded,
    };
    /* These forms show neither waits nor advice. */
    if (request.form != HR_ANSWER_TEXT && request.form != HR_ANSWER_JSON && !request.page) {
        hr_profile code = hr_profile_create_for_code(recording, machine);
        writers[request.form](out, &code,
                              (hr_report_options){.folder = request.folder,
                                                  .top = request.top,
                                                  .bold = wants_emphasis(out)});
        hr_profile_free(&code);
        return true;
    }
    hr_profile profile = hr_profile_create(recording, machine);
    hr_advice advice = hr_advice_create(&profile);
    hr_report_options options = {.folder = request.folder,
                                 .top = request.top,
                                 .bold = wants_emphasis(out),
                                 .advice = &advice};
    char *own_page = request.page ? NULL : own_page_get(&profile, options);
    options.page = request.page ? request.page : own_page;
    bool ok = !request.page || page_write(request.page, &profile, options, error);
    if (ok)
        writers[request.form](out, &profile, options);
    free(own_page);
    hr_advice_free(&advice);
    hr_profile_free(&profile);
    return ok;
}
