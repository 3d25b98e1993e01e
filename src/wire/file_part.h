/* How the wrappers have the runtime map a part of a file for them, so that they take no descriptor
 * from the program: headroom_mark_v1(HR_MARK_MAP_FILE, (const char *)&part, sizeof part). */
#ifndef HR_WIRE_FILE_PART_H
#define HR_WIRE_FILE_PART_H

#include <stdint.h>

enum { HR_MARK_MAP_FILE = 1000 };

typedef struct {
    const char *path;
    int flags; /* O_CREAT and O_EXCL, or 0 */
    uint64_t offset, bytes;

    void *memory; /* shared and writable, with its disk blocks reserved; or NULL */
    int error;    /* why it is NULL, as errno would say */
} hr_file_part;

#endif
