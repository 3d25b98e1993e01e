#include "profile/parallel/words.h"

#include "base/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_COLUMNS = 32 };

char *hr_call_site_text(hr_call_site site)
{
    if (!site.address)
        return hr_string_copy(site.call ? site.call : "the end");
    if (!site.source.file && !site.function)
        return hr_string_format("%s at 0x%" PRIx64, site.call, site.address);
    char *name = site.source.file ? hr_words_printable(basename(site.source.file), NAME_COLUMNS)
                                  : hr_words_short_name(site.function, NAME_COLUMNS);
    char *text = site.source.file
                     ? hr_string_format("%s at %s:%" PRIu32, site.call, name, site.source.line)
                     : hr_string_format("%s in %s", site.call, name);
    free(name);
    return text;
}

char *hr_stretch_text(hr_stretch stretch)
{
    char *after = hr_call_site_text(stretch.after), *before = hr_call_site_text(stretch.before);
    char *text = stretch.after.call ? hr_string_format("between %s and %s", after, before)
                                    : hr_string_format("before %s", before);
    free(after);
    free(before);
    return text;
}

char *hr_wait_text(const hr_wait_site *wait)
{
    char *site = hr_call_site_text(wait->site);
    char *text = hr_string_format("Rank %" PRIu32 " waits for rank %" PRIu32 " in %s",
                                  wait->waiting_rank, wait->late_rank, site);
    free(site);
    return text;
}
