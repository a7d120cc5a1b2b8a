(** What [live] says of a state stays true while code runs. *)

From Coq Require Import Lia.
From Backstop Require Import Procedure.

Lemma among_spec l ls : among l ls = true <-> In l ls.
Proof. unfold among. now destruct (in_dec _ l ls). Qed.

Lemma in_without l lost h : In l (without lost h) <-> In l h /\ ~ In l lost.
Proof. unfold without. now rewrite filter_In, negb_true_iff, <- not_true_iff_false, among_spec. Qed.

Lemma place_of_in x vs p : place_of x vs = Some p -> In (x, p) vs.
Proof.
  unfold place_of. destruct (find _ _) as [[y q] | ] eqn:F; [ | discriminate].
  apply find_some in F as [I E]. apply Nat.eqb_eq in E. cbn in *. intros [= <-]. now subst.
Qed.

Lemma Forall2_map_r {A B C} (P : A -> B -> Prop) (Q : A -> C -> Prop) f l l' :
  (forall a b, P a b -> Q a (f b)) -> Forall2 P l l' -> Forall2 Q l (map f l').
Proof. induction 2; cbn; auto. Qed.

Lemma Forall2_same_length {A B} {P : A -> B -> Prop} {l l'} :
  Forall2 P l l' -> length l = length l'.
Proof. induction 1; cbn; auto. Qed.

Lemma Forall2_rev {A B} (P : A -> B -> Prop) l l' : Forall2 P l l' -> Forall2 P (rev l) (rev l').
Proof. induction 1; cbn; auto using Forall2_app. Qed.

Section Places.
Context `{contracts : Contracts}.

(** [stack] has the words of each pending operand. *)
Definition tracks (L : live) (w : world) (stack : list (list word)) (s : state word) : Prop :=
  represents (variables L) w s /\ Forall2 (Forall2 (is_held s)) stack (pending L).

Lemma objects_lie_in s m : has_objects s m -> lies_in m s.
Proof.
  intros O a b E. destruct (O a) as [slot other]. rewrite other; trivial.
  intros S. destruct (slot S). congruence.
Qed.

Lemma tracks_everywhere f L env m m' stack s s' :
  (forall w h, is_held s w h -> is_held s' w (f h)) -> settled s' -> has_objects s' m' ->
  tracks L (World env m) stack s -> tracks (everywhere f L) (World env m') stack s'.
Proof.
  intros F S O ((_ & _ & V) & P). split; [split; [ | split] | ]; trivial; cbn.
  - intros x p I. apply in_map_iff in I as ([y q] & [= <- <-] & I).
    destruct (V _ _ I) as (words & H & C). exists words. eauto using Forall2_map_r.
  - revert P. apply Forall2_map_r. eauto using Forall2_map_r.
Qed.

Lemma content_is_kept changed s s' l :
  changes_only changed s s' -> ~ In l (map Reg changed) ->
  (forall i a, l = Slot i -> In a (slot_bytes i) -> bytes s' a = bytes s a) ->
  content s' l = content s l.
Proof.
  intros C N B. destruct l; cbn.
  - apply C. auto using in_map.
  - f_equal. apply map_ext_in. eauto.
Qed.

(** A rule that leaves the objects [m'], where they were [m], spares the spill slots. *)
Lemma rule_spares_slots changed m m' s s' :
  has_objects s m -> (forall a, m' a = None <-> m a = None) ->
  leaves_objects m' s s' -> changes_only changed s s' ->
  has_objects s' m' /\ forall w h, is_held s w h -> is_held s' w (without (map Reg changed) h).
Proof.
  intros O D B C.
  assert (K : forall a, in_slot a -> m' a = None /\ bytes s' a = bytes s a).
  { intros a S. assert (E : m' a = None) by now apply D, O. now rewrite B, E. }
  split.
  - intros a. split; intros S.
    + destruct (K a S) as [-> ->]. split; trivial. now apply O.
    + rewrite B. destruct (m' a) eqn:E; trivial. apply D in E. rewrite <- E. now apply O.
  - intros w h H l I. apply in_without in I as [I N]. rewrite <- (H l I).
    apply (content_is_kept _ _ _ _ C N). intros i a _ A. apply K. now exists i.
Qed.

Lemma is_within_sound s words q : Forall2 (is_held s) words q ->
  forall p, is_within p q = true -> Forall2 (is_held s) words p.
Proof.
  induction 1 as [ | w h words q H _ IH]; intros [ | h' p] W; try discriminate; constructor.
  all: apply andb_prop in W as [W1 W2]; auto.
  rewrite forallb_forall in W1. intros l I. now apply H, among_spec, W1.
Qed.

Lemma hands_over_sound L entry w s :
  hands_over L entry = true -> represents (variables L) w s -> represents entry w s.
Proof.
  unfold hands_over. rewrite forallb_forall. intros H (S & O & V). split; [ | split]; trivial.
  intros x p I. specialize (H _ I). cbn in H.
  destruct (place_of x (variables L)) as [q | ] eqn:Q; [ | discriminate].
  destruct (V x q (place_of_in _ _ _ Q)) as (words & W & C). eauto using is_within_sound.
Qed.

(** ** A rule's operands *)

Definition supplies s := Forall2 (fun w (each : register * holders) => is_held s w (snd each)).

(** Registers [g] with each word where the rule expects it, and the others as in [s]. *)
Lemma stand_ins s words all : supplies s words all ->
  (forall each, In each all ->
    is_there each = true \/ count_occ Nat.eq_dec (map fst all) (fst each) <= 1) ->
  exists g, map g (map fst all) = words /\
    (forall r, (forall h, In (r, h) all -> is_there (r, h) = true) -> g r = registers s r).
Proof.
  induction 1 as [ | w [r h] words all H _ IH]; intros T; [now exists (registers s) | ].
  destruct IH as (g & G & same).
  { intros each I. destruct (T each (in_cons _ _ _ I)) as [ | C]; auto.
    right. cbn -[Nat.eq_dec] in C. destruct (Nat.eq_dec r (fst each)); lia. }
  assert (there : is_there (r, h) = true -> w = registers s r).
  { intros I. symmetry. now apply (H (Reg r)), among_spec. }
  exists (fun r' => if Nat.eq_dec r r' then w else g r'). split.
  - cbn -[Nat.eq_dec]. f_equal; [now destruct (Nat.eq_dec r r) | ]. rewrite <- G. apply map_ext_in.
    intros r' I. destruct (Nat.eq_dec r r') as [<- | ]; trivial.
    apply (count_occ_In Nat.eq_dec) in I.
    assert (shared : forall h', In (r, h') ((r, h) :: all) -> is_there (r, h') = true).
    { intros h' I'. destruct (T _ I') as [ | C]; trivial. cbn -[Nat.eq_dec] in C.
      destruct (Nat.eq_dec r r); lia. }
    rewrite same, there; auto with datatypes.
  - intros r' A. destruct (Nat.eq_dec r r') as [<- | ]; auto with datatypes.
Qed.

Lemma holders_in_sound s g all : supplies s (map g (map fst all)) all ->
  forall r, (~ In r (map fst all) -> g r = registers s r) -> is_held s (g r) (holders_in all r).
Proof.
  intros S r other.
  assert (H : forall each, In each all -> is_held s (g (fst each)) (snd each)).
  { clear other. induction all; inversion_clear S; intros each []; subst; auto. }
  unfold holders_in. destruct (filter _ all) eqn:F.
  - intros ? [<- | []]. symmetry. apply other. intros (each & E & I)%in_map_iff.
    apply (@in_nil _ each). rewrite <- F. apply filter_In. now rewrite Nat.eqb_eq.
  - rewrite <- F. intros ? (each & (I & <-%Nat.eqb_eq)%filter_In & I')%in_flat_map.
    now apply (H each).
Qed.

Lemma pairs_up s (regs : list (list register)) wordss places :
  Forall2 (Forall2 (is_held s)) wordss places -> map (@length _) regs = map (@length _) places ->
  let all := combine (concat regs) (concat places) in
  supplies s (concat wordss) all /\ map fst all = concat regs /\
  forall g, map g (concat regs) = concat wordss -> map (map g) regs = wordss.
Proof.
  intros F. revert regs. induction F as [ | words p wordss places H _ IH]; intros [ | rs regs] [=].
  { repeat split. constructor. }
  destruct (IH regs) as (S & E & G); trivial. clear IH. cbn.
  revert rs H1. induction H as [ | w h words p H _ IH]; intros [ | r rs] [=]; cbn.
  { repeat split; trivial. intros g M. now rewrite G. }
  destruct (IH rs) as (S' & E' & G'); trivial. repeat split; [now constructor | congruence | ].
  intros g [= <- M]. specialize (G' g M). congruence.
Qed.

End Places.
