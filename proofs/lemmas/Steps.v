(** What each step does, and how steps compose. *)

From Coq Require Import Lia.
From Backstop Require Import Procedure Trees Places.

Lemma always_weaken {machine : Machine} code : forall s (P Q : state word -> option label -> Prop),
  always code s P -> (forall s exit, P s exit -> Q s exit) -> always code s Q.
Proof.
  induction code as [ | i code IH]; cbn; intros s P Q A W; auto.
  intros choice. specialize (A choice). destruct (execute i choice s); eauto.
Qed.

Lemma always_blocks_weaken {machine : Machine} p n :
  forall l s (P Q : state word -> option label -> Prop),
  always_blocks p n l s P -> (forall s reached, P s reached -> Q s reached) ->
  always_blocks p n l s Q.
Proof.
  induction n; cbn; intros l s P Q A W; auto.
  destruct (nth_error p l) as [[code returns] | ]; trivial.
  apply (always_weaken _ _ _ _ A). intros s' [ | ]; destruct returns; eauto.
Qed.

Lemma always_app {machine : Machine} first rest Q : forall s,
  always first s (fun s exit => exit = None /\ always rest s Q) -> always (first ++ rest) s Q.
Proof.
  induction first as [ | i first IH]; cbn; intros s A; [apply A | ].
  intros choice. specialize (A choice). destruct (execute i choice s); auto. now destruct A.
Qed.

