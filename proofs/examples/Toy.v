(** The toy specification, of seven rules for RISC-V, meets the premises. *)

From Backstop Require Export Nonterminals.

Close Scope Z_scope.

(** A rule over [slots] registers, whose result is a new one in slot 0. *)
Definition to_register slots pattern operands emit : rule :=
  {| operands := operands; job_of := Yields pattern (r, [0]);
     allows := any slots; writes := [0]; clobbers := []; emit := emit |}.

Definition silent slots pattern operands result : rule :=
  {| operands := operands; job_of := Yields pattern result;
     allows := any slots; writes := []; clobbers := []; emit _ := [] |}.

(* c: Const.i32 -> d: r  emit "li {d}, {c}" *)
Definition c2r c := to_register 1 (Leaf c) [] (fun R => [Li (R 0) c]).
(* c: Const.i32 -> imm  when -2048 <= c && c <= 2047 *)
Definition c2i c := silent 0 (Leaf c) [] (imm c, []).
(* c: imm -> d: r  emit "li {d}, {c}" *)
Definition i2r c := to_register 1 (Var 0) [(imm c, [])] (fun R => [Li (R 0) c]).
(* Content.i32(v: Var) -> d: r  emit "mv {d}, {v}" *)
Definition usepsr := to_register 2 (Var 0) [(r, [1])] (fun R => [Mv (R 0) (R 1)]).
(* Plus.i32(a: r, b: r) -> d: r  emit "addw {d}, {a}, {b}" *)
Definition add :=
  to_register 3 (Binary Plus (Var 0) (Var 1)) [(r, [1]); (r, [2])] (fun R =>
    [Addw (R 0) (R 1) (R 2)]).
(* Plus.i32(a: r, c: imm) -> d: r  emit "addiw {d}, {a}, {c}" *)
Definition addimm c :=
  to_register 2 (Binary Plus (Var 0) (Var 1)) [(r, [1]); (imm c, [])] (fun R =>
    [Addiw (R 0) (R 1) c]).
(* Assign.i32(v: Var, s: r)  emit "mv {v}, {s}" *)
Definition defpsr := to_register 2 (Var 0) [(r, [1])] (fun R => [Mv (R 0) (R 1)]).

Inductive is_toy : rule -> Prop :=
| has_c2r c : fits 32 c = true -> is_toy (c2r c)
| has_c2i c : fits 12 c = true -> is_toy (c2i c)
| has_i2r c : is_toy (i2r c)
| has_usepsr : is_toy usepsr
| has_add : is_toy add
| has_addimm c : is_toy (addimm c)
| has_defpsr : is_toy defpsr.

Definition toy : specification := {| has_rule := is_toy; has_copy _ := False |}.

Theorem toy_is_proved : is_proved toy.
Proof. split; [intros ? []; assume; intros ? [= <-]; establish | easy]. Qed.

(** ** `a = b + 4`, with b in a1 *)

#[local] Notation a := 0 (only parsing).
#[local] Notation b := 1 (only parsing).

Definition example := Assign a (Binary Plus (Var b) (Leaf 4)).
Definition places := [(b, [[Reg a1]])].
Definition its_steps := [
  Read b; Apply usepsr (on [a2; a1]);
  Apply (c2i 4) (on []);
  Apply (addimm 4) (on [a2; a2]);
  Apply defpsr (on [a0; a2]); Define a].

Lemma example_is_covered : covers_statement toy None example its_steps.
Proof.
  eassert (C : covers_statement toy None example _).
  { apply by_assigning, one_more, no_more.
    derive defpsr [Binary Plus (Var b) (Leaf 4)]. apply one_more, no_more.
    derive (addimm 4) [Var b; Leaf 4]. apply one_more, one_more, no_more.
    - derive usepsr [Var b]. apply one_more, no_more. exact (by_variable toy b).
    - derive (c2i 4) (@nil tree). apply no_more. }
  exact C.
Qed.

(** What the theorem then says, in the machine's own terms. *)
Theorem example_is_right w s : represents places w s ->
  always [Mv a2 a1; Addiw a2 a2 4; Mv a0 a2] s (fun s' exit =>
    exit = None /\ number (registers s' a0) = wrap 32 (values w b + 4) /\
    has_objects s' (objects w)).
Proof.
  intros start. eapply Steps.always_weaken.
  - exact (statement_is_compiled_correctly _ toy_is_proved _ _ _ example_is_covered places eq_refl w
      _ _ eq_refl s start).
  - intros s' exit ((_ & O & V) & X & _). split; [now destruct X | ]. split; trivial.
    destruct (V a [[Reg a0]]) as ([ | word [ | ]] & H & C); try easy; [now left | ].
    inversion_clear H as [ | ? ? ? ? held _]. rewrite <- (held (Reg a0) (in_eq _ _)) in C. apply C.
Qed.
