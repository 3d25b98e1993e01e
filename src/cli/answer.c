#include "cli/answer.h"

#include "report/profile_report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_emphasis(FILE *out)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(out)) && !(no_color && *no_color) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

void hr_cli_answer_top(FILE *out, const char *folder, const hr_recording *recording,
                       const hr_machine *machine, hr_answer_form form, size_t top)
{
    static void (*const writers[])(FILE *, const hr_profile *, hr_report_options) = {
        [HR_ANSWER_TEXT] = hr_profile_write_text,
        [HR_ANSWER_JSON] = hr_profile_write_json,
        [HR_ANSWER_CSV] = hr_profile_write_csv,
    };
    hr_profile profile = hr_profile_create(recording, machine);
    writers[form](out, &profile, (hr_report_options){folder, top, wants_emphasis(out)});
    hr_profile_free(&profile);
}

void hr_cli_answer(FILE *out, const char *folder, const hr_recording *recording,
                   const hr_machine *machine, hr_answer_form form)
{
    hr_cli_answer_top(out, folder, recording, machine, form, 0);
}
