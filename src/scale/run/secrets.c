#include "scale/run/secrets.h"

#include "base/secrets.h"

#include <string.h>

/* NAME=VALUES, or --param=NAME=VALUES. */
static bool is_parameter(const char *word, const hr_trial_space *space)
{
    if (*word == '-' && strchr(word, '='))
        word = strchr(word, '=') + 1;
    size_t length = strcspn(word, "=");
    HR_EACH (parameter, space->parameters)
        if (strlen(parameter->name) == length && strncmp(word, parameter->name, length) == 0)
            return word[length] == '=';
    return false;
}

void hr_study_secrets_withhold(char *const *arguments, const hr_study_design *design,
                               hr_study_order *order, hr_strings *secrets)
{
    for (char *const *word = arguments; *word; word++)
        HR_PUSH(order->arguments, hr_string_copy(*word));
    hr_secrets found = hr_secrets_find(arguments, order->arguments.count);
    HR_PUSH(order->arguments, NULL);
    size_t kept = 0;
    HR_EACH (secret, found) {
        char *const *word = arguments + secret->word;
        if (word < design->plan->command && is_parameter(*word, design->space))
            continue;
        HR_SAY(*secrets, "%.*s", (int)(secret->end - secret->start), *word + secret->start);
        found.items[kept++] = *secret;
    }
    order->is_masked = kept > 0;
    while (kept--)
        hr_secret_replace(order->arguments.items, found.items[kept], HR_SECRET_MASK);
    free(found.items);
}

static hr_secrets masks_find(const hr_study_order *order)
{
    hr_secrets found = hr_secrets_find(order->arguments.items, order->arguments.count - 1);
    size_t kept = 0, length = strlen(HR_SECRET_MASK);
    HR_EACH (secret, found)
        if (secret->end - secret->start == length &&
            memcmp(order->arguments.items[secret->word] + secret->start, HR_SECRET_MASK, length) ==
                0)
            found.items[kept++] = *secret;
    found.count = kept;
    return found;
}

static bool secret_take(char *const *words, hr_secret mask, hr_strings *secrets, hr_error *error)
{
    char *name = hr_string_format(HR_SECRET_VARIABLE, secrets->count + 1);
    const char *value = getenv(name);
    bool stands_alone = mask.start == 0 && mask.word > 0;
    if (value)
        HR_PUSH(*secrets, hr_string_copy(value));
    else
        hr_error_set(error, "a study stores no secrets; set %s to the one in: %s%s%.*s", name,
                     stands_alone ? words[mask.word - 1] : "", stands_alone ? " " : "",
                     (int)mask.end, words[mask.word]);
    unsetenv(name);
    free(name);
    return value != NULL;
}

bool hr_study_secrets_restore(hr_study_order *order, hr_strings *secrets, hr_error *error)
{
    if (!order->is_masked)
        return true;
    hr_secrets masks = masks_find(order);
    bool ok = true;
    HR_EACH (mask, masks)
        ok = ok && secret_take(order->arguments.items, *mask, secrets, error);
    for (size_t i = secrets->count; ok && i--;)
        hr_secret_replace(order->arguments.items, masks.items[i], secrets->items[i]);
    free(masks.items);
    return ok;
}

void hr_study_secrets_export(const hr_strings *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        char *name = hr_string_format(HR_SECRET_VARIABLE, i + 1);
        setenv(name, secrets->items[i], 1);
        free(name);
    }
}
