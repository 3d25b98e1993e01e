#include "output/prose.h"
#include "scale/view/report.h"
#include "scale/view/words.h"

#include <stdlib.h>
#include <string.h>

static void findings_print(void *out, const char *name, hr_strings findings)
{
    fprintf(out, *name ? "\n  %s:\n" : "\n", hr_label_of(name, 96).text);
    HR_EACH (sentence, findings)
        hr_paragraph_print(out, 2, *sentence);
}

void hr_scale_write_text(FILE *file, const hr_scaling *scaling, const char *page)
{
    char *title = hr_words_printable(scaling->study->title, 100),
         *setting = hr_scale_setting(scaling);
    fprintf(file, "%s%s%s\n\n", title, strlen(title) + strlen(setting) > 94 ? "\n" : "      ",
            setting);
    free(setting);
    free(title);
    hr_scale_points_write(hr_sheet_text(file), scaling);
    hr_scale_findings_each(scaling, false, findings_print, file);
    hr_strings notes = hr_scale_notes(scaling);
    if (notes.count)
        findings_print(file, "", notes);
    hr_strings_free(&notes);
    if (page) {
        fputc('\n', file);
        hr_line_print(file, "  Plots and full report: %s", page);
    }
}
