"""The longest Collatz chain, compiled by Numba for its threads."""

import numba


@numba.njit(parallel=True)
def longest(limit: int) -> int:
    best = 0
    for start in numba.prange(1, limit):
        n, steps = numba.int64(start), 0
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            steps += 1
        best = max(best, steps)
    return best


print(longest(500_000))
