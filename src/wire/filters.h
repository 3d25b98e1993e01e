/* How many seccomp filters a process has. The launcher tells the runtime its own number. */
#ifndef HR_WIRE_FILTERS_H
#define HR_WIRE_FILTERS_H

#include <stddef.h>

#define HR_ENV_FILTERS "HEADROOM_FILTERS"

/* From the text of /proc/self/status. "Seccomp:" is 0 or 2, and Linux 5.9 adds "Seccomp_filters:".
 */
static inline unsigned hr_filters_count(const char *status)
{
    static const char key[] = "\nSeccomp";
    unsigned count = 0;
    for (size_t matched = 0; *status; status++) {
        if (*status == key[matched])
            matched++;
        else
            matched = *status == key[0] ? 1 : 0;
        if (key[matched])
            continue;
        for (count = 0; status[1] && status[1] != '\n'; status++)
            if (status[1] >= '0' && status[1] <= '9')
                count = 10 * count + (unsigned)(status[1] - '0');
        matched = 0;
    }
    return count;
}

#endif