Section Steps.
Context `{contracts : Contracts}.

Definition leads (steps : list step) (L : live) (s : state word) (post : live -> _ -> _ -> Prop) :=
  keeps_apart steps L = true ->
  always (code steps) s (fun s' exit =>
    changes_only (flat_map changed steps) s s' /\ post (after steps L) s' exit).

Lemma leads_weaken steps L s (P Q : live -> _ -> _ -> Prop) :
  leads steps L s P -> (forall L s exit, P L s exit -> Q L s exit) -> leads steps L s Q.
Proof. intros A W K. apply (always_weaken _ _ _ _ (A K)). intuition. Qed.

Lemma keeps_apart_app first rest : forall L,
  keeps_apart (first ++ rest) L = keeps_apart first L && keeps_apart rest (after first L).
Proof. induction first; intros L; cbn; trivial. now rewrite IHfirst, andb_assoc. Qed.

Lemma leads_app first rest L s P Q :
  leads first L s (fun L s exit => exit = None /\ P L s) ->
  (forall L s, P L s -> leads rest L s Q) ->
  leads (first ++ rest) L s Q.
Proof.
  intros A B K. rewrite keeps_apart_app in K. apply andb_prop in K as [K1 K2].
  unfold code, after. rewrite !flat_map_app, fold_left_app.
  apply always_app, (always_weaken _ _ _ _ (A K1)). intros s1 exit (C1 & E & p). split; trivial.
  apply (always_weaken _ _ _ _ (B _ _ p K2)). intros s2 exit2 (C2 & q). split; trivial.
  intros r N. rewrite in_app_iff in N. rewrite C2, C1; tauto.
Qed.

Lemma leads_one step L s (post : live -> _ -> _ -> Prop) :
  (finds L step = true ->
   always (match step with Apply r R => emit r R | Copy c => copy_code c | _ => [] end) s
     (fun s' exit => changes_only (changed step) s s' /\ post (next L step) s' exit)) ->
  leads [step] L s post.
Proof. unfold leads. cbn [keeps_apart code flat_map]. now rewrite andb_true_r, !app_nil_r. Qed.

Lemma read_step x L w stack s : tracks L w stack s ->
  leads [Read x] L s (fun L s exit =>
    exit = None /\ exists words, meets (home x) words (objects w) (values w x) /\
    tracks L w (words :: stack) s).
Proof.
  intros [V P]. apply leads_one. cbn.
  destruct (place_of x _) as [p | ] eqn:F; [intros _ | discriminate].
  destruct (proj2 (proj2 V) x p (place_of_in _ _ _ F)) as (words & H & C).
  repeat split. exists words. unfold meets. rewrite home_is_not_in_memory.
  split; [ | split]; cbn; auto.
Qed.

Lemma define_step x v L w words stack s :
  meets (home x) words (objects w) v -> tracks L w (words :: stack) s ->
  leads [Define x] L s (fun L s exit =>
    exit = None /\
    tracks L (World (fun y => if y =? x then v else values w y) (objects w)) stack s).
Proof.
  unfold meets. rewrite home_is_not_in_memory. intros C ((S & O & V) & P).
  apply leads_one. intros _. cbn. split; [easy | ]. split; trivial.
  inversion_clear P. split; [split; [ | split] | ]; trivial. cbn.
  intros y' p [[= <- <-] | (I & N%negb_true_iff)%filter_In].
  - rewrite Nat.eqb_refl. eauto.
  - cbn in N. rewrite N. auto.
Qed.

Lemma copy_step c L w stack s : copy_is_proved c -> tracks L w stack s ->
  leads [Copy c] L s (fun L s exit => exit = None /\ tracks L w stack s).
Proof.
  destruct w as [env m]. intros proved T. pose proof T as ((S & O & _) & _). cbn in O.
  apply leads_one. intros _. eapply always_weaken; [apply proved; trivial; apply O | ].
  intros s' exit (E & copied & S' & C & B). split; [ | split]; trivial.
  revert T. apply tracks_everywhere; trivial.
  - intros w h H l [I | (I & N)%in_without]%in_app_or.
    + destruct (among (source c) h) eqn:A; [destruct I as [<- | []] | easy].
      rewrite copied. now apply H, among_spec.
    + rewrite <- (H l I). apply not_in_cons in N as [other N]. apply (content_is_kept _ _ _ _ C N).
      intros i a -> A. specialize (B a). destruct (in_dec _ a _) as [W | ]; trivial.
      destruct (target c) as [ | j]; [easy | ]. now rewrite (slots_are_apart _ _ _ A W) in other.
  - intros a. specialize (B a). destruct (in_dec _ a _) as [W | ]; [ | rewrite B; apply O].
    assert (in_slot a) by (destruct (target c) as [ | j]; [easy | now exists j]).
    split; [ | easy]. split; trivial. now apply O.
Qed.

(** ** Rules *)

Definition are_met (m : memory) (kinds : list nonterminal) (wordss : list (list word)) (inputs :
  list Z) :=
  length kinds = length wordss /\ Forall2 (fun '(k, words) v =>
    meets k words m v) (combine kinds wordss) inputs.

Lemma operands_hold R s m uses : forall inputs,
  are_met m (map fst uses) (map (map (registers s)) (map (registers_of R) uses)) inputs ->
  Forall2 (holds R s m) uses inputs.
Proof.
  intros inputs [_ F]. revert inputs F. induction uses; intros inputs F; inversion_clear F; auto.
Qed.

(** The heart of the matter. What a rule was proved to do from a state with its operands in their
    registers, it does here; [g] has the words that it leaves. If it has no code, that state is
    made up, and the words stay where they were. *)
Lemma apply_step r R L env m m' wordss inputs stack s (P :
  (register -> word) -> option label -> Prop) :
  are_met m (map fst (operands r)) wordss inputs ->
  tracks L (World env m) (rev wordss ++ stack) s ->
  (forall a, m' a = None <-> m a = None) -> finds L (Apply r R) = true ->
  (forall s, allows r R = true -> settled s -> lies_in m s ->
    Forall2 (holds R s m) (operands r) inputs ->
   always (emit r R) s (fun s' exit =>
     P (registers s') exit /\ leaves_objects m' s s' /\ settled s' /\
     changes_only (may_change r R) s s')) ->
  let lost := map Reg (changed (Apply r R)) in
  let rest := Live (variables L) (skipn (length (operands r)) (pending L)) in
  always (emit r R) s (fun s' exit =>
    changes_only (changed (Apply r R)) s s' /\
    tracks (everywhere (without lost) rest) (World env m') stack s' /\
    exists g, P g exit /\
      forall f, is_held s' (g f)
        (if among (Reg f) lost then [Reg f] else without lost (holders_in (wanted r R L) f))).
Proof.
  intros met (V & T) extent ((allowed & lengths)%andb_prop & found)%andb_prop proved lost rest.
  destruct (list_eq_dec _ _ _) as [sizes | ]; [clear lengths | discriminate].
  rewrite forallb_forall in found. pose proof V as (S & O & _). cbn in O.
  apply Forall2_app_inv_l in T as (top & below & T & B & split).
  assert (count : length (operands r) = length top).
  { rewrite <- (Forall2_same_length T), rev_length, <- (proj1 met). now rewrite map_length. }
  assert (T' : Forall2 (Forall2 (is_held s)) wordss (taken r L)).
  { unfold taken. rewrite split, count, firstn_app, Nat.sub_diag, firstn_all, app_nil_r.
    rewrite <- (rev_involutive wordss). now apply Forall2_rev. }
  assert (others : tracks rest (World env m) stack s).
  { split; trivial. cbn. now rewrite split, count, skipn_app, Nat.sub_diag, skipn_all. }
  destruct (pairs_up _ _ _ _ T' sizes) as (supplied & regs & regroup).
  rewrite <- flat_map_concat_map in *. fold (wanted r R L) in supplied, regs.
  destruct (stand_ins _ _ _ supplied) as (g & G & same).
  { intros each [ | I]%found%orb_prop; auto. destruct (emit r R); [ | discriminate].
    apply andb_prop in I as [_ I%Nat.leb_le]. auto. }
  assert (held : forall f, is_held s (g f) (holders_in (wanted r R L) f)).
  { intros f. apply holders_in_sound; [now rewrite G | ].
    intros N. apply same. intros h I. destruct N. exact (in_map fst _ _ I). }
  rewrite regs in G. subst lost. cbn [changed]. destruct (emit r R) as [ | i more] eqn:E.
  - destruct (proved (State g (bytes s))) as (p & B' & _); trivial.
    + intros f w C. cbn. rewrite same; auto. intros h [ | I]%found%orb_prop; trivial.
      unfold stands_in in I. cbn in I. now rewrite C in I.
    + exact (objects_lie_in _ _ O).
    + apply operands_hold. cbn. now rewrite regroup.
    + destruct (rule_spares_slots [] m m' s s) as [O' K]; try easy.
      split; [easy | ]. split; [revert others; now apply tracks_everywhere | ].
      exists g. split; trivial. intros f. apply K, held.
  - assert (real : forall f, g f = registers s f).
    { intros f. apply same. intros h I%found. now rewrite orb_false_r in I. }
    eapply always_weaken.
    + apply proved; auto using objects_lie_in. apply operands_hold.
      rewrite regroup; trivial. rewrite <- G. now apply map_ext.
    + intros s' exit (p & B' & S' & C).
      destruct (rule_spares_slots _ _ _ _ _ O extent B' C) as [O' K].
      split; trivial. split; [revert others; now apply tracks_everywhere | ].
      exists (registers s'). split; trivial. intros f. destruct (among _ _) eqn:A.
      * now intros ? [<- | []].
      * rewrite C, <- real; [apply K, held | ]. intros I%(in_map Reg)%among_spec. congruence.
Qed.

Lemma yield_step r R pattern result v L w wordss inputs stack s :
  rule_is_proved r -> job_of r = Yields pattern result ->
  eval (fun i => nth i inputs 0%Z) (objects w) pattern = Some v ->
  are_met (objects w) (map fst (operands r)) wordss inputs -> tracks L w (rev wordss ++ stack) s ->
  leads [Apply r R] L s (fun L s exit =>
    exit = None /\ exists words, meets (fst result) words (objects w) v /\
    tracks L w (words :: stack) s).
Proof.
  destruct w as [env m]. intros proved J E met T. apply leads_one. intros F. eapply always_weaken.
  - apply (apply_step r R L env m m wordss inputs stack s
      (fun g exit => exit = None /\ meets (fst result) (map g (registers_of R result)) m v));
        try easy.
    intros s0 A S M H. specialize (proved R s0 m inputs A S M H). rewrite J in proved.
    apply (always_weaken _ _ _ _ (proved v E)). tauto.
  - intros s' exit (C & (V & P) & g & (X & M) & H). split; [ | split]; trivial.
    exists (map g (registers_of R result)). split; trivial. unfold next. rewrite J.
    split; trivial. constructor; trivial. clear M.
    induction (registers_of R result); constructor; auto.
Qed.

Lemma command_step r R pattern following m' target L w wordss inputs stack s :
  rule_is_proved r -> job_of r = Does pattern following ->
  obey (fun i => nth i inputs 0%Z) (objects w) pattern = Some (m', target) ->
  are_met (objects w) (map fst (operands r)) wordss inputs -> tracks L w (rev wordss ++ stack) s ->
  leads [Apply r R] L s (fun L s exit =>
    leaves_for following target exit /\ tracks L (World (values w) m') stack s).
Proof.
  destruct w as [env m]. intros proved J E met T. apply leads_one. intros F. eapply always_weaken.
  - apply (apply_step r R L env m m' wordss inputs stack s (fun _ => leaves_for following target));
      trivial.
    { exact (obey_keeps_extent _ _ _ _ _ E). }
    intros s0 A S M H. specialize (proved R s0 m inputs A S M H). rewrite J in proved.
    exact (proved _ _ E).
  - intros s' exit (C & T' & _ & X & _). unfold next. rewrite J. auto.
Qed.

End Steps.
