% Counts derangements by backtracking.
:- initialization(main, main).
main :-
    numlist(1, 9, Items),
    aggregate_all(count, (permutation(Items, Order), maplist(\==, Items, Order)), Count),
    print(Count), nl.
