/* Numbers in a tasks file, the same in JSON and in DOT. */
#include "map/files/tasks_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool hr_tasks_number_read(const char *text, size_t size, hr_workflow_key key, double *number)
{
    char copy[64], *end;
    if (size == 0 || size >= sizeof copy)
        return false;
    memcpy(copy, text, size);
    copy[size] = '\0';
    *number = strtod(copy, &end) + 0.0; /* -0 becomes 0 */
    return end == copy + size && fabs(*number) <= HR_TASKS_MOST_NUMBER &&
           (*number >= 0 || key == HR_KEY_SET);
}
