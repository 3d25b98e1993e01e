#include "base/words.h"
#include "profile/advice/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

hr_site hr_site_at(const hr_profile *profile, uint32_t module, uint64_t address)
{
    hr_site site = {.address = address};
    site.source = hr_source_at(profile->recording, module, address);
    HR_EACH (function, profile->functions) {
        if (function->module != module)
            continue;
        HR_EACH_PIECE (piece, profile, function)
            if (piece->symbol && piece->symbol->start <= address && address < piece->symbol->end)
                site.function = function;
    }
    return site;
}

char *hr_site_text(const hr_profile *profile, hr_site site)
{
    enum { NAME_COLUMNS = 36 };
    char *full = site.function ? hr_function_name(profile, site.function) : hr_string_copy("");
    char *name =
        hr_words_short_name(site.source.inlined ? site.source.inlined : full, NAME_COLUMNS);
    free(full);
    if (!site.source.file)
        return name;
    char *text = hr_string_format("%s:%" PRIu32 "%s%s",
                                  hr_label_of(basename(site.source.file), NAME_COLUMNS).text,
                                  site.source.line, *name ? " in " : "", name);
    free(name);
    return text;
}
