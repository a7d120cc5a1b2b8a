(** A procedure with a loop meets the premises, and so returns what the IR does.

<<
        Goto(again)
again:  cell = Plus(Content(cell), Plus(Less(n, 3), n))
        n = Plus(n, -1)
        If(n, again, done)
done:   Return(Plus(Content(cell), n))
>> *)

From Backstop Require Import MoreRules Copies.

Close Scope Z_scope.

Definition extended : specification := {| has_rule := is_extended; has_copy := is_copy |}.

Theorem extended_is_proved : is_proved extended.
Proof. exact (conj more_rules_are_proved copies_are_proved). Qed.

#[local] Notation n := 0 (only parsing).

Definition cell := Binary AddrPlus (Leaf 1024) (Leaf 4).
Definition in_cell := Content I32 cell.
Definition is_small := Binary Less (Var n) (Leaf 3).
Definition term := Binary Plus is_small (Var n).
Definition total := Binary Plus in_cell term.

Definition cell_in base :=
  [Apply (address 1024) (on [base]); Apply (c2i 4) (on []); Apply (offset 4) (on [base])].

Definition start := {|
  original := Last (Goto 1);
  entry := [(n, [[Reg a0]])];
  steps := [Copy (spill a0 0); Apply (goto 1 true) (on [])] |}.

