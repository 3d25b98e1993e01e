#include "base/files/json_file.h"

#include "base/files/text_reader.h"

json_t *hr_json_file_read(const char *path, size_t most_bytes, const char *remedy, hr_error *error)
{
    hr_text_reader reader;
    if (!hr_text_open(&reader, path, most_bytes, error))
        return NULL;
    json_error_t fault;
    json_t *root =
        json_loadb(reader.at, (size_t)(reader.end - reader.at), JSON_REJECT_DUPLICATES, &fault);
    reader.line = fault.line > 0 ? (size_t)fault.line : 1;
    if (!root)
        hr_text_error_set(&reader, "not valid JSON (%s); %s",
                          *fault.text ? fault.text : "out of memory", remedy);
    hr_text_close(&reader);
    return root;
}
