(** A move, a spill and a reload that are proved. *)

From Backstop Require Export Nonterminals.

Close Scope Z_scope.

Definition plain_copy from to i :=
  {| source := from; target := to; scratch := []; copy_code := [i] |}.
Definition move s d := plain_copy (Reg s) (Reg d) (Mv d s).
Definition spill s i := plain_copy (Reg s) (Slot i) (Sd s (8 * Z.of_nat i) sp).
Definition reload i d := plain_copy (Slot i) (Reg d) (Ld d (8 * Z.of_nat i) sp).

Inductive is_copy : copy -> Prop :=
| has_move s d : is_register d = true -> is_copy (move s d)
| has_spill s i : (i <? 4) = true -> is_copy (spill s i)
| has_reload i d : (i <? 4) && is_register d = true -> is_copy (reload i d).

Open Scope Z_scope.

Lemma bytes_make_number v n : forall k,
  little_endian (map (fun i => Some (v / 256 ^ Z.of_nat i mod 256)) (seq k n)) =
    (v / 256 ^ Z.of_nat k) mod 256 ^ Z.of_nat n.
Proof.
  induction n as [ | n IH]; intros k; [now rewrite Z.mod_1_r | ].
  cbn [seq map]. change (little_endian (Some ?b :: ?rest)) with (b + 256 * little_endian rest).
  rewrite IH, !Nat2Z.inj_succ, !Z.pow_succ_r, Z.rem_mul_r, Z.div_div, (Z.mul_comm (256 ^ _)) by lia.
  easy.
Qed.

Lemma bits_of_bytes w : bits ((number w / 256 ^ 0) mod 256 ^ 8) = w.
Proof. apply same_number. rewrite Z.div_1_r. pose proof (number_fits w). cbn [bits number].
  arithmetic. Qed.

Lemma wrap_twice n : wrap 64 (wrap 64 n) = wrap 64 n.
Proof. arithmetic. Qed.

Lemma slot_is_accessible (s : state bits64) i :
  (i <? 4)%nat = true -> settled s -> (forall a, in_slot a -> bytes s a <> None) ->
  let a := frame + 8 * Z.of_nat i in
  fits 12 (8 * Z.of_nat i) = true /\ wrap 64 (number (registers s sp) + 8 * Z.of_nat i) = a /\
  frame_slot i = span I64 a /\ accessible I64 a (bytes s) = true.
Proof.
  intros I S mapped a. assert (E : frame_slot i = span I64 a) by (unfold frame_slot; now rewrite I).
  rewrite (S sp _ eq_refl : registers s sp = bits frame).
  assert (B : forallb (fun b => if bytes s b then true else false) (span I64 a) = true).
  { apply forallb_forall. intros b B. specialize (mapped b). destruct (bytes s b); trivial.
    destruct mapped; trivial. exists i. now rewrite <- E in B. }
  unfold accessible. rewrite B. now do 4 (destruct i as [ | i]; [easy | ]).
Qed.

Lemma copies_are_proved c : is_copy c -> copy_is_proved c.
Proof.
  intros [from d D%is_register_high | from i I | i d [I D%is_register_high]%andb_prop] s S mapped
    written choice.
  all: cbn [execute riscv execute_rv]; clear choice.
  - cbn. establish. apply same_number. rewrite put_here by lia.
    pose proof (number_fits (registers s from)). arithmetic.
  - destruct (slot_is_accessible s i I S mapped) as (-> & -> & E & A). unfold store. rewrite A.
    subst written.
    cbn [always spill plain_copy source target content slot_bytes riscv bytes word_of]. rewrite E.
    refine (conj eq_refl (conj _ (conj S (conj (fun _ _ => eq_refl) _))));
      [ | intros a; now destruct (in_dec _ a _)].
    set (v := number (@registers bits64 s from)). set (a := frame + _).
    rewrite (map_ext_in _ (fun b => Some (@encode ir I64 v (b - a)))) by
      (intros b; now destruct (in_dec _ b _)).
    unfold span. rewrite map_map, (map_ext _ (fun i => Some (v / 256 ^ Z.of_nat i mod 256))) by
      (intros; now rewrite Z.add_simpl_l).
    rewrite bytes_make_number. apply bits_of_bytes.
  - destruct (slot_is_accessible s i I S mapped) as (-> & -> & E & A). unfold load. rewrite A, <- E.
    split; [ | split; [ | now establish]]; trivial.
    apply same_number. etransitivity; [now apply put_here | apply wrap_twice].
Qed.
