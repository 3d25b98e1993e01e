#include "map/files/cgraph/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The text with a newline for each of DOT's line breaks or HTML's tags. For free(). */
static char *label_expand(Agnode_t *node)
{
    const char *label = attribute(node, "label");
    bool is_html = *label && aghtmlstr((char *)label), is_in_tag = false;
    char *text = hr_string_copy(label), *end = text;
    for (const char *at = label; *at; at++) {
        if (is_html && (is_in_tag || *at == '<')) {
            is_in_tag = *at != '>';
            *end++ = '\n';
        } else if (!is_html && *at == '\\' && at[1]) {
            at++;
            *end++ = (char)(strchr("nlrN", *at) ? '\n' : *at); /* \N is the node's own name */
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return text;
}

void hr_dot_label_read(Agnode_t *node, hr_workflow *workflow, hr_workflow_entry *task)
{
    char *text = label_expand(node), *rest;
    HR_ARRAY(char) label = {0};
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        line += strspn(line, " \t");
        size_t size = strlen(line);
        while (size && isspace((unsigned char)line[size - 1]))
            line[--size] = '\0';
        if (!size)
            continue;
        if (label.count)
            HR_APPEND(label, ", ", 2);
        else if (!task->values[HR_KEY_KIND].count)
            hr_workflow_text_set(workflow, task, HR_KEY_KIND, line);
        HR_APPEND(label, line, size);
    }
    HR_PUSH(label, '\0');
    hr_workflow_text_set(workflow, task, HR_KEY_LABEL, label.items);
    free(label.items);
    free(text);
}

bool hr_dot_is_junction(Agnode_t *node)
{
    static const char *const costs[] = {"time_s", "flops", "size", "source", "recording"};
    const char *shape = attribute(node, "shape"), *label = attribute(node, "label");
    bool is_operator = strcmp(shape, "circle") == 0 && !*label && *attribute(node, "xlabel");
    bool is_junction = is_operator || strcmp(shape, "point") == 0;
    for (size_t i = 0; is_junction && i < HR_LENGTH(costs); i++)
        is_junction = !*attribute(node, costs[i]);
    return is_junction;
}
