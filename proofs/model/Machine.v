(** Any machine, and what it means that code always does something. *)

From Backstop Require Export Ir.

(** Flags are registers too. One that is narrower than a word ignores the rest. *)
Notation register := nat (only parsing).

Record state (word : Type) := State { registers : register -> word; bytes : memory }.
Arguments State {word}.
Arguments registers {word}.
Arguments bytes {word}.

(** An instruction traps if it does not assemble, or touches a byte that is not there. *)
Inductive outcome (word : Type) := Trap | Next (s : state word) | Jump (l : label) (s : state word).
Arguments Trap {word}.
Arguments Next {word}.
Arguments Jump {word}.

Class Machine := {
  word : Type;
  (** Code with local labels counts as one instruction. *)
  instruction : Type;
  (** The number decides whatever the machine leaves undefined. *)
  execute : instruction -> Z -> state word -> outcome word;
  (** What a zero register holds, and the frame's register while the procedure runs. *)
  constant : register -> option word;
  (** The frame's spill slots: their addresses, and the word that their bytes make. *)
  slot_bytes : nat -> list Z;
  word_of : list (option Z) -> word;
  slots_are_apart : forall a i j, In a (slot_bytes i) -> In a (slot_bytes j) -> i = j;
}.

Inductive location := Reg (r : register) | Slot (i : nat).

Section Machine.
Context {machine : Machine}.

Definition content (s : state word) (l : location) : word :=
  match l with Reg r => registers s r | Slot i => word_of (map (bytes s) (slot_bytes i)) end.

Definition in_slot (a : Z) : Prop := exists i, In a (slot_bytes i).

Definition settled (s : state word) : Prop := forall r w, constant r = Some w -> registers s r = w.

Definition changes_only (changed : list register) (s s' : state word) : Prop :=
  forall r, ~ In r changed -> registers s' r = registers s r.

(** No run of [code] from [s] traps, and each ends in a state and by a way out of which [post] is
    true. The way out is the label jumped to, or [None] for the end of the code. *)
Fixpoint always (code : list instruction) (s : state word)
    (post : state word -> option label -> Prop) : Prop :=
  match code with
  | [] => post s None
  | i :: rest => forall choice,
      match execute i choice s with
      | Trap => False
      | Next s => always rest s post
      | Jump l s => post s (Some l)
      end
  end.

(** The same for [n] blocks from [l]. A block's end falls into the next block, unless the block is
    marked as returning. [post] is given the block reached, or [None] after a return. *)
Fixpoint always_blocks (p : list (list instruction * bool)) (n : nat) (l : label) (s : state word)
    (post : state word -> option label -> Prop) : Prop :=
  match n, nth_error p l with
  | 0, _ => post s (Some l)
  | S _, None => False
  | S n, Some (code, returns) =>
      always code s (fun s exit =>
        match exit with
        | Some target => always_blocks p n target s post
        | None => if returns then post s None else always_blocks p n (S l) s post
        end)
  end.

End Machine.
