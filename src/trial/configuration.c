#include "trial/configuration.h"

#include <stdlib.h>
#include <string.h>

const char *const hr_binding_names[HR_BINDINGS] = {"ranks", "close", "spread", "none"};

void hr_settings_put(hr_settings *settings, const char *name, const char *value)
{
    char *copy = hr_string_copy(value);
    HR_EACH (setting, *settings) {
        if (strcmp(setting->name, name) == 0) {
            free(setting->value);
            setting->value = copy;
            return;
        }
    }
    HR_PUSH(*settings, (hr_setting){hr_string_copy(name), copy});
}

const char *hr_settings_get(const hr_settings *settings, const char *name)
{
    HR_EACH (setting, *settings)
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    return NULL;
}

void hr_settings_free(hr_settings *settings)
{
    HR_EACH (setting, *settings) {
        free(setting->name);
        free(setting->value);
    }
    free(settings->items);
    *settings = (hr_settings){0};
}

hr_settings hr_settings_copy(const hr_settings *settings)
{
    hr_settings copy = {0};
    HR_EACH (setting, *settings)
        hr_settings_put(&copy, setting->name, setting->value);
    return copy;
}

hr_configuration hr_configuration_copy(const hr_configuration *configuration)
{
    hr_configuration copy = *configuration;
    copy.parameters = hr_settings_copy(&configuration->parameters);
    copy.environment = hr_settings_copy(&configuration->environment);
    return copy;
}

void hr_configuration_free(hr_configuration *configuration)
{
    hr_settings_free(&configuration->parameters);
    hr_settings_free(&configuration->environment);
}

void hr_configurations_free(hr_configurations *configurations)
{
    HR_EACH (configuration, *configurations)
        hr_configuration_free(configuration);
    free(configurations->items);
    *configurations = (hr_configurations){0};
}
