/* A work-group of GROUP items, a power of two, multiplies one row. Rows end in zeros, up to a
 * `stride` of whole vectors. */
kernel void gemv(global const real8 *matrix, global const real8 *vector, global real *result,
                 ulong stride)
{
    local real sums[GROUP];
    size_t item = get_local_id(0), row = get_group_id(0);
    real8 sum = 0;
    for (size_t j = item; j < stride / 8; j += GROUP)
        sum += matrix[row * (stride / 8) + j] * vector[j];
    sums[item] = dot(sum.lo + sum.hi, (real4)(1));
    for (size_t width = GROUP / 2; width; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width)
            sums[item] += sums[item + width];
    }
    if (item == 0)
        result[row] = sums[0];
}
