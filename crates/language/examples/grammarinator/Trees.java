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
//   missed RULE ALTERNATIVE          for each alternative that no file had
//
// A 2-path is a use of a rule together with a token or a use of a rule inside that rule.

import java.net.*;
import java.nio.file.*;
import java.util.*;
import javax.tools.ToolProvider;
import org.antlr.v4.Tool;
import org.antlr.v4.runtime.*;
import org.antlr.v4.runtime.atn.*;
import org.antlr.v4.runtime.misc.ParseCancellationException;

public class Trees {
    static final BaseErrorListener REFUSE = new BaseErrorListener() {
        @Override
        public void syntaxError(Recognizer<?, ?> r, Object o, int line, int column, String message, RecognitionException e) {
            throw new ParseCancellationException(message);
        }
    };

    static class Walker extends ParserInterpreter {
        final Set<Long> paths = new HashSet<>();
        final Set<String> alternatives = new HashSet<>();

        Walker(Parser parser) {
            super("", parser.getVocabulary(), Arrays.asList(parser.getRuleNames()), parser.getATN(), null);
            setInterpreter(new ParserATNSimulator(
                this, parser.getATN(), parser.getInterpreter().decisionToDFA, new PredictionContextCache()));
            removeErrorListeners();
            addErrorListener(REFUSE);
        }

        @Override
        protected int visitDecisionState(DecisionState state) {
            int alternative = super.visitDecisionState(state);
            alternatives.add(state.stateNumber + "." + alternative);
            return alternative;
        }

        @Override
        protected void visitState(ATNState state) {
            Transition first = state.transition(0);
            if (!first.isEpsilon() || first instanceof RuleTransition) {
                // ANTLR folds alternatives of one token each into a set.
                int type = first.getClass() == SetTransition.class ? _input.LA(1) : 0;
                alternatives.add(state.stateNumber + ":" + type);
                long key = ((long) (_ctx.invokingState + 1) << 40) + ((long) state.stateNumber << 20) + type + 1;
                if (paths.add(key)) {
                    String outer = _ctx.invokingState < 0 ? "" : getRuleNames()[atn.states.get(_ctx.invokingState).ruleIndex];
                    System.out.println("path " + outer + "@" + _ctx.invokingState + ">" + getRuleNames()[state.ruleIndex]
                        + "@" + state.stateNumber + ":" + type);
                }
            }
            super.visitState(state);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int at = 1; at < arguments.length; at += 3) {
            Path scratch = Files.createTempDirectory(Path.of(arguments[0]), "antlr");
            judge(scratch, Path.of(arguments[at]).toAbsolutePath(), arguments[at + 1], Path.of(arguments[at + 2]));
        }
    }

    static List<Path> files(Path folder) throws Exception {
        try (var all = Files.list(folder)) {
            return all.sorted().toList();
        }
    }

    static void judge(Path scratch, Path grammar, String start, Path folder) throws Exception {
        String name = grammar.getFileName().toString().replaceAll("(Parser)?\\.g4$", "");
        for (Path file : List.of(grammar.resolveSibling(name + "Lexer.g4"), grammar)) {
            if (Files.exists(file)) {
                new Tool(new String[] {"-no-listener", "-o", scratch.toString(), file.toString()}).processGrammarsOnCommandLine();
            }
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

        Walker walker = new Walker(parser);
        int rule = parser.getRuleIndex(start);
        System.out.println("folder " + folder);
        for (Path file : files(folder)) {
            lexer.setInputStream(CharStreams.fromPath(file));
            CommonTokenStream tokens = new CommonTokenStream(lexer);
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
                walker.setTokenStream(tokens);
                walker.parse(rule);
            }
        }
        printMissed(parser, rule, walker.alternatives);
    }

    static void printMissed(Parser parser, int start, Set<String> taken) {
        Deque<ATNState> stack = new ArrayDeque<>(List.of(parser.getATN().ruleToStartState[start]));
        Set<ATNState> seen = new HashSet<>(stack);
        while (!stack.isEmpty()) {
            ATNState state = stack.pop();
            if (state instanceof RuleStopState) continue;
            String missed = "missed " + parser.getRuleNames()[state.ruleIndex] + " ";
            for (int way = 1; way <= state.getNumberOfTransitions(); way++) {
                Transition transition = state.transition(way - 1);
                if (state.getNumberOfTransitions() > 1 && !taken.contains(state.stateNumber + "." + way)) {
                    System.out.println(missed + way);
                }
                if (transition.getClass() == SetTransition.class) {
                    for (int type : transition.label().toList()) {
                        if (!taken.contains(state.stateNumber + ":" + type)) {
                            System.out.println(missed + parser.getVocabulary().getDisplayName(type));
                        }
                    }
                }
                if (seen.add(transition.target)) stack.push(transition.target);
                if (transition instanceof RuleTransition call && seen.add(call.followState)) stack.push(call.followState);
            }
        }
    }
}
