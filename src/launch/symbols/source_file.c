#include "launch/symbols/source_file.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_FILE_BYTES = 32 << 20 };

bool hr_source_file_map(const char *path, const char *binary_path, hr_mapped_source *file)
{
    struct stat source, binary;
    hr_error ignored; /* the page says that the source was not found */
    /* The look comes first, because to open a device may have effects. */
    if (path[0] != '/' || stat(path, &source) != 0 || !S_ISREG(source.st_mode) ||
        source.st_size > MOST_FILE_BYTES || !hr_file_map(path, &file->text, &ignored))
        return false;
    file->newer = stat(binary_path, &binary) == 0 && source.st_mtim.tv_sec > binary.st_mtim.tv_sec;
    bool is_text = file->text.size && !memchr(file->text.bytes, 0, file->text.size);
    if (!is_text)
        hr_file_unmap(&file->text);
    return is_text;
}
