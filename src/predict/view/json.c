#include "predict/view/report.h"
#include "profile/view/places.h"
#include "profile/view/rows.h"

#include <math.h>

static void parts_write(hr_json *json, const char *key, hr_time_parts parts)
{
    HR_JSON_OBJECT (json, key) {
        hr_json_number(json, "launch_s", parts.launch_s);
        hr_json_number(json, "compute_s", parts.compute_s);
        hr_json_number(json, "mpi_s", parts.mpi_s);
    }
}

static void changes_write(hr_json *json, hr_predict_answer answer)
{
    static const char *const kinds[HR_CHANGES] = {"machine", "threads", "faster", "balance",
                                                  "network"};
    HR_JSON_ARRAY (json, "changes")
        for (hr_predict_change change = 0; change < HR_CHANGES; change++)
            if (!isnan(answer.prediction->change_s[change]))
                HR_JSON_OBJECT (json, NULL) {
                    hr_json_string(json, "kind", kinds[change]);
                    hr_json_take(json, "text", hr_predict_change_text(answer, change));
                    hr_json_number(json, "change_s", answer.prediction->change_s[change]);
                }
}

void hr_predict_write_json(FILE *out, hr_predict_answer answer)
{
    const hr_prediction *prediction = answer.prediction;
    const hr_machine *machine =
        answer.what_if->machine ? answer.what_if->machine : answer.profile->machine;
    double wall_s = answer.profile->recording->run.wall_s;
    hr_json *json = hr_json_start(out);
    hr_json_number(json, "format", 1);
    hr_json_number(json, "time_s", prediction->time_s);
    hr_json_number(json, "wall_s", wall_s);
    hr_json_number(json, "speedup", wall_s / prediction->time_s);
    hr_json_number(json, "unprofiled_time_s", prediction->unprofiled_s);
    hr_json_string(json, "machine", machine->name);
    hr_json_string(json, "provenance", machine->provenance);
    hr_json_number(json, "ranks", prediction->ranks);
    hr_json_number(json, "nodes", prediction->nodes);
    hr_json_number(json, "threads", prediction->threads);
    hr_json_number(json, "latency_s", prediction->latency_s);
    hr_json_number(json, "bytes_per_s", prediction->bytes_per_s);
    parts_write(json, "recorded", prediction->recorded);
    parts_write(json, "predicted", prediction->parts);
    changes_write(json, answer);
    hr_strings notes = hr_predict_notes(answer);
    hr_json_strings(json, "notes", notes.items, notes.count);
    hr_strings_free(&notes);
    HR_JSON_EACH (json, "loops", loop, prediction->loops) {
        hr_json_take(json, "function", hr_function_name(answer.profile, loop->function));
        hr_source_write_json(json, loop->source);
        hr_json_number(json, "recorded_s", loop->recorded_s);
        hr_json_number(json, "time_s", loop->time_s);
        hr_json_string(json, "recorded_bound", hr_bound_names[loop->recorded_bound]);
        hr_json_string(json, "bound", hr_bound_names[loop->bound]);
    }
    hr_json_finish(json);
}
