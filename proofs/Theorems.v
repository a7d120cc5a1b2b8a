(** From proved rules to proved code, for any machine and any specification.

    To see what is claimed, read model/ and these statements. lemmas/ only serves their proofs. *)

From Backstop Require Export Procedure.
From Backstop Require Import Covers.

(** Any cover of a defined statement, under any assignment that keeps live values apart, has the
    statement's effect on variables, memory and control. It never traps, and no other byte outside
    the spill slots changes, nor any register that its rules do not declare. *)
Theorem statement_is_compiled_correctly `{contracts : Contracts} :
  forall spec, is_proved spec ->
  forall following statement steps, covers_statement spec following statement steps ->
  forall places, keeps_apart steps (Live places []) = true ->
  forall w w' target, perform w statement = Some (w', target) ->
  forall s, represents places w s ->
  always (code steps) s (fun s' exit =>
    represents (variables (after steps (Live places []))) w' s' /\
    leaves_for following target exit /\
    changes_only (flat_map changed steps) s s').
Proof.
  intros spec proved following statement steps C places K w w' target E s V.
  eapply Steps.always_weaken.
  - exact (statement_leads _ proved _ _ _ _ _ _ (Live places []) s C E (conj V (Forall2_nil _)) K).
  - intros s' exit (? & ? & ? & _). auto.
Qed.

(** For as many blocks as the IR's run is defined, the machine goes through as many, and is then at
    the same block with the same variables and memory, or has returned the same value. Since that is
    so for every [n], it loops for ever just where the IR does. *)
Theorem procedure_is_compiled_correctly `{contracts : Contracts} :
  forall spec, is_proved spec ->
  forall passed p, is_covered spec passed p ->
  forall result, forallb (is_allocated result p) p = true ->
  forall n l w w' position, run (map original p) n l w = Some (w', position) ->
  forall b s, nth_error p l = Some b -> represents (entry b) w s ->
  always_blocks (assembly p) n l s (fun s' reached =>
    changes_only (flat_map (fun b => flat_map changed (steps b)) p) s s' /\
    match position with
    | At l' =>
        reached = Some l' /\ exists b', nth_error p l' = Some b' /\ represents (entry b') w' s'
    | Returned v =>
        reached = None /\ represents [] w' s' /\ meets passed [registers s' result] (objects w') v
    end).
Proof. intros. now eapply procedure_leads; eauto. Qed.
