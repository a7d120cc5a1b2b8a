(** The examples' contracts. The toy specification has only the first two. *)

From Backstop Require Export Riscv.

Inductive kind :=
| r (* register for i32 holds r == sext(value) *)
| imm (c : Z) (* constant for i32 when -2048 <= value && value <= 2047 *)
| pointer (* register for ptr *)
| addr (offset : Z) (* address shape(base: register, offset: number) *)
| mem (offset : Z) (* memory for i32, of the same shape *)
| truth. (* flags shape holds t6 == sext(value) *)

#[export, refine] Instance contracts : Contracts := {
  nonterminal := kind;
  named k := match k with truth => [t6] | _ => [] end;
  says k contents v :=
    match k, contents with
    | (r | truth), [w] => number w = v /\ fits 32 v = true
    | imm c, [] => c = v /\ fits 12 c = true
    | pointer, [w] => number w = v
    | (addr offset | mem offset), [base] =>
        wrap 64 (number base + offset) = v /\ fits 12 offset = true
    | _, _ => False
    end;
  in_memory k := match k with mem _ => Some I32 | _ => None end;
  home _ := r;
}.
Proof. reflexivity. Defined.

(** The first [n] slots may be any registers, the same or not. *)
Definition any (n : nat) (R : assignment) : bool :=
  forallb (fun slot => is_register (R slot)) (seq 0 n).

(** The assignment of these registers to the slots in turn. *)
Definition on (chosen : list register) : assignment := fun slot => nth slot chosen zero.

(** Takes apart what a rule may assume. *)
Ltac assume :=
  intros R s m inputs allowed is_settled has_memory assumed; cbn in allowed, assumed;
  repeat match goal with
  | H : Forall2 _ _ _ |- _ => inversion H; subst; clear H
  | H : holds _ _ _ _ _ |- _ => unfold holds, meets in H; cbn in H
  | H : _ /\ _ |- _ => destruct H
  | H : exists _, _ |- _ => destruct H
  | H : _ && _ = true |- _ => apply andb_prop in H
  | H : is_register _ = true |- _ => apply is_register_high in H
  end; subst; unfold holds, meets; cbn.

Create HintDb riscv.
#[export] Hint Resolve put_settled put_changes_only objects_stay : riscv.
#[export] Hint Extern 1 (In _ _) => cbn; tauto : riscv.
#[export] Hint Extern 1 (changes_only _ ?s ?s) => easy : riscv.
#[export] Hint Extern 1 (_ < _)%nat => lia : riscv.

(** Shows what a rule owes, if its code only writes registers. *)
Ltac establish :=
  repeat match goal with H : fits 12 _ = true |- _ => rewrite H end;
  repeat split; auto with riscv; rewrite ?put_here by lia; try arithmetic.

Lemma by_rule_at spec rule R trees pattern result e k steps :
  job_of rule = Yields pattern result -> (fill trees pattern, fst result) = (e, k) ->
  are_all_in trees (holes pattern) -> has_rule spec rule ->
  covers_each spec trees (map fst (operands rule)) steps ->
  covers spec e k (steps ++ [Apply rule R]).
Proof. intros J [= <- <-] all has. exact (by_rule spec rule R pattern result trees steps has J all).
  Qed.

(** Covers a tree by [rule], which leaves its operands' [trees] to cover. *)
Ltac derive rule trees :=
  eapply (by_rule_at _ rule _ trees);
    [reflexivity | reflexivity | cbv; tauto | now repeat constructor | ].
