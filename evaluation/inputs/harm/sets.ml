(* Balanced trees and exceptions, in OCaml's bytecode. *)
module Ints = Set.Make (Int)
let set = Ints.of_seq (List.to_seq (List.init 300_000 (fun i -> i * i mod 1_000_003)))
let found i = try Ints.find i set with Not_found -> 0
let () = print_int (List.fold_left (fun sum i -> sum + found i) 0 (List.init 500_000 Fun.id))
