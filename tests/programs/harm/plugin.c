/* Built with two values of ADDEND, so that each lays different code at one address. */
#ifndef ADDEND
#define ADDEND 1
#endif

void (*plugin_farewell)(void);

/* It starts with a compare, so its caller may inline it. */
int plugin_add(int number)
{
    return number < 0 ? 0 : number + ADDEND;
}

__attribute__((destructor)) static void plugin_end(void)
{
    if (plugin_farewell)
        plugin_farewell();
}
