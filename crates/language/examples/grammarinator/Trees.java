// Asks ANTLR what some texts cover. It shares no code with Backstop.
//
//   java -cp ANTLR_JAR Trees.java SCRATCH (GRAMMAR START FOLDER)...
//
// The parser that ANTLR generates accepts or refuses each file of FOLDER, in the order of their
// names. ANTLR's interpreter then walks the same automaton, to see which way each decision went.
// It prints, for each FOLDER:
//
//   folder FOLDER
//   accepted|refused BYTES FILE      for each file, and after it
//   path KEY                         for each 2-path that no earlier file had
//   pair KEY                         the same for each pair of siblings
//   dead RULE WAY                    for each way out of a decision that is proved never taken
//   missed RULE WAY                  for each other way that no file took
//
// A 2-path is a use of a rule together with a token or a use of a rule inside that rule. A pair is
// two uses of rules in one alternative, with no group between them, and the alternative of each.

import java.net.*;
import java.nio.file.*;
import java.util.*;
import javax.tools.ToolProvider;
import org.antlr.v4.Tool;
import org.antlr.v4.runtime.*;
import org.antlr.v4.runtime.atn.*;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.antlr.v4.tool.Grammar;

public class Trees {
    static final BaseErrorListener REFUSE = new BaseErrorListener() {
        @Override
        public void syntaxError(Recognizer<?, ?> r, Object o, int line, int column, String message, RecognitionException e) {
            throw new ParseCancellationException(message);
        }
    };

    record Generated(Grammar grammar, Lexer lexer, Parser parser) {}

    /** A use of a rule in progress, with the uses inside it since the last edge of a group. */
    static class Use {
        int site, alternative;
        final List<Use> siblings = new ArrayList<>();

        Use(int site, int alternative) {
            this.site = site;
            this.alternative = alternative;
        }
    }

    static class Walker extends ParserInterpreter {
        final Grammar grammar;
        final Set<Long> paths = new HashSet<>();
        final Set<List<Integer>> pairs = new HashSet<>();
        final Set<String> taken = new HashSet<>();
        final Deque<Use> uses = new ArrayDeque<>();

        Walker(Grammar grammar, Parser parser) {
            super("", parser.getVocabulary(), Arrays.asList(parser.getRuleNames()), parser.getATN(), null);
            this.grammar = grammar;
            setInterpreter(new ParserATNSimulator(
                this, parser.getATN(), parser.getInterpreter().decisionToDFA, new PredictionContextCache()));
            removeErrorListeners();
            addErrorListener(REFUSE);
        }

        void walk(TokenStream tokens, int rule) {
            setTokenStream(tokens);
            uses.clear();
            uses.push(new Use(0, 0));
            parse(rule);
        }

        @Override
        protected int visitDecisionState(DecisionState state) {
            int way = super.visitDecisionState(state);
            taken.add(state.stateNumber + "." + way);
            boolean isFirst = atn.ruleToStartState[state.ruleIndex].transition(0).target == state;
            if (isFirst && grammar.getRule(state.ruleIndex).getOriginalNumberOfAlts() > 1) uses.peek().alternative = way;
            return way;
        }

        @Override
        protected void visitState(ATNState state) {
            Transition first = state.transition(0);
            Use use = uses.peek();
            if (!(state instanceof BasicState)) use.siblings.clear();
            if (first instanceof PrecedencePredicateTransition) {
                // All of the rule so far turns out to be an operator's left operand.
                use.siblings.add(new Use(state.stateNumber, use.alternative));
                use.alternative = -state.stateNumber;
            } else if (!first.isEpsilon() || first instanceof RuleTransition) {
                // ANTLR folds alternatives of one token each into a set.
                int type = first.getClass() == SetTransition.class ? _input.LA(1) : 0;
                taken.add(state.stateNumber + ":" + type);
                long key = ((long) (_ctx.invokingState + 1) << 40) + ((long) state.stateNumber << 20) + type + 1;
                if (paths.add(key)) System.out.println("path " + name(_ctx.invokingState) + ">" + name(state.stateNumber) + ":" + type);
                if (first instanceof RuleTransition) uses.push(new Use(state.stateNumber, 0));
            }
            super.visitState(state);
        }

        @Override
        protected void visitRuleStopState(ATNState state) {
            Use done = uses.pop();
            for (Use it : uses.peek().siblings) {
                if (it.alternative != 0 && done.alternative != 0 && pairs.add(List.of(it.site, it.alternative, done.site, done.alternative))) {
                    System.out.println("pair " + name(it.site) + ":" + it.alternative + "," + name(done.site) + ":" + done.alternative);
                }
            }
            uses.peek().siblings.add(done);
            super.visitRuleStopState(state);
        }

        String name(int state) {
            return state < 0 ? "" : getRuleNames()[atn.states.get(state).ruleIndex] + "@" + state;
        }
    }

    /**
     * Proves that ANTLR never takes a way. Of the ways that can parse the rest of the input it takes
     * the first, so a way is dead if every route to it passes a decision at which earlier ways match
     * all that the route can. That is shown by simulation: they keep step with the route, token for
     * token or use for use, until one of them is in the same state under the same uses.
     */
    static class Prover {
        static final int MAX_ROUTE = 12, MAX_STEPS = 2000;

