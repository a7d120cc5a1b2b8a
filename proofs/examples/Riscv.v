(** The operators and the RV64 instructions that the examples use. *)

From Coq Require Export Lia.
From Coq Require Import Eqdep_dec.
From Backstop Require Export Theorems.

Open Scope Z_scope.

(** ** Signed numbers of some bits *)

Definition fits (bits n : Z) : bool := (- 2 ^ (bits - 1) <=? n) && (n <? 2 ^ (bits - 1)).
Definition wrap (bits n : Z) : Z := (n + 2 ^ (bits - 1)) mod 2 ^ bits - 2 ^ (bits - 1).

Ltac arithmetic :=
  unfold fits, wrap in *; rewrite ?andb_true_iff, ?Z.leb_le, ?Z.ltb_lt in *; cbn in *;
  Z.div_mod_to_equations; lia.

Lemma wrap_fits n : fits 64 (wrap 64 n) = true.
Proof. arithmetic. Qed.

(** A register's content, as a signed number. *)
Record bits64 := { number : Z; number_fits : fits 64 number = true }.

Definition bits (n : Z) : bits64 := {| number_fits := wrap_fits n |}.

Lemma same_number a b : number a = number b -> a = b.
Proof. destruct a, b. cbn. intros <-. f_equal. apply UIP_dec, bool_dec. Qed.

(** ** The IR *)

Inductive width := I32 | I64.
Inductive operation := Plus (* .i32 *) | Less (* .i32 *) | AddrPlus.

Definition little_endian : list (option Z) -> Z :=
  fold_right (fun b rest => match b with Some b => b | None => 0 end + 256 * rest) 0.

#[export] Instance ir : Operators := {
  type := width;
  size t := match t with I32 => 4 | I64 => 8 end%nat;
  decode t bs := wrap (match t with I32 => 32 | I64 => 64 end) (little_endian bs);
  encode _ v i := v / 256 ^ i mod 256;
  operator := operation;
  unary _ _ := None;
  binary o a b :=
    Some match o with Plus => wrap 32 (a + b) | Less => Z.b2z (a <? b) | AddrPlus =>
      wrap 64 (a + b) end;
}.

(** ** The machine *)

Notation zero := 0%nat (only parsing).
Notation sp := 2%nat (only parsing).
Notation a0 := 10%nat (only parsing).
Notation a1 := 11%nat (only parsing).
Notation a2 := 12%nat (only parsing).
Notation a3 := 13%nat (only parsing).
Notation t6 := 31%nat (only parsing).

Inductive rv :=
| Li (d : register) (n : Z)
| Mv (d a : register)
| Add (d a b : register)
| Addw (d a b : register)
| Addiw (d a : register) (n : Z)
| Slt (d a b : register)
| Lw (d : register) (offset : Z) (base : register)
| Ld (d : register) (offset : Z) (base : register)
| Sw (a : register) (offset : Z) (base : register)
| Sd (a : register) (offset : Z) (base : register)
| Bnez (a : register) (l : label)
| J (l : label).

Definition put (s : state bits64) (d : register) (n : Z) : state bits64 :=
  State (fun r => if (r =? d)%nat && negb (d =? zero)%nat then bits n else registers s r) (bytes s).

Definition execute_rv (i : rv) (s : state bits64) : outcome bits64 :=
  let get r := number (registers s r) in
  let with_immediate n outcome := if fits 12 n then outcome else Trap in
  let read t d offset base := with_immediate offset
    match load t (wrap 64 (get base + offset)) (bytes s) with Some n => Next (put s d n) | None =>
      Trap end in
  let write t a offset base := with_immediate offset
    match store t (wrap 64 (get base + offset)) (get a) (bytes s) with
    | Some m => Next (State (registers s) m)
    | None => Trap
    end in
  match i with
  | Li d n => Next (put s d n)
  | Mv d a => Next (put s d (get a))
  | Add d a b => Next (put s d (get a + get b))
  | Addw d a b => Next (put s d (wrap 32 (get a + get b)))
  | Addiw d a n => with_immediate n (Next (put s d (wrap 32 (get a + n))))
  | Slt d a b => Next (put s d (Z.b2z (get a <? get b)))
  | Lw d offset base => read I32 d offset base
  | Ld d offset base => read I64 d offset base
  | Sw a offset base => write I32 a offset base
  | Sd a offset base => write I64 a offset base
  | Bnez a l => if get a =? 0 then Next s else Jump l s
  | J l => Jump l s
  end.

(** A frame of four slots. *)
Definition frame := 4096.
Definition frame_slot (i : nat) : list Z :=
  if (i <? 4)%nat then span I64 (frame + 8 * Z.of_nat i) else [].

Lemma in_frame_slot a i :
  In a (frame_slot i) -> (i < 4)%nat /\ frame + 8 * Z.of_nat i <= a < frame + 8 * Z.of_nat i + 8.
Proof.
  unfold frame_slot, span. destruct (Nat.ltb_spec i 4); [ | easy].
  intros (k & <- & K%in_seq)%in_map_iff. cbn in K. lia.
Qed.

#[export, refine] Instance riscv : Machine := {
  word := bits64;
  instruction := rv;
  execute i _ := execute_rv i;
  constant r := match r with zero => Some (bits 0) | sp => Some (bits frame) | _ => None end;
  slot_bytes := frame_slot;
  word_of bs := bits (little_endian bs);
}.
Proof. abstract (intros a i j I%in_frame_slot J%in_frame_slot; lia). Defined.

(** The registers that can be allocated: t6 is reserved. *)
Definition is_register (r : register) : bool := (5 <=? r)%nat && (r <? t6)%nat.

(** ** What writing a register does *)

Lemma put_here s d n : (2 < d)%nat -> number (registers (put s d n) d) = wrap 64 n.
Proof. intros D. cbn [put registers]. rewrite Nat.eqb_refl. now destruct d. Qed.

Lemma put_elsewhere s d n r : r <> d -> registers (put s d n) r = registers s r.
Proof. intros N%Nat.eqb_neq. cbn [put registers]. now rewrite N. Qed.

Lemma put_settled s d n : (2 < d)%nat -> settled s -> settled (put s d n).
Proof.
  intros D S r w C. rewrite put_elsewhere; auto. intros ->.
  now do 3 (destruct d as [ | d]; [lia | ]).
Qed.

Lemma put_changes_only changed s s' d n :
  In d changed -> changes_only changed s s' -> changes_only changed s (put s' d n).
Proof. intros I C r N. rewrite put_elsewhere; auto. congruence. Qed.

Lemma is_register_high r : is_register r = true -> (2 < r)%nat.
Proof. intros [R%Nat.leb_le _]%andb_prop. lia. Qed.

Lemma objects_stay m s s' : lies_in m s -> bytes s' = bytes s -> leaves_objects m s s'.
Proof. intros M E a. rewrite E. destruct (m a) eqn:A; auto. Qed.

Arguments fits : simpl never.
Arguments wrap : simpl never.
Arguments put : simpl never.
Arguments is_register : simpl never.
Arguments load : simpl never.
Arguments store : simpl never.
