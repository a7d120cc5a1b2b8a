(** From steps to covers of trees, statements, blocks and procedures. *)

From Backstop Require Import Procedure Trees Places Steps.

Scheme covers_induction := Minimality for covers Sort Prop
  with covers_each_induction := Minimality for covers_each Sort Prop.

Section Covers.
Context `{contracts : Contracts} (spec : specification) (proved : is_proved spec).

(** The operands below on [stack] are still there when these have been computed. *)
Lemma operands_lead w trees kinds steps : covers_each spec trees kinds steps ->
  forall inputs L stack s, evaluate_to (values w) (objects w) trees inputs -> tracks L w stack s ->
  leads steps L s (fun L s exit =>
    exit = None /\ exists wordss, are_met (objects w) kinds wordss inputs /\
    tracks L w (rev wordss ++ stack) s).
Proof.
  revert trees kinds steps. refine (covers_each_induction _ _ _ spec (fun e k steps =>
    forall v L stack s, eval (values w) (objects w) e = Some v -> tracks L w stack s ->
    leads steps L s (fun L s exit =>
      exit = None /\ exists words, meets k words (objects w) v /\
      tracks L w (words :: stack) s)) _ _ _ _ _ _).
  - intros x v L stack s [= <-]. apply read_step.
  - intros r R pattern result trees steps has J all _ IH v L stack s E T.
    destruct (operands_are_defined (values w) (objects w) _ _ all) as [inputs I].
    { apply holes_are_defined. congruence. }
    rewrite (eval_fill _ _ _ _ I) in E. apply (leads_app _ _ _ _ _ _ (IH _ _ _ _ I T)).
    intros L' s' (wordss & met & T'). eapply yield_step; eauto. now apply proved.
  - intros inputs L stack s I T _. inversion_clear I. repeat split. exists [].
    split; [split; cbn | ]; auto.
  - intros e k first trees kinds rest _ IH1 _ IH2 inputs L stack s I T.
    inversion_clear I as [ | ? v ? more E I'].
    apply (leads_app _ _ _ _ _ _ (IH1 _ _ _ _ E T)). intros L1 s1 (words & M & T1).
    apply (leads_weaken _ _ _ _ _ (IH2 _ _ _ _ I' T1)).
    intros L2 s2 exit (X & wordss & (N & met) & T2).
    split; trivial. exists (words :: wordss). cbn. rewrite <- app_assoc. split; trivial.
    split; cbn; auto.
  - intros c trees kinds steps has _ IH inputs L stack s I T.
    apply (leads_app [Copy c] _ _ _ _ _ (copy_step _ _ _ _ _ (proj2 proved _ has) T)). auto.
Qed.

Lemma tree_leads w e k steps v L stack s :
  covers_each spec [e] [k] steps -> eval (values w) (objects w) e = Some v -> tracks L w stack s ->
  leads steps L s (fun L s exit =>
    exit = None /\ exists words, meets k words (objects w) v /\ tracks L w (words :: stack) s).
Proof.
  intros C E T.
  eapply leads_weaken; [apply (operands_lead w _ _ _ C [v]); eauto; now repeat constructor | ].
  intros L' s' exit (X & [ | words [ | ]] & (N & met) & T'); try discriminate. inversion_clear met.
  eauto.
Qed.

Lemma statement_leads following st steps w w' target L s :
  covers_statement spec following st steps -> perform w st = Some (w', target) -> tracks L w [] s ->
  leads steps L s (fun L s exit => leaves_for following target exit /\ tracks L w' [] s).
Proof.
  intros [x e first C | r R pattern known trees first has J next all C] E T; cbn in E.
  - destruct (eval _ _ e) as [v | ] eqn:V; inversion_clear E.
    apply (leads_app _ _ _ _ _ _ (tree_leads _ _ _ _ _ _ _ _ C V T)). intros L' s' (words & M & T').
    apply (leads_weaken _ _ _ _ _ (define_step _ _ _ _ _ _ _ M T')). unfold leaves_for. tauto.
  - destruct (obey _ _ _) as [[m' l] | ] eqn:O; inversion E; subst.
    destruct (operands_are_defined (values w) (objects w) _ _ all) as [inputs I].
    { apply command_holes_are_defined. congruence. }
    rewrite (obey_fill _ _ _ _ I) in O.
    apply (leads_app _ _ _ _ _ _ (operands_lead _ _ _ _ C _ _ _ _ I T)).
    intros L' s' (wordss & met & T').
    eapply leads_weaken; [eapply command_step; eauto; now apply proved | ].
    unfold leaves_for. intuition congruence.
Qed.

Lemma block_leads passed following b steps : covers_block spec passed following b steps ->
  forall w w' position L s, run_block w b = Some (w', position) -> tracks L w [] s ->
  leads steps L s (fun L s exit =>
    match position, ending b with
    | At l, Some c =>
        In l (targets c) /\ leaves_for (Some following) (Some l) exit /\ tracks L w' [] s
    | Returned v, None =>
        exit = None /\ exists words, meets passed words (objects w') v /\ tracks L w' [words] s
    | _, _ => False
    end).
Proof.
  induction 1 as [st b first rest C _ IH | c steps C | e steps C]; intros w w' position L s E T.
  all: cbn [run_block] in E.
  - destruct (perform w st) as [[w1 [ | ]] | ] eqn:P; try discriminate.
    apply leads_app with (P := fun L s => tracks L w1 [] s); [ | eauto].
    apply (leads_weaken _ _ _ _ _ (statement_leads _ _ _ _ _ _ _ _ C P T)). unfold leaves_for.
    tauto.
  - destruct (perform w (Do c)) as [[w1 [l | ]] | ] eqn:P; inversion E; subst.
    apply (leads_weaken _ _ _ _ _ (statement_leads _ _ _ _ _ _ _ _ C P T)). intros. split; trivial.
    destruct c; cbn in *; repeat (destruct (eval _ _ _) || destruct (store _ _ _ _)); inversion P;
      auto.
    destruct (_ =? _)%Z; auto.
  - destruct (eval _ _ e) as [v | ] eqn:V; inversion E; subst.
    exact (tree_leads _ _ _ _ _ _ _ _ C V T).
Qed.

Lemma procedure_leads passed result p :
  is_covered spec passed p -> forallb (is_allocated result p) p = true ->
  forall s0 n l b w w' position s, nth_error p l = Some b -> represents (entry b) w s ->
  run (map original p) n l w = Some (w', position) ->
  let changed := flat_map (fun b => flat_map changed (steps b)) p in
  changes_only changed s0 s ->
  always_blocks (assembly p) n l s (fun s' reached =>
    changes_only changed s0 s' /\
    match position with
    | At l' =>
        reached = Some l' /\ exists b', nth_error p l' = Some b' /\ represents (entry b') w' s'
    | Returned v =>
        reached = None /\ represents [] w' s' /\ meets passed [registers s' result] (objects w') v
    end).
Proof.
  intros covered allocated s0. rewrite forallb_forall in allocated.
  induction n as [ | n IH]; intros l b w w' position s B V E changed C; cbn in E.
  { inversion E; subst. cbn. eauto. }
  rewrite (map_nth_error _ _ _ B) in E. cbn [always_blocks]. unfold assembly at 1.
  rewrite (map_nth_error _ _ _ B).
  destruct (run_block w (original b)) as [[w1 reached] | ] eqn:R; [ | discriminate].
  pose proof (nth_error_In _ _ B) as I. destruct (andb_prop _ _ (allocated b I)) as [K edges].
  eapply always_weaken; [apply (block_leads _ _ _ _ (covered l b B) _ _ _ (Live (entry b) []) s R
    (conj V (Forall2_nil _)) K) | ].
  intros s1 exit [C1 H]. assert (C' : changes_only changed s0 s1).
  { intros r N. rewrite C1, C; trivial. intros I'. apply N, in_flat_map. eauto. }
  destruct reached as [l1 | v], (ending (original b)); try easy.
  - destruct H as (target & X & V1 & _). rewrite forallb_forall in edges.
    specialize (edges _ target).
    destruct (nth_error p l1) as [b1 | ] eqn:B1; [ | discriminate].
    destruct X as [-> | [-> [= <-]]]; eapply IH; eauto using hands_over_sound.
  - destruct H as (-> & words & M & (S & O & _) & P). inversion E; subst.
    split; [ | split; [ | split]]; try easy.
    destruct (pending _) as [ | q]; inversion_clear P as [ | ? ? ? ? H _].
    pose proof (is_within_sound _ _ _ H _ edges) as W.
    inversion W as [ | word ? ? ? held none]; subst.
    inversion none; subst. now rewrite <- (held (Reg result) (in_eq _ _)) in M.
Qed.

End Covers.
