(** The premises can fail: wrong rules are not proved, and a wrong assignment is refused. *)

From Backstop Require Import Toy.

Close Scope Z_scope.

(** A state with [x] in a1 and [y] in a2, and no memory. *)
Definition having (x y : Z) : state word :=
  State (fun r => bits match r with sp => frame | a1 => x | a2 => y | _ => 0%Z end) (fun _ => None).

Lemma having_is_settled x y : settled (having x y).
Proof. now intros [ | [ | [ | ]]] w [= <-]. Qed.

(** Runs the rule under [R], on operands with these values. *)
Ltac counterexample R x y inputs :=
  intros proved;
  assert (run := proved R (having x y) (fun _ => None) inputs eq_refl (having_is_settled x y));
  specialize (run ltac:(easy) ltac:(repeat constructor) _ eq_refl).

Definition sum := Binary Plus (Var 0) (Var 1).

(** `add` for `addw` does not extend the sum. *)
Theorem wrong_instruction :
  ~ rule_is_proved (to_register 3 sum [(r, [1]); (r, [2])] (fun R => [Add (R 0) (R 1) (R 2)])).
Proof.
  counterexample (on [a0; a1; a2]) (2 ^ 31 - 1)%Z 1%Z [2 ^ 31 - 1; 1]%Z.
  now destruct (run 0%Z) as (_ & [E _] & _).
Qed.

(** 2048 is no immediate. *)
Theorem bound_off_by_one :
  ~ rule_is_proved (to_register 2 (Binary Plus (Var 0) (Leaf 2048)) [(r, [1])] (fun R =>
    [Addiw (R 0) (R 1) 2048])).
Proof. counterexample (on [a0; a1]) 0%Z 0%Z [0%Z]. exact (run 0%Z). Qed.

(** This is right unless the result shares the second operand's register. *)
Theorem shared_register :
  ~ rule_is_proved (to_register 3 sum [(r, [1]); (r, [2])] (fun R =>
    [Mv (R 0) (R 1); Addw (R 0) (R 0) (R 2)])).
Proof.
  counterexample (on [a2; a1; a2]) 1%Z 2%Z [1; 2]%Z. now destruct (run 0%Z 0%Z) as (_ & [E _] & _).
Qed.

(** The result is right, but t6 is not declared. *)
Theorem undeclared_clobber :
  ~ rule_is_proved (to_register 1 (Leaf 1) [] (fun R => [Li t6 1; Mv (R 0) t6])).
Proof.
  counterexample (on [a0]) 0%Z 0%Z (@nil Z). destruct (run 0%Z 0%Z) as (_ & _ & _ & _ & same).
  assert (N : ~ In t6 [a0]) by now intros [ | []]. now apply same, (f_equal number) in N.
Qed.

(** Proved rules are not enough. This code for `a = 1 + 2` computes both operands in a1. *)
Definition overwriting :=
  [Apply (c2r 1) (on [a1]); Apply (c2r 2) (on [a1]); Apply add (on [a0; a1; a1]); Define 0].

Theorem overwriting_is_wrong_and_refused :
  always (code overwriting) (having 0 0) (fun s _ => number (registers s a0) = 4%Z) /\
  keeps_apart overwriting (Live [] []) = false.
Proof. now repeat intro || split. Qed.
