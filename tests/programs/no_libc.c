/* A dynamic program that needs no library, as Go builds with -buildmode=pie. It ends with 7. */
void _start(void)
{
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(231), "D"(7));
#else
    __asm__ volatile("mov x0, 7; mov x8, 94; svc 0");
#endif
}
