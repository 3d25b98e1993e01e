"""A stencil on whole arrays, a sparse solve, FFTs and an eigenproblem, in NumPy and SciPy."""

import sys

import numpy as np
from scipy import fft, linalg, sparse
from scipy.sparse.linalg import cg

random = np.random.default_rng(1)
line = sparse.diags([-1, 2, -1], [-1, 0, 1], shape=(300, 300))
laplacian = sparse.kronsum(line, line).tocsr()
total = 0.0
for _ in range(int(sys.argv[1])):
    u = random.random((1000, 1000))
    for _ in range(30):
        u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    total += cg(laplacian, np.ones(300 * 300), maxiter=200, atol=0)[0].mean()
    total += abs(fft.fft2(np.exp(u))[1, 1]) + linalg.eigh(u[:600, :600])[0][-1]
print("result", total)
