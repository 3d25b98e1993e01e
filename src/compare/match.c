#include "compare/match.h"

#include "base/string_list.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_function(const hr_side_entry *entry)
{
    return !entry->is_loop && !entry->pooled;
}

static uint32_t *text_slot(hr_dictionary *dictionary, const char *text)
{
    return hr_dictionary_at(dictionary, text, strlen(text) + 1);
}

/* Spreads add as those of independent figures do. */
static void entry_pool(hr_side_entry *pool, hr_side_entry *part)
{
    pool->hits += part->hits;
    for (hr_metric metric = 0; metric < HR_METRICS; metric++) {
        pool->series[metric].mean += part->series[metric].mean;
        pool->series[metric].squares += part->series[metric].squares;
    }
    part->pooled = true;
}

static void pool_start(hr_side *side, hr_side_entry *entry)
{
    char *name = hr_string_format("[unnamed code in %s]",
                                  entry->module ? hr_side_text(side, entry->module) : "?");
    entry->name = hr_side_intern(side, name);
    free(name);
    entry->nameless = false;
    entry->first_loop = entry->file = 0;
    entry->series[HR_METRIC_ENTRIES].mean = NAN;
}

static void nameless_pool(hr_side *side, const hr_side *other)
{
    hr_dictionary shared = {0}, pools = {0};
    HR_EACH (entry, other->entries)
        if (entry->build_id && !entry->is_loop)
            *text_slot(&shared, hr_side_text(other, entry->build_id)) = 0;
    HR_EACH (entry, side->entries) {
        if (!is_function(entry) || !entry->nameless ||
            (entry->build_id && *text_slot(&shared, hr_side_text(side, entry->build_id)) == 0))
            continue;
        uint32_t *pool = hr_dictionary_at(&pools, &entry->module, sizeof entry->module);
        if (*pool == HR_DICTIONARY_NEW) {
            *pool = (uint32_t)(entry - side->entries.items);
            pool_start(side, entry);
        } else {
            entry_pool(&side->entries.items[*pool], entry);
        }
    }
    hr_dictionary_free(&shared);
    hr_dictionary_free(&pools);
}

/* Each rule gives a function a key, for free(). */

static char *key_in_module(const hr_side *side, const hr_side_entry *entry)
{
    if (entry->nameless)
        return hr_string_format("%s %" PRIx64, hr_side_text(side, entry->build_id), entry->address);
    const char *module = entry->module ? hr_side_text(side, entry->module) : "";
    const char *name = hr_side_text(side, entry->name);
    char *key = hr_allocate(strlen(module) + strlen(name) + 2, 1);
    stpcpy(stpcpy(stpcpy(key, module), "/"), name);
    return key;
}

/* Static functions of one module may share a name. Two builds may lie in different folders. */
static char *key_in_file(const hr_side *side, const hr_side_entry *entry)
{
    return hr_string_format("%s/%s", entry->file ? basename(hr_side_text(side, entry->file)) : "",
                            hr_side_text(side, entry->name));
}

static char *key_in_path(const hr_side *side, const hr_side_entry *entry)
{
    return hr_string_format("%s/%s", entry->file ? hr_side_text(side, entry->file) : "",
                            hr_side_text(side, entry->name));
}

static char *key_of_name(const hr_side *side, const hr_side_entry *entry)
{
    return hr_string_copy(hr_side_text(side, entry->name));
}

/* Without the last parameter list, or without the module of "[unnamed code in MODULE]". */
static char *key_of_stem(const hr_side *side, const hr_side_entry *entry)
{
    char *key = key_of_name(side, entry);
    char *cut = *key == '[' ? strstr(key, " in ") : strrchr(key, ')');
    for (int depth = 0; cut && *key != '[' && cut > key; cut--)
        if ((depth -= hr_bracket_step(*cut, '(', ')')) == 0)
            break;
    if (cut && cut > key)
        *cut = '\0';
    return key;
}

typedef char *key_rule(const hr_side *side, const hr_side_entry *entry);

typedef struct {
    uint32_t holders[HR_SIDES], entry[HR_SIDES];
} key_use;

/* Pairs the functions not yet taken whose key is unique on both sides. */
static void rule_apply(const hr_side *sides, key_rule *rule, bool **taken, hr_entry_pairs *pairs)
{
    hr_dictionary keys = {0};
    HR_ARRAY(key_use) uses = {0};
    HR_RESERVE(uses, 1);
    for (int s = 0; s < HR_SIDES; s++)
        for (uint32_t i = 0; i < sides[s].entries.count; i++) {
            const hr_side_entry *entry = &sides[s].entries.items[i];
            if (taken[s][i] || !is_function(entry) || (entry->nameless && rule != key_in_module))
                continue;
            char *key = rule(&sides[s], entry);
            uint32_t index = hr_dictionary_index(&keys, key, strlen(key) + 1, uses.count);
            free(key);
            if (index == uses.count)
                HR_PUSH(uses, (key_use){0});
            uses.items[index].holders[s]++;
            uses.items[index].entry[s] = i;
        }
    HR_EACH (found, uses) {
        if (found->holders[HR_A] != 1 || found->holders[HR_B] != 1)
            continue;
        hr_entry_pair pair;
        for (int s = 0; s < HR_SIDES; s++) {
            taken[s][found->entry[s]] = true;
            pair.of[s] = &sides[s].entries.items[found->entry[s]];
        }
        HR_PUSH(*pairs, pair);
    }
    free(uses.items);
    hr_dictionary_free(&keys);
}

hr_entry_pairs hr_functions_match(hr_side sides[HR_SIDES])
{
    static key_rule *const rules[] = {key_in_module, key_in_file, key_in_path, key_of_name,
                                      key_of_stem};
    bool *taken[HR_SIDES];
    for (int s = 0; s < HR_SIDES; s++) {
        nameless_pool(&sides[s], &sides[s == HR_A ? HR_B : HR_A]);
        taken[s] = hr_allocate(sides[s].entries.count, sizeof(bool));
    }
    hr_entry_pairs pairs = {0};
    for (size_t i = 0; i < HR_LENGTH(rules); i++)
        rule_apply(sides, rules[i], taken, &pairs);
    for (int s = 0; s < HR_SIDES; s++) {
        for (size_t i = 0; i < sides[s].entries.count; i++) {
            hr_entry_pair alone = {0};
            alone.of[s] = &sides[s].entries.items[i];
            if (!taken[s][i] && is_function(alone.of[s]))
                HR_PUSH(pairs, alone);
        }
        free(taken[s]);
    }
    return pairs;
}
