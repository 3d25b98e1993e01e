/* Kernels that find a device's roofs. A `unit` is what suits a work-item's registers. */
typedef UNIT unit;

kernel void chains_run(global real *out, real factor, int trips)
{
    unit x[CHAINS];
#pragma unroll
    for (int k = 0; k < CHAINS; k++)
        x[k] = (real)(get_global_id(0) + k);
    for (int trip = 0; trip < trips; trip++)
#pragma unroll
        for (int k = 0; k < 8 * CHAINS; k++)
            x[k % CHAINS] = x[k % CHAINS] * factor + factor;
#pragma unroll
    for (int k = 1; k < CHAINS; k++)
        x[0] += x[k];
    ((global unit *)out)[get_global_id(0)] = x[0];
}

/* A work-item takes 16 bytes at a time. */
kernel void memory_fill(global float4 *data)
{
    data[get_global_id(0)] = (float)get_global_id(0);
}

kernel void memory_update(global float4 *data)
{
    data[get_global_id(0)] += 1.0f;
}

/* Reads from eight places, and never finds what it would write for. */
kernel void memory_read(global float4 *data)
{
    float4 sum = 0;
#pragma unroll
    for (size_t k = 0; k < 8; k++)
        sum += data[k * get_global_size(0) + get_global_id(0)];
    if (sum.x + sum.y + sum.z + sum.w < 0)
        data[0] = sum;
}
