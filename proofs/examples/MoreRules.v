(** What the toy lacks: addresses, memory operands, flags, temps and branches. *)

From Backstop Require Export Toy.

Close Scope Z_scope.

(* Content(v: Var) -> r(v) *)
Definition read := silent 1 (Var 0) [(r, [0])] (r, [0]).
(* s: ObjectAddr -> d: pointer *)
Definition address a : rule :=
  {| operands := []; job_of := Yields (Leaf a) (pointer, [0]);
     allows := any 1; writes := [0]; clobbers := []; emit R := [Li (R 0) a] |}.
(* AddrPlus(p: pointer, c: imm) -> addr(p, c) *)
Definition offset c :=
  silent 1 (Binary AddrPlus (Var 0) (Var 1)) [(pointer, [0]); (imm c, [])] (addr c, [0]).
(* Content(a: addr) -> mem(a.base, a.offset): the load is left to the rule that uses it. *)
Definition defer c := silent 1 (Content I32 (Var 0)) [(addr c, [0])] (mem c, [0]).
(* Plus(m: mem, b: r) -> d: r  temp t *)
Definition add_memory c : rule :=
  {| operands := [(mem c, [1]); (r, [2])]; job_of := Yields (Binary Plus (Var 0) (Var 1)) (r, [0]);
     allows R := any 4 R && forallb (fun slot => negb (R slot =? R 3)) [0; 1; 2];
     writes := [0; 3]; clobbers := []; emit R := [Lw (R 3) c (R 1); Addw (R 0) (R 3) (R 2)] |}.
(* Less(a: r, b: r) -> truth  clobbers t6 *)
Definition less : rule :=
  {| operands := [(r, [0]); (r, [1])]; job_of := Yields (Binary Less (Var 0) (Var 1)) (truth, []);
     allows := any 2; writes := []; clobbers := [t6]; emit R := [Slt t6 (R 0) (R 1)] |}.
(* Plus(a: truth, b: r) -> d: r *)
Definition add_truth :=
  to_register 2 (Binary Plus (Var 0) (Var 1)) [(truth, []); (r, [1])] (fun R =>
    [Addw (R 0) t6 (R 1)]).
(* Assign(a: addr, s: r) *)
Definition store_word c : rule :=
  {| operands := [(addr c, [0]); (r, [1])]; job_of := Does (Store I32 (Var 0) (Var 1)) None;
     allows := any 2; writes := []; clobbers := []; emit R := [Sw (R 1) c (R 0)] |}.
(* If(a: r, yes: Label, no: Label)  emit "bnez {a}, {yes}"  if !next(no) { "j {no}" } *)
Definition branch yes no (falls : bool) : rule :=
  {| operands := [(r, [0])]; job_of := Does (If (Var 0) yes no) (if falls then Some no else None);
     allows := any 1; writes := []; clobbers := []; emit R :=
       Bnez (R 0) yes :: if falls then [] else [J no] |}.
(* Goto(l: Label)  emit if !next(l) { "j {l}" } *)
Definition goto l (falls : bool) : rule :=
  {| operands := []; job_of := Does (Goto l) (if falls then Some l else None);
     allows := any 0; writes := []; clobbers := []; emit _ := if falls then [] else [J l] |}.

Inductive is_extended : rule -> Prop :=
| has_read : is_extended read
| has_address a : fits 64 a = true -> is_extended (address a)
| has_offset c : is_extended (offset c)
| has_defer c : is_extended (defer c)
| has_add_memory c : is_extended (add_memory c)
| has_less : is_extended less
| has_add_truth : is_extended add_truth
| has_store c : is_extended (store_word c)
| has_branch yes no falls : is_extended (branch yes no falls)
| has_goto l falls : is_extended (goto l falls)
| has_toy rule : is_toy rule -> is_extended rule.

Open Scope Z_scope.

Lemma access_on_machine t a m (s : state word) : lies_in m s -> accessible t a m = true ->
  accessible t a (bytes s) = true /\ map (bytes s) (span t a) = map m (span t a).
Proof.
  unfold accessible. intros M [-> A]%andb_prop. rewrite forallb_forall in A.
  split; [apply forallb_forall | apply map_ext_in]; intros b I%A.
  all: destruct (m b) eqn:E; now rewrite ?(M _ _ E).
Qed.

Lemma load_on_machine a m (s : state word) v :
  lies_in m s -> load I32 a m = Some v -> load I32 a (bytes s) = Some v /\ fits 32 v = true.
Proof.
  unfold load. intros M E. destruct (accessible _ a m) eqn:A; [ | easy].
  destruct (access_on_machine _ _ _ _ M A) as [-> ->]. split; trivial.
  injection E as <-. generalize (little_endian (map m (span (I32 : type) a))). intros. arithmetic.
Qed.

Lemma wrap_is_idle n : fits 32 n = true -> wrap 64 n = n.
Proof. intros. arithmetic. Qed.

Lemma more_rules_are_proved rule : is_extended rule -> rule_is_proved rule.
Proof.
  intros [ | | | | | | | | | | ? has]; [assume.. | now apply toy_is_proved].
  1-3, 7: intros ? [= <-]; establish.
  - intros v E. establish. eauto.
  - intros ? [= <-] _. edestruct load_on_machine as [loaded ?]; [eassumption.. | ].
    assert (R 2%nat <> R 3%nat) by now apply Nat.eqb_neq, negb_true_iff.
    cbn in loaded. rewrite loaded. establish. rewrite put_elsewhere by trivial.
    rewrite (wrap_is_idle y) by trivial. arithmetic.
  - intros ? [= <-]. destruct (_ <? _); establish.
  - intros m' l E _. unfold store in *. destruct (accessible _ _ m) eqn:A; [ | easy].
    set (written := span _ _) in *. clearbody written. injection E as <- <-.
    destruct (access_on_machine _ _ _ _ has_memory A) as [B _]. cbn in B. rewrite B.
    establish; [now left | ].
    intros a. cbn [bytes]. destruct (in_dec _ a _); trivial. destruct (m a) eqn:M; auto.
  - intros ? ? [= <- <-] _. unfold leaves_for. destruct falls, (_ =? 0); cbn; establish.
  - intros ? ? [= <- <-]. unfold leaves_for. destruct falls; cbn; establish.
Qed.
