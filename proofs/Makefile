# Checks the proofs, and fails if any rests on an axiom or is unfinished. Needs Coq 8.16.

SOURCES := Theorems.v $(wildcard model/*.v lemmas/*.v examples/*.v)
LOAD := -R . Backstop
CLOSED := Closed under the global context

.PHONY: check clean
.DELETE_ON_ERROR:

check: assumptions.out
	@! grep -nwE 'Admitted|admit|Axioms?|Parameters?|Conjecture|Unset|bypass_check' $(SOURCES)
	@cat $<
	@test "$$(grep -cx '$(CLOSED)' $<)" = "$$(grep -c '^Print Assumptions' Assumptions.v)"

assumptions.out: Assumptions.v $(SOURCES:.v=.vo)
	coqc -q -noglob $(LOAD) $< > $@

%.vo: %.v
	coqc -q -noglob -w +default $(LOAD) $<

dependencies.out: $(SOURCES)
	coqdep $(LOAD) $^ > $@

clean:
	$(RM) *.out $(foreach folder,. model lemmas examples,$(folder)/*.vo* $(folder)/.*.aux $(folder)/.*.cache)

include dependencies.out
