# Dense algebra, tasks on two threads, garbage and exceptions.
using LinearAlgebra
a = [sin(i * j) for i in 1:300, j in 1:300]
tasks = [Threads.@spawn sum(length(string(i * k)) for i in 1:300_000) for k in 1:8]
caught = count(i -> try sqrt(-i); false catch; true end, 1:100)
println(sum(svdvals(a)), " ", sum(fetch, tasks), " ", caught)
