/* The ways to run a command, and the lists that they are drawn from. */
#ifndef HR_TRIAL_CONFIGURATION_H
#define HR_TRIAL_CONFIGURATION_H

#include "base/array.h"
#include "base/error.h"
#include "base/string_list.h"

typedef struct {
    char *name, *value;
} hr_setting;

typedef HR_ARRAY(hr_setting) hr_settings;

/* Copies both strings, and replaces a setting of that name. */
void hr_settings_put(hr_settings *settings, const char *name, const char *value);
const char *hr_settings_get(const hr_settings *settings, const char *name); /* or NULL */
hr_settings hr_settings_copy(const hr_settings *settings);
void hr_settings_free(hr_settings *settings);

/* An oversubscribed configuration is never bound. */
typedef enum {
    HR_BIND_RANKS,  /* each rank to as many cores as it has threads, which move among those */
    HR_BIND_CLOSE,  /* and each OpenMP thread to one of them */
    HR_BIND_SPREAD, /* the same, with ranks dealt round the sockets, and threads far apart */
    HR_BIND_NONE,
    HR_BINDINGS
} hr_binding;

extern const char *const hr_binding_names[HR_BINDINGS];

typedef struct {
    int ranks, threads; /* from 1 */
    hr_binding binding;
    /* Values may hold placeholders; a parameter's may name only those before it. */
    hr_settings parameters, environment;
} hr_configuration;

static inline int hr_configuration_cores(const hr_configuration *configuration)
{
    return configuration->ranks * configuration->threads;
}

hr_configuration hr_configuration_copy(const hr_configuration *configuration);
void hr_configuration_free(hr_configuration *configuration);

typedef HR_ARRAY(hr_configuration) hr_configurations;
void hr_configurations_free(hr_configurations *configurations);

typedef HR_ARRAY(int) hr_counts_list;

typedef struct {
    char *name;
    /* NULL if each value is tried. Else "ranks", "threads", "cores" or an earlier parameter: a list
     * as long as this one, whose nth value goes with this one's nth. */
    char *follows;
    hr_strings values;
} hr_parameter;

typedef struct {
    /* An empty list of ranks or threads is 1, unless there are cores: then it is whatever makes
     * them up. */
    hr_counts_list ranks, threads, cores;
    HR_ARRAY(hr_parameter) parameters;
    hr_settings environment;
    hr_binding binding;
} hr_trial_space;

enum { HR_MOST_CONFIGURATIONS = 100000, HR_MOST_CORES = 1 << 24 };

/* Every combination, the last parameter changing fastest, with the parameters' placeholders filled.
 * The caller frees them either way. */
bool hr_trial_space_expand(const hr_trial_space *space, hr_configurations *all, hr_error *error);
void hr_trial_space_free(hr_trial_space *space);

#endif
