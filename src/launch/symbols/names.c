/* Which symbols are parts of one function. Those of one name are, unless they are static functions
 * of different files. */
#include "launch/symbols/module.h"

#include <stdlib.h>
#include <string.h>

static const char LINK_TIME_MARK[] = ".lto_priv.";

typedef struct {
    uint32_t name, file;
    uint32_t link_time_number; /* which tells statics apart once their files are joined */
} identity;

static identity identity_of(const hr_ran_function *function)
{
    identity own = {.name = function->stored_name, .file = function->found.file};
    const char *mark = strstr(function->found.name, LINK_TIME_MARK);
    if (mark) {
        own.file = 0;
        own.link_time_number = 1 + (uint32_t)strtoul(mark + strlen(LINK_TIME_MARK), NULL, 10);
    }
    return own;
}

/* Such as `f.cold` or `f.part.0`, which are local even where `f` is not. */
static bool is_clone(const hr_ran_function *function)
{
    return strchr(function->found.name, '.') != NULL;
}

typedef struct {
    hr_recording *recording;
    hr_dictionary stored, used; /* by identity; and the names that one has taken */
} namer;

static uint32_t *stored_name(namer *self, identity own)
{
    return hr_dictionary_at(&self->stored, &own, sizeof own);
}

static void name_store(namer *self, hr_ran_function *function)
{
    identity own = identity_of(function), global = {.name = own.name};
    if (is_clone(function) && !own.link_time_number &&
        *stored_name(self, own) == HR_DICTIONARY_NEW &&
        *stored_name(self, global) != HR_DICTIONARY_NEW)
        own = global;
    uint32_t *stored = stored_name(self, own);
    if (*stored == HR_DICTIONARY_NEW) {
        uint32_t *used = hr_dictionary_at(&self->used, &own.name, sizeof own.name);
        *stored = *used == HR_DICTIONARY_NEW ? own.name : (uint32_t)self->recording->strings.count;
        *used = 1;
        if (*stored != own.name)
            HR_APPEND(self->recording->strings, function->name, strlen(function->name) + 1);
    }
    function->stored_name = *stored;
}

void hr_module_names_store(hr_ran_module *module, hr_interner *interner)
{
    namer self = {.recording = interner->recording};
    HR_EACH (function, module->functions) {
        function->stored_name = hr_intern_string(interner, function->name);
        if (*function->name && !is_clone(function))
            name_store(&self, function);
    }
    HR_EACH (function, module->functions)
        if (*function->name && is_clone(function))
            name_store(&self, function);
    hr_dictionary_free(&self.stored);
    hr_dictionary_free(&self.used);
}
