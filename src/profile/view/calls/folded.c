/* One line a path, as flame graph tools read it: `main;solve;dot 1250`, in microseconds. */
#include "profile/view/calls/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The format has no escapes, so a name gives up its semicolons. Those tools take `_[i]` for the
 * mark of an inlined function. */
static char *frame_name(const hr_call_tree *tree, uint32_t routine)
{
    char *name = hr_routine_name(tree, routine), *printable = hr_words_printable(name, SIZE_MAX);
    for (char *at = printable; (at = strchr(at, ';'));)
        *at = ':';
    char *marked =
        hr_string_format("%s%s", printable, tree->routines.items[routine].inlined ? "_[i]" : "");
    free(name);
    free(printable);
    return marked;
}

void hr_calls_write_folded(FILE *out, const hr_profile *profile, hr_report_options options)
{
    (void)options;
    const hr_call_tree *tree = hr_profile_calls(profile);
    const hr_call_node *nodes = tree->nodes.items;
    char **names = (char **)hr_allocate(tree->routines.count, sizeof *names);
    size_t *lengths = hr_allocate(tree->nodes.count, sizeof *lengths); /* of each node's line */
    HR_ARRAY(char) line = {0};
    for (uint32_t i = nodes->first_child; i != HR_NO_INDEX;) {
        char **name = &names[nodes[i].routine];
        *name = *name ? *name : frame_name(tree, nodes[i].routine);
        line.count = lengths[nodes[i].parent];
        HR_APPEND(line, *name, strlen(*name));
        if (nodes[i].own_s >= 0.5e-6) {
            fwrite(line.items, 1, line.count, out);
            fprintf(out, " %.0f\n", ceil(nodes[i].own_s * 1e6 - 0.5));
        }
        HR_PUSH(line, ';');
        lengths[i] = line.count;
        uint32_t next = nodes[i].first_child;
        for (; next == HR_NO_INDEX && i != 0; i = nodes[i].parent)
            next = nodes[i].next_sibling;
        i = next;
    }
    for (size_t i = 0; i < tree->routines.count; i++)
        free(names[i]);
    free((void *)names);
    free(lengths);
    free(line.items);
}