        record Step(ATNState from, Transition way, boolean enters) {}

        /** A state, and the states that its uses return to, innermost last. */
        record Place(ATNState state, List<ATNState> returns) {
            Place at(ATNState next) {
                return new Place(next, returns);
            }

            Place enter(RuleTransition call) {
                List<ATNState> more = new ArrayList<>(returns);
                more.add(call.followState);
                return new Place(call.target, more);
            }

            Place leave() {
                return new Place(returns.get(returns.size() - 1), returns.subList(0, returns.size() - 1));
            }
        }

        final Map<ATNState, List<Step>> before = new HashMap<>();
        final ATNState start;
        int steps, precedence;

        Prover(ATN atn, int rule) {
            start = atn.ruleToStartState[rule];
            for (ATNState state : atn.states) {
                if (state == null || state instanceof RuleStopState) continue;
                for (Transition way : state.getTransitions()) {
                    before.computeIfAbsent(way.target, it -> new ArrayList<>()).add(new Step(state, way, true));
                    if (way instanceof RuleTransition call) {
                        before.computeIfAbsent(call.followState, it -> new ArrayList<>()).add(new Step(state, way, false));
                    }
                }
            }
        }

        boolean isDead(ATNState state, Transition way) {
            steps = 0;
            return isDead(List.of(new Step(state, way, false)));
        }

        boolean isDead(List<Step> route) {
            Step first = route.get(0);
            // Where the route's own operator binds tightly enough, so does any that binds tighter.
            precedence = route.size() > 1 && route.get(1).way instanceof PrecedencePredicateTransition it ? it.precedence : Integer.MAX_VALUE;
            Set<Place> rivals = new HashSet<>();
            for (int at = 0; first.from.transition(at) != first.way; at++) {
                spread(new Place(first.from.transition(at).target, List.of()), rivals, true);
            }
            if (follow(new Place(first.from, List.of()), rivals, route, Set.of())) return true;
            if (route.size() == MAX_ROUTE || first.from == start || steps > MAX_STEPS) return false;
            for (Step step : before.getOrDefault(first.from, List.of())) {
                List<Step> longer = new ArrayList<>(route);
                longer.add(0, step);
                if (!isDead(longer)) return false;
            }
            return true;
        }

        /** Adds all that can be reached without taking a token. */
        void spread(Place place, Set<Place> into, boolean isAtDecision) {
            if (!into.add(place)) return;
            if (place.state instanceof RuleStopState) {
                if (!place.returns.isEmpty()) spread(place.leave(), into, isAtDecision);
                return;
            }
            for (Transition way : place.state.getTransitions()) {
                if (way instanceof RuleTransition call) {
                    spread(place.enter(call), into, false);
                } else if (way instanceof PrecedencePredicateTransition it ? isAtDecision && it.precedence >= precedence
                        : way.isEpsilon() && !(way instanceof PredicateTransition)) {
                    spread(place.at(way.target), into, isAtDecision);
                }
            }
        }

        /** Whether the rivals match all that `place` can, when it starts with `route`. */
        boolean follow(Place place, Set<Place> rivals, List<Step> route, Set<Object> assumed) {
            if (rivals.isEmpty() || ++steps > MAX_STEPS || assumed.size() > 100) return false;
            if (!route.isEmpty()) {
                Step step = route.get(0);
                List<Step> rest = route.subList(1, route.size());
                if (!(step.way instanceof RuleTransition call)) return take(place, step.way, rivals, rest, assumed);
                return step.enters ? follow(place.enter(call), rivals, rest, assumed) : pass(place, call, rivals, rest, assumed);
            }
            // Every text is finite, so a loop that comes back to where it was needs no more proof.
            Set<Object> more = new HashSet<>(assumed);
            if (rivals.contains(place) || !more.add(List.of(place, rivals))) return true;
            if (place.state instanceof RuleStopState) return !place.returns.isEmpty() && follow(place.leave(), rivals, route, more);
            return Arrays.stream(place.state.getTransitions()).allMatch(way -> way instanceof RuleTransition call
                ? pass(place, call, rivals, route, more) || follow(place.enter(call), rivals, route, more)
                : take(place, way, rivals, route, more));
        }

        /** Passes a whole use, with the rivals that use the same rule. */
        boolean pass(Place place, RuleTransition call, Set<Place> rivals, List<Step> route, Set<Object> assumed) {
            Set<Place> next = new HashSet<>();
            for (Place rival : rivals) {
                if (rival.state instanceof BasicState && rival.state.transition(0) instanceof RuleTransition same
                        && same.target == call.target && same.precedence == call.precedence) {
                    spread(rival.at(same.followState), next, false);
                }
            }
            return follow(place.at(call.followState), next, route, assumed);
        }

