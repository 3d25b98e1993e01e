#include "base/words.h"
#include "output/prose.h"
#include "predict/view/report.h"
#include "profile/view/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LOOPS = 6 };

/* A loop is shown if it changes by this share of the run. */
static const double least_share = 0.005;

static void heading_print(FILE *out, hr_predict_answer answer)
{
    const hr_run *run = &answer.profile->recording->run;
    const hr_prediction *prediction = answer.prediction;
    char *command = hr_command_text(run->command.items, run->command.count, 44);
    double speedup = run->wall_s / prediction->time_s;
    fprintf(out, "%s    %s predicted, ", command, hr_word_fine_seconds(prediction->time_s).text);
    if (fabs(speedup - 1) < 0.005)
        fputs("as recorded\n", out);
    else if (speedup > 1)
        fprintf(out, "%sx as fast as recorded\n", hr_word_number(speedup).text);
    else
        fprintf(out, "%sx as long as recorded\n", hr_word_number(1 / speedup).text);
    free(command);
}

static void step_print(FILE *out, const char *sign, double time_s, const char *what)
{
    char *printable = hr_words_printable(what, 84);
    hr_word time = hr_word_fine_seconds(time_s);
    fprintf(out, "  %1s %*s  %s\n", sign, HR_PADDED(9, time.text), printable);
    free(printable);
}

static void changes_print(FILE *out, hr_predict_answer answer)
{
    const hr_prediction *prediction = answer.prediction;
    fputc('\n', out);
    step_print(out, "", answer.profile->recording->run.wall_s, "recorded");
    for (hr_predict_change change = 0; change < HR_CHANGES; change++) {
        double change_s = round(prediction->change_s[change] * 1e6) / 1e6;
        if (isnan(change_s))
            continue;
        char *text = hr_predict_change_text(answer, change);
        step_print(out, change_s < 0 ? "-" : "+", fabs(change_s), text);
        free(text);
    }
    step_print(out, "=", prediction->time_s,
               "predicted, under `headroom run` as the recording was");
    if (!isnan(prediction->unprofiled_s))
        step_print(out, "", prediction->unprofiled_s, "without Headroom, about");
}

static void row_print(FILE *out, double recorded_s, double time_s, const char *bound,
                      const char *where)
{
    hr_word before = hr_word_fine_seconds(recorded_s), after = hr_word_fine_seconds(time_s);
    fprintf(out, "  %*s %*s  %-21s %s\n", HR_PADDED(11, before.text), HR_PADDED(10, after.text),
            bound, where);
}

static void loop_print(FILE *out, hr_predict_answer answer, const hr_predicted_loop *loop)
{
    const char *before = hr_bound_names[loop->recorded_bound], *after = hr_bound_names[loop->bound];
    char *bound = before && after && before != after
                      ? hr_string_format("%s, then %s", before, after)
                      : hr_string_copy(before ? before : "-");
    char *name = hr_function_name(answer.profile, loop->function);
    char *short_name = hr_words_short_name(name, 26);
    char *file = hr_words_printable(loop->source.file ? basename(loop->source.file) : "", 18);
    char *where = *file ? hr_string_format("  %s  %s:%u", short_name, file, loop->source.line)
                        : hr_string_format("  %s", short_name);
    row_print(out, loop->recorded_s, loop->time_s, bound, where);
    free(where);
    free(file);
    free(short_name);
    free(name);
    free(bound);
}

static void parts_print(FILE *out, hr_predict_answer answer)
{
    const hr_prediction *prediction = answer.prediction;
    hr_time_parts before = prediction->recorded, after = prediction->parts;
    bool has_mpi = answer.profile->parallel.has_mpi;
    fprintf(out, "\n  %11s %10s  %-21s %s\n", "recorded", "predicted", "bound", "where");
    row_print(out, before.compute_s, after.compute_s, "",
              has_mpi ? "outside MPI, on the mean rank" : "the whole run");
    for (size_t i = 0; i < prediction->loops.count && i < MOST_LOOPS; i++) {
        const hr_predicted_loop *loop = &prediction->loops.items[i];
        if (fabs(loop->time_s - loop->recorded_s) >= least_share * prediction->time_s)
            loop_print(out, answer, loop);
    }
    if (has_mpi) {
        row_print(out, before.mpi_s, after.mpi_s, "", "in MPI, with its waits");
        row_print(out, before.launch_s, after.launch_s, "", "launch and exit");
    }
}

void hr_predict_write_text(FILE *out, hr_predict_answer answer)
{
    heading_print(out, answer);
    changes_print(out, answer);
    parts_print(out, answer);
    fputc('\n', out);
    hr_paragraph_print(out, 2,
                       "Only the recorded times are measured. Launch, kernel and file "
                       "times carry over unchanged.");
    hr_strings notes = hr_predict_notes(answer);
    HR_EACH (note, notes)
        hr_paragraph_print(out, 2, *note);
    hr_strings_free(&notes);
}
