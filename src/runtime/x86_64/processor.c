/* Starts the counting engine, and joins it to the rest of the runtime. */
#include "runtime/processor.h"

#include "runtime/engine.h"
#include "runtime/memory.h"
#include "runtime/user_regions.h"
#include "runtime/x86_64/cache.h"
#include "runtime/x86_64/emit.h"
#include "runtime/x86_64/lookup.h"
#include "runtime/x86_64/switch.h"
#include "runtime/x86_64/window.h"
#include "wire/reuse.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define PLACED(field, offset) _Static_assert(offsetof(hr_thread, field) == (offset), #field)
PLACED(spill_rcx, HR_GS_SPILL_RCX);
PLACED(spill_r11, HR_GS_SPILL_R11);
PLACED(spill_far, HR_GS_SPILL_FAR);
PLACED(loop_start, HR_GS_LOOP_START);
PLACED(target, HR_GS_TARGET);
PLACED(stub, HR_GS_STUB);
PLACED(next, HR_GS_NEXT);
PLACED(enter, HR_GS_ENTER);
PLACED(stack_top, HR_GS_STACK);
PLACED(mask, HR_GS_MASK);
PLACED(flags, HR_GS_FLAGS);
PLACED(self, HR_GS_SELF);
PLACED(registers, HR_GS_REGISTERS);
PLACED(trace, HR_GS_TRACE);

bool hr_engine_translates(const hr_module *module)
{
    if (!module || module->native || hr_range_holds(hr_engine.own_code, module->code.start))
        return false;
    if (hr_engine.mode != HR_MODE_SAMPLE)
        return hr_engine.mode == HR_MODE_COUNT;
    for (const hr_wrapped *call = hr_wrapped_calls; call->name; call++)
        if (hr_range_holds(module->code, (uintptr_t)call->real))
            return true;
    return hr_range_holds(module->code, (uintptr_t)getauxval) ||
           module->bias == hr_engine.loader_bias;
}

hr_handover hr_wrapped_resolve(hr_wrapped *call)
{
    if (!call->real) /* a constructor has run before ours */
        call->real = dlsym(RTLD_NEXT, call->name);
    /* Without counting, dlclose leaves the cache at the first destructor, and unmaps unseen. */
    if (hr_engine.mode == HR_MODE_SAMPLE && call->wrapper == (void *)dlclose)
        hr_engine.doubtful_samples = 16;
    return (hr_handover){(uintptr_t)call->real, hr_thread_current() != NULL};
}

uintptr_t hr_wrapped_skip(uintptr_t pc)
{
    if (hr_range_holds(hr_engine.own_code, pc))
        for (const hr_wrapped *call = hr_wrapped_calls; call->name; call++)
            if (pc == (uintptr_t)call->wrapper)
                return (uintptr_t)call->real;
    return pc;
}

/* A namespace of its own keeps Zydis, and the C library that it calls, out of the program's. */
static bool decoder_load(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return false;
    void *zydis = dlmopen(LM_ID_NEWLM, HR_ZYDIS_NAME, RTLD_NOW);
    void *memory = hr_map_inherited(NULL, hr_decoder_bytes(), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!zydis || !memory)
        return false;
    hr_zydis_decode = dlsym(zydis, "ZydisDecoderDecodeFull");
    hr_engine.decoder = hr_decoder_init(
        memory, (hr_zydis){dlsym(zydis, "ZydisDecoderInit"), hr_zydis_decode_keeping_vectors});
    return true;
}

/* With a shadow stack, a return that is not made by `ret` is fatal. */
static bool has_shadow_stack(void)
{
    const int shadow_stack_status = 0x5005;
    uint64_t features = 0;
    return hr_syscall(SYS_arch_prctl, shadow_stack_status, &features) == 0 && features;
}

void hr_processor_wrappers_resolve(void)
{
    for (hr_wrapped *call = hr_wrapped_calls; call->name; call++)
        hr_wrapped_resolve(call);
}

bool hr_processor_start(void)
{
    hr_windows_configure(getenv(HR_ENV_CACHES), getenv(HR_ENV_RANKS), getenv(HR_ENV_JOB_RANKS));
    return !has_shadow_stack() && decoder_load() && hr_cache_start();
}

bool hr_processor_restart(void)
{
    return hr_cache_start();
}

void hr_processor_settle(void)
{
    hr_window_close();
}

void hr_processor_bind(hr_thread *thread)
{
    thread->enter = hr_enter_from_stub;
    hr_syscall(SYS_arch_prctl, ARCH_SET_GS, thread);
}

/* Native code can take gs for itself without our seeing it. */
bool hr_processor_is_bound(const hr_thread *thread)
{
    const hr_thread *base = NULL;
    hr_syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
    return !thread->is_process && base == thread;
}

/* From now on, calls from the cache find their way here without the dispatcher. */
void hr_processor_regions_start(void)
{
    uintptr_t entry = (uintptr_t)headroom_mark_v1;
    hr_meter_start();
    uint8_t *landing = hr_emit_bridge(entry, entry, (const uint8_t *)hr_mark_from_cache, true);
    if (landing)
        hr_lookup_add(landing, HR_TIER_HOT);
}

const void *hr_mark_enter(int request, const char *text, size_t most_bytes, hr_thread *thread)
{
    thread = hr_mark_serve(request, text, most_bytes, thread);
    return thread && hr_engine.mode == HR_MODE_COUNT ? hr_lookup_table(thread->traced) : NULL;
}

uint64_t hr_processor_counter(uint32_t index)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index) : "memory");
    return (uint64_t)high << 32 | low;
}

/* The compiler calls these two. The C library's would change vector registers. */

__attribute__((visibility("hidden"))) void *memcpy(void *to, const void *from, size_t bytes)
{
    void *at = to;
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(bytes) : : "memory");
    return to;
}

__attribute__((visibility("hidden"))) void *memset(void *to, int value, size_t bytes)
{
    void *at = to;
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(bytes) : "a"(value) : "memory");
    return to;
}
