from jax import numpy
print(numpy.arange(5.0).dot(numpy.arange(5.0) + 2))
