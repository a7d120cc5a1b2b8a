(** What the results rest on. The Makefile fails unless each of these prints that it is closed. *)

From Backstop Require Import Theorems Toy Faults Loop.

Print Assumptions statement_is_compiled_correctly.
Print Assumptions procedure_is_compiled_correctly.

Print Assumptions toy_is_proved.
Print Assumptions example_is_right.
Print Assumptions extended_is_proved.
Print Assumptions loop_returns_17.

Print Assumptions wrong_instruction.
Print Assumptions bound_off_by_one.
Print Assumptions shared_register.
Print Assumptions undeclared_clobber.
