%% Many processes that sort, on Erlang's schedulers and JIT.
-module(processes).
-mode(compile).
-export([main/1]).

main(_) ->
    Parent = self(),
    Sorted = fun(K) -> lists:sort([I * I * K rem 65537 || I <- lists:seq(1, 10000)]) end,
    Workers = [spawn(fun() -> Parent ! lists:nth(99, Sorted(K)) end) || K <- lists:seq(1, 300)],
    io:format("~p~n", [lists:sum([receive Value -> Value end || _ <- Workers])]).
