#include "output/json_members.h"
#include "predict/view/report.h"
#include "profile/view/rows.h"

#include <math.h>
#include <stdlib.h>

static void parts_write(hr_output *stream, const char *key, hr_time_parts parts)
{
    static const char *const names[] = {"launch_s", "compute_s", "mpi_s"};
    const double values[] = {parts.launch_s, parts.compute_s, parts.mpi_s};
    group_write(stream, key, names, values, HR_LENGTH(names));
}

static void changes_write(hr_output *stream, hr_predict_answer answer)
{
    static const char *const kinds[HR_CHANGES] = {"machine", "threads", "faster", "balance",
                                                  "network"};
    key_write(stream, "changes");
    hr_output_text(stream, "[");
    bool is_first = true;
    for (hr_predict_change change = 0; change < HR_CHANGES; change++) {
        if (isnan(answer.prediction->change_s[change]))
            continue;
        char *text = hr_predict_change_text(answer, change);
        hr_output_text(stream, is_first ? "{\"kind\":" : ",{\"kind\":");
        hr_output_json_string(stream, kinds[change]);
        string_write(stream, "text", text);
        number_write(stream, "change_s", answer.prediction->change_s[change]);
        hr_output_text(stream, "}");
        free(text);
        is_first = false;
    }
    hr_output_text(stream, "]");
}

static void loops_write(hr_output *stream, hr_predict_answer answer)
{
    key_write(stream, "loops");
    hr_output_text(stream, "[");
    HR_EACH (loop, answer.prediction->loops) {
        char *name = hr_function_name(answer.profile, loop->function);
        hr_output_text(stream, loop == answer.prediction->loops.items ? "\n" : ",\n");
        hr_output_text(stream, "{\"function\":");
        hr_output_json_string(stream, name);
        string_write(stream, "file", loop->source.file);
        number_write(stream, "line", loop->source.file ? (double)loop->source.line : NAN);
        number_write(stream, "recorded_s", loop->recorded_s);
        number_write(stream, "time_s", loop->time_s);
        string_write(stream, "recorded_bound", hr_bound_names[loop->recorded_bound]);
        string_write(stream, "bound", hr_bound_names[loop->bound]);
        hr_output_text(stream, "}");
        free(name);
    }
    hr_output_text(stream, "]");
}

void hr_predict_write_json(FILE *out, hr_predict_answer answer)
{
    const hr_prediction *prediction = answer.prediction;
    const hr_machine *machine =
        answer.what_if->machine ? answer.what_if->machine : answer.profile->machine;
    double wall_s = answer.profile->recording->run.wall_s;
    hr_output *stream = hr_allocate(1, sizeof *stream);
    stream->out = out;
    hr_output_text(stream, "{\"format\":1");
    number_write(stream, "time_s", prediction->time_s);
    number_write(stream, "wall_s", wall_s);
    number_write(stream, "speedup", wall_s / prediction->time_s);
    number_write(stream, "unprofiled_time_s", prediction->unprofiled_s);
    string_write(stream, "machine", machine->name);
    string_write(stream, "provenance", machine->provenance);
    number_write(stream, "ranks", prediction->ranks);
    number_write(stream, "nodes", prediction->nodes);
    number_write(stream, "threads", prediction->threads);
    number_write(stream, "latency_s", prediction->latency_s);
    number_write(stream, "bytes_per_s", prediction->bytes_per_s);
    parts_write(stream, "recorded", prediction->recorded);
    parts_write(stream, "predicted", prediction->parts);
    changes_write(stream, answer);
    hr_strings notes = hr_predict_notes(answer);
    strings_write(stream, "notes", notes.items, notes.count);
    hr_strings_free(&notes);
    loops_write(stream, answer);
    hr_output_text(stream, "}\n");
    hr_output_flush(stream);
    free(stream);
}
