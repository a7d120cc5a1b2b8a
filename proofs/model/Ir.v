(** The IR: trees, statements and procedures without calls. [None] means undefined. *)

From Coq Require Export Bool List ZArith.
Export ListNotations.

Notation variable := nat (only parsing).
(** A block's place in its procedure. *)
Notation label := nat (only parsing).
(** The byte at each address, if there is one. *)
Definition memory := Z -> option Z.

Notation "'let?' x := a 'in' b" := (match a with Some x => b | None => None end)
  (at level 200, x pattern, right associativity).

(** Any types and operators will do. A value is the number that it denotes. *)
Class Operators := {
  type : Type;
  size : type -> nat;
  decode : type -> list (option Z) -> Z;
  encode : type -> Z -> Z -> Z; (* the byte of a value at an offset *)
  operator : Type;
  unary : operator -> Z -> option Z;
  binary : operator -> Z -> Z -> option Z;
}.

Section Ir.
Context {operators : Operators}.

Inductive tree :=
| Leaf (n : Z) (* Const, ObjectAddr or FrameAddr, by its value *)
| Var (x : variable) (* Content(Var x) *)
| Content (t : type) (address : tree)
| Unary (o : operator) (a : tree)
| Binary (o : operator) (a b : tree).

Inductive command :=
| Store (t : type) (address value : tree)
| If (condition : tree) (yes no : label)
| Goto (target : label).

Inductive statement := Assign (x : variable) (value : tree) | Do (c : command).

Inductive block :=
| Then (first : statement) (rest : block)
| Last (branch : command)
| Return (result : tree).

(** ** Memory *)

Definition span (t : type) (a : Z) : list Z := map (fun i => a + Z.of_nat i)%Z (seq 0 (size t)).

(** An access is aligned, and lies inside the objects. *)
Definition accessible (t : type) (a : Z) (m : memory) : bool :=
  (a mod Z.of_nat (size t) =? 0)%Z && forallb (fun b => if m b then true else false) (span t a).

Definition load (t : type) (a : Z) (m : memory) : option Z :=
  if accessible t a m then Some (decode t (map m (span t a))) else None.

Definition store (t : type) (a v : Z) (m : memory) : option memory :=
  if accessible t a m
  then Some (fun b => if in_dec Z.eq_dec b (span t a) then Some (encode t v (b - a)) else m b)
  else None.

(** ** Meaning *)

Fixpoint eval (env : variable -> Z) (m : memory) (e : tree) : option Z :=
  match e with
  | Leaf n => Some n
  | Var x => Some (env x)
  | Content t a => let? a := eval env m a in load t a m
  | Unary o a => let? a := eval env m a in unary o a
  | Binary o a b => let? a := eval env m a in let? b := eval env m b in binary o a b
  end.

(** The memory afterwards, and the label that it goes to, if any. *)
Definition obey (env : variable -> Z) (m : memory) (c : command) : option (memory * option label) :=
  match c with
  | Store t a v =>
      let? a := eval env m a in let? v := eval env m v in let? m := store t a v m in Some (m, None)
  | If c yes no => let? c := eval env m c in Some (m, Some (if (c =? 0)%Z then no else yes))
  | Goto target => Some (m, Some target)
  end.

Record world := World { values : variable -> Z; objects : memory }.

Definition perform (w : world) (s : statement) : option (world * option label) :=
  match s with
  | Assign x e =>
      let? v := eval (values w) (objects w) e in
      Some (World (fun y => if y =? x then v else values w y) (objects w), None)
  | Do c => let? (m, target) := obey (values w) (objects w) c in Some (World (values w) m, target)
  end.

Inductive position := At (l : label) | Returned (v : Z).

(** A block ends in its only branch. *)
Fixpoint run_block (w : world) (b : block) : option (world * position) :=
  match b with
  | Then s rest => match perform w s with Some (w, None) => run_block w rest | _ => None end
  | Last c => match perform w (Do c) with Some (w, Some l) => Some (w, At l) | _ => None end
  | Return e => let? v := eval (values w) (objects w) e in Some (w, Returned v)
  end.

(** Runs [n] blocks from [l], or fewer if one returns. *)
Fixpoint run (p : list block) (n : nat) (l : label) (w : world) : option (world * position) :=
  match n with
  | 0 => Some (w, At l)
  | S n =>
      let? b := nth_error p l in
      match run_block w b with Some (w, At l) => run p n l w | other => other end
  end.

(** ** Patterns

    A pattern is a tree in which [Var i] stands for operand [i]. An operand that occurs twice
    matches equal subtrees. *)

Fixpoint fill (operands : list tree) (pattern : tree) : tree :=
  match pattern with
  | Leaf n => Leaf n
  | Var i => nth i operands (Leaf 0)
  | Content t a => Content t (fill operands a)
  | Unary o a => Unary o (fill operands a)
  | Binary o a b => Binary o (fill operands a) (fill operands b)
  end.

Definition fill_command (operands : list tree) (pattern : command) : command :=
  match pattern with
  | Store t a v => Store t (fill operands a) (fill operands v)
  | If c yes no => If (fill operands c) yes no
  | Goto target => Goto target
  end.

Fixpoint holes (pattern : tree) : list nat :=
  match pattern with
  | Leaf _ => []
  | Var i => [i]
  | Content _ a | Unary _ a => holes a
  | Binary _ a b => holes a ++ holes b
  end.

Definition command_holes (pattern : command) : list nat :=
  match pattern with Store _ a v => holes a ++ holes v | If c _ _ => holes c | Goto _ => [] end.

End Ir.