(** While [term] is computed, the cell's address waits in a1, and the base of its load in a slot. *)
Definition again_with restore := {|
  original :=
    Then (Do (Store I32 cell total))
      (Then (Assign n (Binary Plus (Var n) (Leaf (-1)))) (Last (If (Var n) 1 2)));
  entry := [(n, [[Slot 0]])];
  steps :=
    cell_in a1 ++ cell_in a2 ++ [
    Apply (defer 4) (on [a2]); Copy (spill a2 1);
    Read n; Apply read (on [a3]); (* n is in no register *)
    Apply (c2r 3) (on [a2]); Copy (reload 0 a0); Apply less (on [a0; a2]);
    Read n; Apply add_truth (on [a0; a0])] ++ restore ++ [
    Apply (add_memory 4) (on [a0; a2; a0; a3]); Apply (store_word 4) (on [a1; a0]);
    Read n; Apply (c2i (-1)) (on []); Copy (reload 0 a0); Apply (addimm (-1)) (on [a0; a0]);
    Define n; Copy (spill a0 0); Read n; Apply (branch 1 2 true) (on [a0])] |}.

Definition done := {|
  original := Return (Binary Plus in_cell (Var n));
  entry := [(n, [[Reg a0]])];
  steps :=
    cell_in a1 ++ [
    Apply (defer 4) (on [a1]); Read n; Apply (add_memory 4) (on [a1; a1; a0; a2]);
    Copy (move a1 a0)] |}.

Definition loop := [start; again_with [Copy (reload 1 a2)]; done].

Lemma loop_is_allocated : forallb (is_allocated a0 loop) loop = true.
Proof. reflexivity. Qed.

(** Without the reload, the load would find 3 for its base. *)
Lemma lost_base_is_refused : is_allocated a0 loop (again_with []) = false.
Proof. reflexivity. Qed.

(** A second comparison overwrites the first one's flag. *)
Lemma lost_flag_is_refused :
  let compare := [Read n; Read n; Apply less (on [a0; a0])] in
  let add := [Apply add_truth (on [a1; a1])] in
  let one := [Apply (c2r 1) (on [a1])] in
  keeps_apart (compare ++ one ++ add) (Live (entry start) []) = true /\
  keeps_apart (compare ++ compare ++ one ++ add ++ add) (Live (entry start) []) = false.
Proof. split; reflexivity. Qed.

#[local] Ltac operand := eapply (one_more extended).
#[local] Ltac no_more := exact (no_more extended).
#[local] Ltac copy c := eapply (copy_first extended c); [now constructor | ].
#[local] Ltac variable := operand; [exact (by_variable extended n) | ].
#[local] Ltac leaf rule := operand; [derive rule (@nil tree); no_more | ].
#[local] Ltac cell :=
  operand; [derive (offset 4) [Leaf 1024; Leaf 4]; leaf (address 1024); leaf (c2i 4); no_more | ].
#[local] Ltac load := operand; [derive (defer 4) [cell]; cell; no_more | ].

Lemma loop_is_covered : is_covered extended r loop.
Proof.
  intros l b B. eassert (C : covers_block extended r 1 (original start) _).
  { apply at_last. eapply (by_command extended _ (goto 1 true) _ (Goto 1) _ []);
      [constructor | reflexivity | auto | easy | ].
    copy (spill a0 0). no_more. }
  eassert (C1 : covers_block extended r 2 (original (again_with [])) _).
  { apply in_turn; [ | apply in_turn; [apply by_assigning | apply at_last]].
    - eapply (by_command extended _ (store_word 4) _ (@Store ir I32 (Var 0) (Var 1)) _
        [cell; total]); [constructor | reflexivity | auto | cbv; tauto | ].
      cell. operand; [ | no_more]. derive (add_memory 4) [in_cell; term].
      load. copy (spill a2 1). operand; [ | copy (reload 1 a2); no_more].
      derive add_truth [is_small; Var n]. operand; [ | variable; no_more].
      derive less [Var n; Leaf 3]. operand; [derive read [Var n]; variable; no_more | ].
      leaf (c2r 3). copy (reload 0 a0). no_more.
    - operand; [ | no_more]. derive (addimm (-1)) [Var n; Leaf (-1)].
      variable. leaf (c2i (-1)). copy (reload 0 a0). no_more.
    - eapply (by_command extended _ (branch 1 2 true) _ (If (Var 0) 1 2) _ [Var n]);
        [constructor | reflexivity | auto | cbv; tauto | ].
      copy (spill a0 0). variable. no_more. }
  eassert (C2 : covers_block extended r 3 (original done) _).
  { apply by_returning. operand; [ | copy (move a1 a0); no_more].
    derive (add_memory 4) [in_cell; Var n]. load. variable. no_more. }
  destruct l as [ | [ | [ | [ | ]]]]; inversion_clear B; [exact C | exact C1 | exact C2].
Qed.

(** ** One run: n is 5, and the cell is 0 *)

Open Scope Z_scope.

Definition zeros (low high : Z) (rest : memory) : memory :=
  fun a => if (low <=? a) && (a <? high) then Some 0 else rest a.

Definition before := World (fun _ => 5) (zeros 1028 1032 (fun _ => None)).
Definition machine_before : state word :=
  State (fun r => bits match r with sp => frame | a0 => 5 | _ =>
    0 end) (zeros frame (frame + 32) (objects before)).

Lemma in_frame a : in_slot a <-> frame <= a < frame + 32.
Proof.
  split; [intros [i I%in_frame_slot]; lia | intros A].
  exists (Z.to_nat ((a - frame) / 8)). cbn [slot_bytes riscv]. unfold frame_slot.
  destruct (Nat.ltb_spec (Z.to_nat ((a - frame) / 8)) 4); [ | Z.div_mod_to_equations; lia].
  apply in_map_iff. exists (Z.to_nat ((a - frame) mod 8)). rewrite in_seq. cbn [size ir].
  Z.div_mod_to_equations. lia.
Qed.

Lemma starts_alike : represents (entry start) before machine_before.
Proof.
  split; [now intros [ | [ | [ | ]]] w [= <-] | split].
  - intros a. rewrite in_frame. cbn [machine_before before bytes objects]. unfold zeros, frame.
    destruct (Z.leb_spec 4096 a), (Z.ltb_spec a (4096 + 32)), (Z.leb_spec 1028 a),
      (Z.ltb_spec a 1032).
    all: cbn [andb]; split; intros; now try lia.
  - intros x p [[= <- <-] | []]. exists [bits 5]. split; [ | now split].
    constructor; [now intros l [<- | []] | constructor].
Qed.

Lemma has_second {A B} (o : option (A * B)) b :
  option_map snd o = Some b -> exists a, o = Some (a, b).
Proof. destruct o as [[a ?] | ]; intros [= <-]. now exists a. Qed.

Theorem loop_returns_17 :
  always_blocks (assembly loop) 7 0 machine_before (fun s reached =>
    reached = None /\ number (registers s a0) = 17).
Proof.
  destruct (has_second (run (map original loop) 7 0 before) (Returned 17)) as [w ran].
  { vm_compute. reflexivity. }
  eapply Steps.always_blocks_weaken.
  - exact (procedure_is_compiled_correctly _ extended_is_proved r _ loop_is_covered a0
      loop_is_allocated
             _ _ _ _ _ ran start _ eq_refl starts_alike).
  - intros s reached (_ & left & _ & result & _). exact (conj left result).
Qed.
