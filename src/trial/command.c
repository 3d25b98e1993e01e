#include "base/files/text_reader.h"
#include "base/secrets.h"
#include "base/words.h"
#include "launch/mpirun.h"
#include "trial/fill.h"
#include "trial/launcher.h"
#include "trial/trial.h"

#include <stdlib.h>
#include <string.h>

static bool text_fill(const char *text, const hr_settings *names, char **filled, hr_error *error)
{
    *filled = text ? hr_fill(text, names, HR_FILL_WORD, error) : NULL;
    return !text || *filled;
}

static bool word_add(hr_strings *words, const char *text, const hr_settings *names, hr_error *error)
{
    char *filled;
    bool ok = text_fill(text, names, &filled, error);
    HR_PUSH(*words, filled);
    return ok;
}

/* The words are parted before they are filled, so that a value stays one word. */
static bool launcher_add(hr_strings *words, const char *launcher, const hr_settings *names,
                         hr_error *error)
{
    bool ok = true;
    for (const char *at = launcher; ok && at && *(at += strspn(at, " \t"));) {
        size_t length = 0;
        for (bool braced = false; at[length] && (braced || !strchr(" \t", at[length])); length++)
            braced = at[length] == '{' || (braced && at[length] != '}');
        char *word = hr_string_format("%.*s", (int)length, at);
        ok = word_add(words, word, names, error);
        free(word);
        at += length;
    }
    return ok;
}

char *hr_trial_template_read(const char *path, hr_error *error)
{
    enum { MOST_BYTES = 256 << 20 };
    hr_text_reader reader;
    if (!hr_text_open(&reader, path, MOST_BYTES, error))
        return NULL;
    hr_mapped_file file = reader.file; /* with any byte-order mark */
    char *text =
        hr_string_format("%.*s", (int)file.size, file.size ? (const char *)file.bytes : "");
    if (strlen(text) < file.size) {
        hr_error_set(error, "%s is not plain text; save it as ASCII or UTF-8", path);
        free(text);
        text = NULL;
    }
    hr_text_close(&reader);
    return text;
}

static bool input_fill(const hr_trial_plan *plan, const char *folder, hr_settings *names,
                       hr_trial_command *command, hr_error *error)
{
    if (!plan->input_template)
        return true;
    if (!text_fill(plan->input_name, names, &command->input_path, error))
        return false;
    if (!command->input_path)
        command->input_path = hr_string_format("%s/%s", folder, basename(plan->input_template));
    char *text = hr_trial_template_read(plan->input_template, error);
    hr_error fault;
    if (text && !(command->input_text = hr_fill(text, names, HR_FILL_FILE, &fault)))
        hr_error_set(error, "%s: %s", plan->input_template, fault.message);
    free(text);
    hr_settings_put(names, "input", command->input_path);
    return command->input_text != NULL;
}

bool hr_trial_command_create(const hr_trial_plan *plan, const hr_configuration *configuration,
                             const char *folder, hr_trial_command *command, hr_error *error)
{
    *command = (hr_trial_command){0};
    hr_settings names;
    bool ok = hr_fill_names(configuration, &names, error) &&
              input_fill(plan, folder, &names, command, error) &&
              text_fill(plan->standard_input, &names, &command->standard_input, error) &&
              launcher_add(&command->words, plan->launcher, &names, error);
    command->launcher_words = command->words.count;
    for (char *const *word = plan->command; ok && *word; word++)
        ok = word_add(&command->words, *word, &names, error);
    HR_PUSH(command->words, NULL);
    HR_EACH (setting, configuration->environment) {
        char *value = NULL;
        if (ok && (ok = text_fill(setting->value, &names, &value, error)))
            hr_settings_put(&command->environment, setting->name, value);
        free(value);
    }
    size_t added = ok ? hr_trial_launcher_complete(plan, configuration, command) : 0;
    command->launcher_words += command->launcher_words ? added : 0;
    hr_settings_free(&names);
    return ok;
}

void hr_trial_command_free(hr_trial_command *command)
{
    hr_strings_free(&command->words);
    hr_settings_free(&command->environment);
    free(command->input_path);
    free(command->input_text);
    free(command->standard_input);
    *command = (hr_trial_command){0};
}

static void quoted_append(char **line, const char *text, size_t length)
{
    char *part = hr_string_format("%.*s", (int)length, text), *quoted = hr_words_quoted(part);
    hr_string_append(line, "%s", quoted);
    free(quoted);
    free(part);
}

/* From the byte `at` on. `next` counts the secrets that have been met. */
static void word_append(char **line, char *const *words, size_t word, size_t at, hr_secrets secrets,
                        size_t *next)
{
    size_t first = *next;
    for (; *next < secrets.count && secrets.items[*next].word == word; ++*next) {
        if (secrets.items[*next].start > at)
            quoted_append(line, words[word] + at, secrets.items[*next].start - at);
        hr_string_append(line, "\"${" HR_SECRET_VARIABLE ":?}\"", *next + 1);
        at = secrets.items[*next].end;
    }
    if (words[word][at] || *next == first)
        quoted_append(line, words[word] + at, strlen(words[word] + at));
}

char *hr_trial_command_line(const hr_trial_command *command)
{
    hr_strings words = {0};
    HR_EACH (setting, command->environment)
        HR_SAY(words, "%s=%s", setting->name, setting->value);
    for (char *const *word = command->words.items; *word; word++)
        HR_PUSH(words, hr_string_copy(*word));
    hr_secrets secrets = hr_secrets_find(words.items, words.count);
    char *line = hr_string_copy("");
    for (size_t i = 0, next = 0; i < words.count; i++) {
        size_t name = i < command->environment.count ? strcspn(words.items[i], "=") + 1 : 0;
        hr_string_append(&line, "%s%.*s", i ? " " : "", (int)name, words.items[i]);
        word_append(&line, words.items, i, name, secrets, &next);
    }
    if (command->standard_input) {
        hr_string_append(&line, " < ");
        quoted_append(&line, command->standard_input, strlen(command->standard_input));
    }
    free(secrets.items);
    hr_strings_free(&words);
    return line;
}

hr_strings hr_trial_words_masked(const hr_trial_plan *plan)
{
    hr_strings words = {0};
    for (char *const *word = plan->command; *word; word++)
        HR_PUSH(words, hr_string_copy(*word));
    hr_secrets_mask(words.items, words.count);
    return words;
}

const char *hr_trial_program(const hr_trial_plan *plan)
{
    hr_error none;
    const char *program =
        hr_mpirun_is(plan->command) ? hr_mpirun_first_program(plan->command, &none) : NULL;
    return program ? program : plan->command[0];
}
