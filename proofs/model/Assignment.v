(** When a register assignment keeps live values apart.

    This is a calculation on names of registers and slots. It looks at no state, no value and no
    contract's meaning: it only follows where each live value lies from step to step. *)

From Backstop Require Export Cover.

Definition location_eq_dec (a b : location) : {a = b} + {a <> b}.
Proof. decide equality; apply Nat.eq_dec. Defined.

Definition among (l : location) (ls : list location) : bool :=
  if in_dec location_eq_dec l ls then true else false.

(** The locations that hold one word. It is lost when there are none. *)
Definition holders := list location.
(** The holders of each of a value's fields, and then of each register that its contract names. *)
Definition place := list holders.

Record live := Live {
  variables : list (variable * place);
  pending : list place; (* the operands that no rule has used yet, the last first *)
}.

Definition everywhere (f : holders -> holders) (L : live) : live :=
  Live (map (fun '(x, p) => (x, map f p)) (variables L)) (map (map f) (pending L)).

Definition without (lost : list location) : holders -> holders :=
  filter (fun l => negb (among l lost)).

Definition place_of (x : variable) (vs : list (variable * place)) : option place :=
  option_map snd (find (fun v => fst v =? x) vs).

Section Assignment.
Context `{contracts : Contracts}.

(** The registers that a step may change. *)
Definition changed (s : step) : list register :=
  match s with
  | Apply r R => if emit r R then [] else may_change r R
  | Copy c => overwritten c
  | _ => []
  end.

Definition taken (r : rule) (L : live) : list place :=
  rev (firstn (length (operands r)) (pending L)).

(** Each register that a rule reads, with the holders of the word that it expects there. *)
Definition wanted (r : rule) (R : assignment) (L : live) : list (register * holders) :=
  combine (flat_map (registers_of R) (operands r)) (concat (taken r L)).

Definition is_there (w : register * holders) : bool := among (Reg (fst w)) (snd w).

(** A rule that emits nothing needs no word in a register. The register then only stands in for the
    word, so it must be one that could hold anything, and stand in for no other. *)
Definition stands_in (all : list (register * holders)) (w : register * holders) : bool :=
  (if constant (fst w) then false else true) && (count_occ Nat.eq_dec (map fst all) (fst w) <=? 1).

(** Whether a step finds all that it needs. *)
Definition finds (L : live) (s : step) : bool :=
  match s with
  | Read x => if place_of x (variables L) then true else false
  | Apply r R =>
      let all := wanted r R L in
      allows r R &&
      (if list_eq_dec Nat.eq_dec (map (@length _) (map (registers_of R) (operands r)))
                                 (map (@length _) (taken r L)) then true else false) &&
      forallb (fun w => is_there w || if emit r R then stands_in all w else false) all
  | _ => true
  end.

(** The holders of what a rule reads in [r], or else of what is there anyway. *)
Definition holders_in (all : list (register * holders)) (r : register) : holders :=
  match filter (fun w => fst w =? r) all with [] => [Reg r] | found => flat_map snd found end.

Definition next (L : live) (s : step) : live :=
  let lost := map Reg (changed s) in
  match s with
  | Read x =>
      match place_of x (variables L) with
      | Some p => Live (variables L) (p :: pending L)
      | None => L
      end
  | Apply r R =>
      let unused := skipn (length (operands r)) (pending L) in
      let rest := everywhere (without lost) (Live (variables L) unused) in
      let field f :=
        if among (Reg f) lost then [Reg f] else without lost (holders_in (wanted r R L) f) in
      match job_of r with
      | Yields _ result => Live (variables rest) (map field (registers_of R result) :: pending rest)
      | Does _ _ => rest
      end
  | Copy c =>
      let gained h := if among (source c) h then [target c] else [] in
      everywhere (fun h => gained h ++ without (target c :: lost) h) L
  | Define x =>
      let others := filter (fun v => negb (fst v =? x)) (variables L) in
      Live ((x, hd [] (pending L)) :: others) (tl (pending L))
  end.

Definition after (steps : list step) (L : live) : live := fold_left next steps L.

Fixpoint keeps_apart (steps : list step) (L : live) : bool :=
  match steps with [] => true | s :: rest => finds L s && keeps_apart rest (next L s) end.

(** ** Between blocks *)

Fixpoint is_within (wanted found : place) : bool :=
  match wanted, found with
  | [], [] => true
  | w :: wanted, f :: found => forallb (fun l => among l f) w && is_within wanted found
  | _, _ => false
  end.

(** Each variable is wherever the block that is entered expects it. *)
Definition hands_over (L : live) (entry : list (variable * place)) : bool :=
  forallb (fun '(x, p) =>
    match place_of x (variables L) with Some q => is_within p q | None => false end) entry.

End Assignment.
