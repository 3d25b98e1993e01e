/* Tells a bare spin on a test or a probe from a loop that works between its polls. A clock cannot:
 * a few nanoseconds of work are less than reading it costs. So the machine code is followed from
 * the call's return, along the ways that the counts show, to see what runs before the next call. */
#include "base/bisect.h"
#include "decode/decoder.h"
#include "launch/symbols/module.h"
#include "platform/elf_file.h"

#include <stdlib.h>

/* Enough to set up the arguments of a few calls, test their results and count the trips. */
enum { MOST_INSTRUCTIONS = 48, MOST_COMPUTING = 10 };

/* A branch that goes one way this often is followed that way alone. */
static const double usual_share = 0.95;

typedef struct {
    const hr_ran_module *module;
    hr_decoder *decoder;
    uint64_t start; /* where the poll returns to */
} search;

typedef struct {
    uint64_t at, latest_return;
    int instructions, computing;
    int choices; /* branches that may go either way: one after each poll, on what it found */
} path;

/* How often the branch that ends here was taken, of its runs; 0.5 if it was not counted. */
static double taken_share(const hr_ran_module *module, uint64_t end)
{
    const hr_block *blocks = module->blocks.items;
    const hr_recorded_edge *edges = module->edges.items;
    size_t block = HR_BISECT(i, module->blocks.count, blocks[i].address + blocks[i].length < end);
    if (!module->edges.count || block == module->blocks.count || blocks[block].address >= end)
        return 0.5;
    size_t edge = HR_BISECT(i, module->edges.count, edges[i].from_end < end);
    if (edge == module->edges.count || edges[edge].from_end != end)
        return 0;
    return (double)edges[edge].count / (double)blocks[block].count;
}

static bool is_site(const hr_ran_module *module, uint64_t address)
{
    HR_EACH (site, module->recording->sites)
        if (site->module == module->index && site->address == address)
            return true;
    return false;
}

static bool does_work(const hr_insn *insn)
{
    return insn->work.flops || (insn->work.stored_bytes && insn->access.kind != HR_ACCESS_NONE);
}

// NOLINTNEXTLINE(misc-no-recursion): at most once for each instruction of a path
static bool reaches_next_poll(const search *s, path p)
{
    while (p.instructions++ < MOST_INSTRUCTIONS && p.computing <= MOST_COMPUTING) {
        size_t size;
        const uint8_t *code = hr_elf_bytes(s->module->elf, p.at, &size);
        const hr_insn *insn = code ? hr_decode(s->decoder, code, size) : NULL;
        if (!insn || does_work(insn))
            return false;
        p.at += insn->length;
        if (insn->work.op == HR_OP_INTEGER && !(insn->traits & HR_INSN_LEA))
            p.computing++;
        if (insn->flow == HR_FLOW_CALL || insn->flow == HR_FLOW_CALL_INDIRECT) {
            if (p.at == s->start || p.at == p.latest_return)
                return true;
            if (!is_site(s->module, p.at - 1))
                return false;
            p = (path){
                .at = p.at, .latest_return = p.at, .instructions = p.instructions, .choices = 1};
        } else if (insn->flow == HR_FLOW_JUMP || insn->flow == HR_FLOW_BRANCH) {
            double taken = insn->flow == HR_FLOW_JUMP ? 1 : taken_share(s->module, p.at);
            uint64_t target = p.at + (uint64_t)hr_insn_immediate(insn, code);
            bool is_open = taken < usual_share && taken > 1 - usual_share;
            if (is_open && p.choices-- == 0)
                return false;
            if (is_open && reaches_next_poll(s, p))
                return true;
            p.at = taken > 1 - usual_share ? target : p.at;
        } else if (insn->flow != HR_FLOW_NEXT) {
            return false;
        }
    }
    return false;
}

void hr_module_spins_mark(const hr_ran_module *module, hr_recording *recording)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(module->elf, &header) || header.e_machine != EM_X86_64)
        return;
    search s = {.module = module};
    HR_EACH (site, recording->sites) {
        if (site->module != module->index || !recording->trace.ranks)
            continue;
        s.decoder = s.decoder ? s.decoder : hr_decoder_create();
        s.start = site->address + 1;
        site->spins = reaches_next_poll(&s, (path){.at = s.start, .choices = 1});
    }
    free(s.decoder);
}
