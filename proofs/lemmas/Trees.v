(** A tree that a pattern matches means what the pattern means of its operands' values. *)

From Coq Require Import Lia.
From Backstop Require Import Cover.

Section Trees.
Context {operators : Operators} (env : variable -> Z) (m : memory).

Definition evaluate_to := Forall2 (fun e v => eval env m e = Some v).

Lemma eval_fill trees inputs : evaluate_to trees inputs ->
  forall p, eval env m (fill trees p) = eval (fun i => nth i inputs 0%Z) m p.
Proof.
  intros E p. induction p as [ | i | | | ]; cbn; rewrite ?IHp, ?IHp1, ?IHp2; trivial.
  revert i. induction E; intros [ | i]; cbn; auto.
Qed.

Lemma obey_fill trees inputs : evaluate_to trees inputs ->
  forall p, obey env m (fill_command trees p) = obey (fun i => nth i inputs 0%Z) m p.
Proof. intros E []; cbn; now rewrite ?(eval_fill _ _ E). Qed.

Definition is_defined trees i := eval env m (nth i trees (Leaf 0)) <> None.

Lemma holes_are_defined trees p :
  eval env m (fill trees p) <> None -> Forall (is_defined trees) (holes p).
Proof.
  induction p; cbn; intros D; auto.
  1, 2: apply IHp; intros E; now rewrite E in D.
  apply Forall_app. split; [apply IHp1 | apply IHp2]; intros E; rewrite E in D; auto.
  now destruct (eval env m (fill trees p1)).
Qed.

Lemma command_holes_are_defined trees p :
  obey env m (fill_command trees p) <> None -> Forall (is_defined trees) (command_holes p).
Proof.
  destruct p as [t a v | c | ]; cbn; intros D; auto.
  - apply Forall_app. split; apply holes_are_defined; intros E; rewrite E in D; auto.
    now destruct (eval env m (fill trees a)).
  - apply holes_are_defined. intros E. now rewrite E in D.
Qed.

Lemma operands_are_defined trees holes :
  are_all_in trees holes -> Forall (is_defined trees) holes ->
  exists inputs, evaluate_to trees inputs.
Proof.
  intros I D. apply (incl_Forall I) in D. clear I. rewrite Forall_forall in D.
  assert (A : forall e, In e trees -> eval env m e <> None).
  { intros e H. destruct (In_nth _ _ (Leaf 0) H) as (i & L & <-). apply D, in_seq. lia. }
  clear D. induction trees as [ | e trees IH]; [exists []; constructor | ].
  destruct IH as [inputs E]; [auto with datatypes | ].
  destruct (eval env m e) as [v | ] eqn:V; [ | now destruct (A e (in_eq _ _))].
  exists (v :: inputs). now constructor.
Qed.

Lemma obey_keeps_extent c m' target :
  obey env m c = Some (m', target) -> forall a, m' a = None <-> m a = None.
Proof.
  destruct c as [t p v | c | ]; cbn; intros E a.
  - destruct (eval env m p) as [address | ], (eval env m v); try discriminate.
    unfold store in E. destruct (accessible t address m) eqn:A; inversion_clear E.
    destruct (in_dec _ a _) as [I | ]; [ | tauto].
    apply andb_prop in A as [_ A]. rewrite forallb_forall in A. specialize (A a I).
    now destruct (m a).
  - destruct (eval env m c); now inversion E.
  - now inversion E.
Qed.

End Trees.
