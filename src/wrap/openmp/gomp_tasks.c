#include "wrap/openmp/gomp_tasks.h"

#include "wrap/openmp/team.h"

#define THUNKS 2048
#define THUNK_BYTES 16
#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

static hr_task_body *functions[THUNKS];

__attribute__((used)) static void task_run(void *argument, uint32_t index)
{
    hr_activity before = hr_team_switch(HR_ACTIVITY_TASK);
    functions[index](argument);
    hr_team_switch(before);
}

/* Each passes its own index to task_run(). */
extern const char hr_gomp_thunks[] __attribute__((visibility("hidden")));
// clang-format off
__asm__(".pushsection .text\n"
        ".balign " NUMBER(THUNK_BYTES) "\n"
        "hr_gomp_thunks:\n"
        ".cfi_startproc\n"
        ".set .Lindex, 0\n"
        ".rept " NUMBER(THUNKS) "\n"
        "    endbr64\n"
        "    mov $.Lindex, %esi\n"
        "    jmp task_run\n"
        "    .balign " NUMBER(THUNK_BYTES) "\n"
        "    .set .Lindex, .Lindex + 1\n"
        ".endr\n"
        ".cfi_endproc\n"
        ".popsection");
// clang-format on

hr_task_body *hr_gomp_task_wrap(hr_task_body *function)
{
    size_t start = (uintptr_t)function * 0x9e3779b97f4a7c15 >> 40;
    for (size_t i = start; i < start + THUNKS; i++) {
        hr_task_body **slot = &functions[i % THUNKS];
        hr_task_body *held = __atomic_load_n(slot, __ATOMIC_RELAXED);
        if (!held && __atomic_compare_exchange_n(slot, &held, function, false, __ATOMIC_RELAXED,
                                                 __ATOMIC_RELAXED))
            held = function;
        if (held == function)
            return (hr_task_body *)(uintptr_t)(hr_gomp_thunks + i % THUNKS * THUNK_BYTES);
    }
    return function;
}
