#include "recording/source.h"

#include "base/bisect.h"
#include "base/string_list.h"

#include <string.h>

static bool is_system_header(const char *path)
{
    return hr_starts_with(path, "/usr/include/") || strstr(path, "/include/c++/") ||
           strstr(path, "/lib/gcc/") || strstr(path, "/lib/clang/");
}

uint32_t hr_place_at(const hr_recording *recording, uint32_t module, uint64_t address)
{
    const hr_line *all = recording->lines.items;
    size_t at =
        HR_BISECT(i, recording->lines.count,
                  all[i].module < module || (all[i].module == module && all[i].end <= address));
    bool holds =
        at < recording->lines.count && all[at].module == module && all[at].start <= address;
    return holds ? all[at].place : HR_NO_PLACE;
}

static hr_source source_find(const hr_recording *recording, uint32_t module, uint64_t address,
                             bool outermost)
{
    uint32_t innermost = hr_place_at(recording, module, address);
    if (innermost == HR_NO_PLACE)
        return (hr_source){0};
    const char *strings = recording->strings.items;
    const hr_source_place *places = recording->places.items, *place = &places[innermost];
    while (place->inlined_at != HR_NO_PLACE &&
           (outermost || !place->line || is_system_header(strings + place->file)))
        place = &places[place->inlined_at];
    if (!place->line || !strings[place->file])
        return (hr_source){0};
    hr_source source = {.file = strings + place->file, .line = place->line};
    if (place->inlined_at != HR_NO_PLACE && strings[place->function])
        source.inlined = strings + place->function;
    for (; place->inlined_at != HR_NO_PLACE; place = &places[place->inlined_at])
        source.inlined_depth++;
    return source;
}

hr_source hr_source_at(const hr_recording *recording, uint32_t module, uint64_t address)
{
    return source_find(recording, module, address, false);
}

hr_source hr_source_outermost_at(const hr_recording *recording, uint32_t module, uint64_t address)
{
    return source_find(recording, module, address, true);
}

const hr_symbol *hr_symbol_at(const hr_recording *recording, uint32_t module, uint64_t address)
{
    const hr_symbol *all = recording->symbols.items;
    size_t at =
        HR_BISECT(i, recording->symbols.count,
                  all[i].module < module || (all[i].module == module && all[i].end <= address));
    bool holds =
        at < recording->symbols.count && all[at].module == module && all[at].start <= address;
    return holds ? &all[at] : NULL;
}

const char *hr_function_name_at(const hr_recording *recording, uint32_t module, uint64_t address)
{
    const hr_symbol *symbol = hr_symbol_at(recording, module, address);
    const char *name = symbol ? recording->strings.items + symbol->name : "";
    return *name ? name : NULL;
}
