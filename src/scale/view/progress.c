#include "scale/view/progress.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/words.h"
#include "scale/run/folder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SHOWN_LINES = 12 };

static void printable_write(FILE *log, char *text, size_t columns, const char *end)
{
    char *shown = hr_words_printable(text, columns);
    fprintf(log, "%s%s", shown, end);
    free(shown);
    free(text);
}

static char *point_text(const hr_study *study, const hr_study_point *point)
{
    char *text = hr_string_format("%d x %d", point->ranks, point->threads);
    for (size_t i = 0; i < point->values.count; i++)
        hr_string_append(&text, " %s=%s", study->parameters.items[i], point->values.items[i]);
    return text;
}

void hr_scale_failed_output_write(FILE *log, const hr_study_point *point)
{
    hr_mapped_file file;
    hr_error none;
    if (hr_file_map(hr_path_in(point->folder, HR_STUDY_FAILED_OUTPUT).text, &file, &none) &&
        file.size) {
        const char *start = (const char *)file.bytes, *end = start + file.size, *at = end - 1;
        for (int lines = 0; at > start && end - at < 200 * SHOWN_LINES; at--)
            if (at[-1] == '\n' && ++lines == SHOWN_LINES)
                break;
        for (const char *next; at < end; at = next + 1) {
            next = memchr(at, '\n', (size_t)(end - at));
            next = next ? next : end;
            printable_write(log, hr_string_format("  | %.*s", (int)(next - at), at), 160, "\n");
        }
    }
    hr_file_unmap(&file);
}

void hr_scale_progress_write(FILE *log, const hr_study *study, const hr_study_point *point,
                             bool recorded, const hr_trial_result *result, int runs_left)
{
    bool is_terminal = isatty(fileno(log)), failed = result && result->status != HR_TRIAL_OK;
    char *name = point_text(study, point);
    const char *kind = recorded ? ", recorded" : "";
    const char *failure = recorded ? point->record_failure : point->failure;
    const char *mark = result && !failed && result->load.is_disturbed ? ", disturbed" : "";
    fputs(is_terminal ? "\r\033[K" : "", log);
    if (!result && is_terminal)
        printable_write(log, hr_string_format("Running %s%s (%d to go)", name, kind, runs_left), 78,
                        "");
    else if (failed || (result && !is_terminal))
        printable_write(
            log,
            hr_string_format("headroom: %s%s: %s%s (%d to go)", name, kind,
                             failed ? failure : hr_word_fine_seconds(result->time_s).text, mark,
                             runs_left),
            SIZE_MAX, "\n");
    free(name);
}
