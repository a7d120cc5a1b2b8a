(** Contracts, rules and copies, and what `prove` shows of each rule alone.

    Numbers are filled in: `imm` with the number 4 is one nonterminal, and `addimm` with c = 4 is
    one rule. So a specification is a set of rules, and a `when` says which belong to it. *)

From Backstop Require Export Machine.

Class Contracts {operators : Operators} {machine : Machine} := {
  (** A nonterminal at one type, in one shape. *)
  nonterminal : Type;
  (** The flags and reserved registers that it relies on besides its register fields. *)
  named : nonterminal -> list register;
  (** How the contents of its fields, and then of those, stand for a number. *)
  says : nonterminal -> list word -> Z -> Prop;
  (** Of a memory operand, that number is the address of a value of this type. *)
  in_memory : nonterminal -> option type;
  (** `variables in N`. *)
  home : variable -> nonterminal;
  home_is_not_in_memory : forall x, in_memory (home x) = None;
}.

(** A rule's registers are numbered slots. Any two may be given one register. *)
Definition assignment := nat -> register.

Section Rules.
Context `{contracts : Contracts}.

Definition meets (k : nonterminal) (contents : list word) (m : memory) (v : Z) : Prop :=
  match in_memory k with
  | None => says k contents v
  | Some t => exists address, says k contents address /\ load t address m = Some v
  end.

(** A nonterminal, and the slot of each of its register fields. *)
Definition use := (nonterminal * list nat)%type.

Definition registers_of (R : assignment) (u : use) : list register :=
  map R (snd u) ++ named (fst u).

Definition holds (R : assignment) (s : state word) (m : memory) (u : use) (v : Z) : Prop :=
  meets (fst u) (map (registers s) (registers_of R u)) m v.

(** A variable that a rule reads is an operand of the variable's nonterminal, and a rule that
    assigns a variable yields that nonterminal. A chain rule's pattern is [Var 0]. *)
Inductive job :=
| Yields (pattern : tree) (result : use)
| Does (pattern : command) (following : option label). (* the label known to come next *)

Record rule := {
  operands : list use;
  job_of : job;
  (** Classes, `pin`, `tie`, `apart`, and that a `temp` shares with nothing. *)
  allows : assignment -> bool;
  (** The slots of a new result, of a variable assigned, and of temps. *)
  writes : list nat;
  clobbers : list register;
  emit : assignment -> list instruction;
}.

Definition may_change (r : rule) (R : assignment) : list register := map R (writes r) ++ clobbers r.

(** A move, a spill or a reload. *)
Record copy := {
  source : location;
  target : location;
  scratch : list register;
  copy_code : list instruction;
}.

Definition overwritten (c : copy) : list register :=
  match target c with Reg r => r :: scratch c | Slot _ => scratch c end.

(** ** The obligations *)

Definition lies_in (m : memory) (s : state word) : Prop :=
  forall a b, m a = Some b -> bytes s a = Some b.

(** The objects are now [m], and every other byte is as it was. *)
Definition leaves_objects (m : memory) (s s' : state word) : Prop :=
  forall a, bytes s' a = match m a with Some b => Some b | None => bytes s a end.

(** The code leaves by the IR's label, or falls through to it if it is known to come next. *)
Definition leaves_for (following target exit : option label) : Prop :=
  exit = target \/ exit = None /\ following = target.

(** Memory may hold no more than the tree touches, so code that never traps touches no more. *)
Definition rule_is_proved (r : rule) : Prop :=
  forall R s m inputs,
    allows r R = true -> settled s -> lies_in m s -> Forall2 (holds R s m) (operands r) inputs ->
    let operand i := nth i inputs 0%Z in
    let harms_nothing m' s' :=
      leaves_objects m' s s' /\ settled s' /\ changes_only (may_change r R) s s' in
    match job_of r with
    | Yields pattern result =>
        forall v, eval operand m pattern = Some v ->
        always (emit r R) s (fun s' exit =>
          exit = None /\ holds R s' m result v /\ harms_nothing m s')
    | Does pattern following =>
        forall m' target, obey operand m pattern = Some (m', target) ->
        always (emit r R) s (fun s' exit => leaves_for following target exit /\ harms_nothing m' s')
    end.

Definition copy_is_proved (c : copy) : Prop :=
  forall s, settled s -> (forall a, in_slot a -> bytes s a <> None) ->
  let written := match target c with Reg _ => [] | Slot i => slot_bytes i end in
  always (copy_code c) s (fun s' exit =>
    exit = None /\ content s' (target c) = content s (source c) /\
    settled s' /\ changes_only (overwritten c) s s' /\
    forall a, if in_dec Z.eq_dec a written then bytes s' a <> None else bytes s' a = bytes s a).

Record specification := { has_rule : rule -> Prop; has_copy : copy -> Prop }.

Definition is_proved (spec : specification) : Prop :=
  (forall r, has_rule spec r -> rule_is_proved r) /\
  (forall c, has_copy spec c -> copy_is_proved c).

End Rules.
