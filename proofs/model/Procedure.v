(** A compiled procedure, and when a machine's state stands for the IR's. *)

From Backstop Require Export Assignment.

Section Procedure.
Context `{contracts : Contracts}.

(** ** States *)

Definition is_held (s : state word) (w : word) (h : holders) : Prop :=
  forall l, In l h -> content s l = w.

(** The machine's memory is the IR's, with the spill slots beside it. *)
Definition has_objects (s : state word) (m : memory) : Prop :=
  forall a, (in_slot a -> m a = None /\ bytes s a <> None) /\ (~ in_slot a -> bytes s a = m a).

(** Besides, each live variable meets its contract wherever it is said to be. *)
Definition represents (vs : list (variable * place)) (w : world) (s : state word) : Prop :=
  settled s /\ has_objects s (objects w) /\
  forall x p, In (x, p) vs ->
    exists words, Forall2 (is_held s) words p /\ says (home x) words (values w x).

(** ** Procedures *)

Record compiled := { original : block; entry : list (variable * place); steps : list step }.

Fixpoint ending (b : block) : option command :=
  match b with Then _ rest => ending rest | Last c => Some c | Return _ => None end.

Definition targets (c : command) : list label :=
  match c with If _ yes no => [yes; no] | Goto l => [l] | Store _ _ _ => [] end.

Definition assembly (p : list compiled) : list (list instruction * bool) :=
  map (fun b => (code (steps b), if ending (original b) then false else true)) p.

Definition is_covered (spec : specification) (passed : nonterminal) (p : list compiled) : Prop :=
  forall l b, nth_error p l = Some b -> covers_block spec passed (S l) (original b) (steps b).

(** Live values are kept apart in [b] and on its edges, and what it returns is in [result]. *)
Definition is_allocated (result : register) (p : list compiled) (b : compiled) : bool :=
  let start := Live (entry b) [] in
  let finish := after (steps b) start in
  let enters l :=
    match nth_error p l with Some b => hands_over finish (entry b) | None => false end in
  keeps_apart (steps b) start &&
  match ending (original b) with
  | Some branch => forallb enters (targets branch)
  | None => is_within [[Reg result]] (hd [] (pending finish))
  end.

End Procedure.
