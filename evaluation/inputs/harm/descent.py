"""Gradient descent on a small network, compiled by JAX."""

import jax
import jax.numpy as jnp

x = jnp.sin(jnp.arange(512 * 32.0)).reshape(512, 32)
slope = jax.jit(jax.grad(lambda w: jnp.mean((jnp.tanh(x @ w).sum(1) - x[:, 0]) ** 2)))
w = jnp.eye(32)
for _ in range(300):
    w -= 0.01 * slope(w)
print(f"{w.sum():.3f}")
