(** Covers, and their code.

    A cover is written as its steps: each operand's from left to right, and then the rule. Copies
    may stand anywhere between. Here the registers are free; Assignment.v restricts them. *)

From Backstop Require Export Rules.

Section Cover.
Context `{contracts : Contracts}.

Inductive step :=
| Read (x : variable) (* the variable is the next operand *)
| Apply (r : rule) (R : assignment) (* the last operands give way to the rule's result *)
| Copy (c : copy)
| Define (x : variable). (* the last result is the variable from here on *)

Definition code : list step -> list instruction :=
  flat_map (fun s => match s with Apply r R => emit r R | Copy c => copy_code c | _ => [] end).

Variable spec : specification.

(** Each operand has a place in the pattern. *)
Definition are_all_in (operands : list tree) (holes : list nat) : Prop :=
  incl (seq 0 (length operands)) holes.

Inductive covers : tree -> nonterminal -> list step -> Prop :=
| by_variable x : covers (Var x) (home x) [Read x]
| by_rule r R pattern result trees steps :
    has_rule spec r -> job_of r = Yields pattern result -> are_all_in trees (holes pattern) ->
    covers_each trees (map fst (operands r)) steps ->
    covers (fill trees pattern) (fst result) (steps ++ [Apply r R])

with covers_each : list tree -> list nonterminal -> list step -> Prop :=
| no_more : covers_each [] [] []
| one_more e k first trees kinds rest :
    covers e k first -> covers_each trees kinds rest ->
    covers_each (e :: trees) (k :: kinds) (first ++ rest)
| copy_first c trees kinds steps :
    has_copy spec c -> covers_each trees kinds steps -> covers_each trees kinds (Copy c :: steps).

(** [next] is the label that really follows the statement's code, if one does. *)
Inductive covers_statement (next : option label) : statement -> list step -> Prop :=
| by_assigning x e steps :
    covers_each [e] [home x] steps -> covers_statement next (Assign x e) (steps ++ [Define x])
| by_command r R pattern following trees steps :
    has_rule spec r -> job_of r = Does pattern following -> following = None \/ following = next ->
    are_all_in trees (command_holes pattern) -> covers_each trees (map fst (operands r)) steps ->
    covers_statement next (Do (fill_command trees pattern)) (steps ++ [Apply r R]).

(** A result is returned as the nonterminal [passed]. *)
Inductive covers_block (passed : nonterminal) (next : label) : block -> list step -> Prop :=
| in_turn s b first rest :
    covers_statement None s first -> covers_block passed next b rest ->
    covers_block passed next (Then s b) (first ++ rest)
| at_last c steps :
    covers_statement (Some next) (Do c) steps -> covers_block passed next (Last c) steps
| by_returning e steps :
    covers_each [e] [passed] steps -> covers_block passed next (Return e) steps.

End Cover.
