#include "report/bench_report.h"
#include "report/quantity.h"

void hr_bench_print(FILE *out, const hr_bench_report *report)
{
    HR_EACH (line, report->lines)
        fprintf(out, "%s\n", *line);
    HR_EACH (at, report->results) {
        const hr_bench_result *r = *at;
        fprintf(out, "%s %s  size %zu  threads %d  %s  %s of %s  %s\n", r->benchmark, r->variant,
                r->size, r->threads, hr_quantity(hr_bench_score(r), "").text,
                hr_word_percent(hr_bench_score(r) / r->roof).text,
                r->roof_name ? r->roof_name : "-", r->failure ? r->failure : "");
        HR_EACH (f, r->figures)
            if (f->label)
                fprintf(out, "    %s %s\n", f->label,
                        f->text ? f->text : hr_quantity(f->value, f->unit).text);
    }
    HR_EACH (note, report->notes)
        fprintf(out, "%s\n", *note);
}

void hr_bench_write_html(FILE *out, const hr_bench_report *report)
{
    fputs("<pre>", out);
    hr_bench_print(out, report);
}
