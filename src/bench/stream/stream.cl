/* STREAM's kernels, in the order of stream.h; STEP chooses one. */
kernel void stream_step(global real *to, global const real *x, global const real *y, real s,
                        ulong count)
{
    size_t i = get_global_id(0);
    if (i < count)
        to[i] = STEP == 0 ? x[i] : STEP == 1 ? s * x[i] : STEP == 2 ? x[i] + y[i] : x[i] + s * y[i];
}
