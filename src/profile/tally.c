#include "profile/tally.h"

#include <stdlib.h>

static void work_add(hr_tally *tally, const hr_insn *insn, const hr_block *block)
{
    const hr_work *work = &insn->work;
    double count = (double)block->count;
    double moves = insn->flow == HR_FLOW_REPEAT ? (double)block->repeats : count;
    tally->instructions_of[work->op] += count;
    tally->loaded_bytes += moves * work->loaded_bytes;
    tally->stored_bytes += moves * work->stored_bytes;
    double bytes = moves * (work->loaded_bytes + work->stored_bytes);
    if (insn->access.kind == HR_ACCESS_STREAMING)
        tally->traffic.streamed_bytes += bytes;
    else if (insn->access.kind != HR_ACCESS_NONE)
        tally->traffic.cacheable_bytes += bytes;
    if (work->flops)
        tally->flops_of[work->precision][work->width][work->op] += count * work->flops;
    if (insn->flow == HR_FLOW_CALL || insn->flow == HR_FLOW_CALL_INDIRECT)
        tally->calls_made += count;
}

hr_block_shape hr_tally_add_block(hr_tally *tally, hr_decoder *decoder,
                                  const hr_recording *recording, const hr_block *block)
{
    hr_block_shape shape = {.flow = HR_FLOW_TRAP};
    const uint8_t *code = recording->code.items + block->code, *end = code + block->length;
    for (const hr_insn *insn; code < end && (insn = hr_decode(decoder, code, (size_t)(end - code)));
         code += insn->length) {
        shape.instructions++;
        shape.flops += insn->work.flops;
        shape.stored_bytes += insn->work.stored_bytes;
        shape.flow = insn->flow;
        shape.traits = insn->traits;
        if (tally)
            work_add(tally, insn, block);
    }
    if (tally) {
        tally->flops += (double)block->count * shape.flops;
        tally->instructions += (double)block->count * shape.instructions;
        tally->inserted_instructions += (double)block->inserted;
    }
    return shape;
}

void hr_tally_add_sample(hr_tally *tally, const hr_sample *sample)
{
    double time_s = (double)sample->time_ns / 1e9;
    tally->sampled_s[sample->kind] += time_s;
    tally->hits[sample->kind] += sample->hits;
    if (sample->kind > HR_TIME_NATIVE)
        return;
    hr_thread_times *threads = &tally->threads;
    if (threads->count && threads->items[threads->count - 1].thread == sample->thread)
        threads->items[threads->count - 1].time_s += time_s;
    else
        HR_PUSH(*threads, (hr_thread_time){sample->thread, time_s});
}

void hr_tally_add(hr_tally *sum, const hr_tally *part)
{
    sum->flops += part->flops;
    for (size_t p = 0; part->flops > 0 && p < HR_FP_PRECISIONS; p++)
        for (size_t w = 0; w < HR_WIDTHS; w++)
            hr_values_add(sum->flops_of[p][w], part->flops_of[p][w], HR_FLOP_KINDS);
    sum->instructions += part->instructions;
    hr_values_add(sum->instructions_of, part->instructions_of, HR_OPS);
    sum->inserted_instructions += part->inserted_instructions;
    sum->loaded_bytes += part->loaded_bytes;
    sum->stored_bytes += part->stored_bytes;
    sum->calls_made += part->calls_made;
    hr_traffic_add(&sum->traffic, &part->traffic);
    hr_values_add(sum->sampled_s, part->sampled_s, HR_TIME_KINDS);
    hr_values_add(sum->hits, part->hits, HR_TIME_KINDS);
    HR_EACH (thread, part->threads)
        HR_PUSH(sum->threads, *thread);
}

void hr_tally_free(hr_tally *tally)
{
    free(tally->threads.items);
    tally->threads = (hr_thread_times){0};
}

hr_flop_split hr_tally_split(const hr_tally *tally)
{
    hr_flop_split split = {0};
    for (size_t p = 0; tally->flops > 0 && p < HR_FP_PRECISIONS; p++) {
        for (size_t w = 0; w < HR_WIDTHS; w++) {
            for (size_t k = 0; k < HR_FLOP_KINDS; k++) {
                split.precision[p] += tally->flops_of[p][w][k];
                split.width[w] += tally->flops_of[p][w][k];
                split.kind[k] += tally->flops_of[p][w][k];
            }
        }
    }
    return split;
}

size_t hr_greatest(const double *values, size_t count)
{
    size_t greatest = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[greatest])
            greatest = i;
    return greatest;
}
