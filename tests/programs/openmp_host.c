/* A program without OpenMP that asks whether it is there, and then loads each argument as Python
 * loads an extension. With -DPLUGIN, such an extension; with -DTOOL, an OMPT tool. */
#include <dlfcn.h>
#include <stdio.h>

#if defined(PLUGIN)
#include <omp.h>

/* With the wrong runtime, the threads would have no numbers and the section would stay locked. */
int team_sum(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 3; i++) {
#pragma omp critical
        sum += 1 + omp_get_thread_num();
#pragma omp barrier
    }
    return sum;
}

#elif defined(TOOL)
static int initialize(void)
{
    puts("the tool was started");
    return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(void)
{
    static void *tool[] = {initialize, finalize, NULL};
    return tool;
}

#else
__attribute__((weak)) void GOMP_barrier(void), omp_set_lock(void), ompt_start_tool(void);

int main(int argc, char **argv)
{
    printf("weak %d %d %d\n", !!GOMP_barrier, !!omp_set_lock, !!ompt_start_tool);
    printf("dlsym %d %d %d\n", !!dlsym(RTLD_DEFAULT, "GOMP_parallel"),
           !!dlsym(RTLD_DEFAULT, "__kmpc_fork_call"), !!dlsym(RTLD_DEFAULT, "ompt_start_tool"));
    for (int round = 0; round < 2; round++) {
        for (int i = 1; i < argc; i++) {
            void *plugin = dlopen(argv[i], (i % 2 ? RTLD_NOW : RTLD_LAZY) | RTLD_LOCAL);
            int (*team_sum)(void) = plugin ? dlsym(plugin, "team_sum") : NULL;
            if (!team_sum)
                return 1;
            printf("sum %d\n", team_sum());
        }
    }
    return 0;
}
#endif