        boolean take(Place place, Transition way, Set<Place> rivals, List<Step> route, Set<Object> assumed) {
            if (way.isEpsilon()) return follow(place.at(way.target), rivals, route, assumed);
            int last = place.state.atn.maxTokenType;
            for (int type = Token.EOF; type <= last; type++) {
                if (!way.matches(type, Token.MIN_USER_TOKEN_TYPE, last)) continue;
                Set<Place> next = new HashSet<>();
                for (Place rival : rivals) {
                    for (Transition same : rival.state.getTransitions()) {
                        if (same.matches(type, Token.MIN_USER_TOKEN_TYPE, last)) spread(rival.at(same.target), next, false);
                    }
                }
                if (!follow(place.at(way.target), next, route, assumed)) return false;
            }
            return true;
        }
    }

    public static void main(String[] arguments) throws Exception {
        Map<Path, Generated> known = new HashMap<>();
        for (int at = 1; at < arguments.length; at += 3) {
            Path grammar = Path.of(arguments[at]).toAbsolutePath();
            if (!known.containsKey(grammar)) known.put(grammar, generate(Files.createTempDirectory(Path.of(arguments[0]), "antlr"), grammar));
            judge(known.get(grammar), arguments[at + 1], Path.of(arguments[at + 2]));
        }
    }

    static List<Path> files(Path folder) throws Exception {
        try (var all = Files.list(folder)) {
            return all.sorted().toList();
        }
    }

    static Generated generate(Path scratch, Path grammar) throws Exception {
        String name = grammar.getFileName().toString().replaceAll("(Parser)?\\.g4$", "");
        Grammar[] last = new Grammar[1];
        for (Path file : List.of(grammar.resolveSibling(name + "Lexer.g4"), grammar)) {
            if (!Files.exists(file)) continue;
            new Tool(new String[] {"-no-listener", "-o", scratch.toString(), file.toString()}) {
                @Override
                public void process(Grammar read, boolean generates) {
                    super.process(last[0] = read, generates);
                }
            }.processGrammarsOnCommandLine();
        }
        String[] sources = files(scratch).stream().map(Path::toString).filter(it -> it.endsWith(".java")).toArray(String[]::new);
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, sources) != 0) System.exit(1);
        ClassLoader loader = new URLClassLoader(new URL[] {scratch.toUri().toURL()});
        Lexer lexer = (Lexer) loader.loadClass(name + "Lexer").getConstructor(CharStream.class).newInstance((Object) null);
        Parser parser = (Parser) loader.loadClass(name + "Parser").getConstructor(TokenStream.class).newInstance((Object) null);
        for (Recognizer<?, ?> each : List.of(lexer, parser)) {
            each.removeErrorListeners();
            each.addErrorListener(REFUSE);
        }
        return new Generated(last[0], lexer, parser);
    }

    static void judge(Generated generated, String start, Path folder) throws Exception {
        Parser parser = generated.parser;
        Walker walker = new Walker(generated.grammar, parser);
        int rule = parser.getRuleIndex(start);
        System.out.println("folder " + folder);
        for (Path file : files(folder)) {
            generated.lexer.setInputStream(CharStreams.fromPath(file));
            CommonTokenStream tokens = new CommonTokenStream(generated.lexer);
            boolean accepted;
            try {
                parser.setTokenStream(tokens);
                parser.getClass().getMethod(start).invoke(parser);
                accepted = tokens.LA(1) == Token.EOF;
            } catch (java.lang.reflect.InvocationTargetException | ParseCancellationException refusal) {
                accepted = false;
            }
            System.out.println((accepted ? "accepted " : "refused ") + Files.size(file) + " " + file.getFileName());
            if (accepted) {
                tokens.seek(0);
                walker.walk(tokens, rule);
            }
        }
        printMissed(parser, rule, walker.taken);
    }

    /** What lies only behind a dead way is not listed. */
    static void printMissed(Parser parser, int start, Set<String> taken) {
        Prover prover = new Prover(parser.getATN(), start);
        Deque<ATNState> stack = new ArrayDeque<>(List.of(prover.start));
        Set<ATNState> seen = new HashSet<>(stack);
        while (!stack.isEmpty()) {
            ATNState state = stack.pop();
            if (state instanceof RuleStopState) continue;
            String rule = parser.getRuleNames()[state.ruleIndex] + " ";
            for (int way = 1; way <= state.getNumberOfTransitions(); way++) {
                Transition transition = state.transition(way - 1);
                if (state.getNumberOfTransitions() > 1 && !taken.contains(state.stateNumber + "." + way)) {
                    boolean isDead = prover.isDead(state, transition);
                    System.out.println((isDead ? "dead " : "missed ") + rule + way);
                    if (isDead) continue;
                }
                if (transition.getClass() == SetTransition.class) {
                    for (int type : transition.label().toList()) {
                        if (!taken.contains(state.stateNumber + ":" + type)) {
                            System.out.println("missed " + rule + parser.getVocabulary().getDisplayName(type));
                        }
                    }
                }
                if (seen.add(transition.target)) stack.push(transition.target);
                if (transition instanceof RuleTransition call && seen.add(call.followState)) stack.push(call.followState);
            }
        }
    }
}
