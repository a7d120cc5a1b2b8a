//! A lexer that behaves as ANTLR's does.
//!
//! The longest match wins, and of equals the earlier rule. Threads run through the rules in the
//! order of their priority; once a rule has matched, its threads that passed a non-greedy loop
//! stop. Sets of threads are cached as the states of an automaton.
//!
//! What a predicate would say is unknown, so the caller says which guarded rules may match.

use std::sync::Mutex;

use itertools::Itertools;
use regex_syntax::hir::ClassUnicode;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use source::{Diagnostic, Span};

use crate::lower::Rules;
use crate::syntax::{
    Command, DEFAULT_MODE, EOF, Element, Repeat, Rule, Syntax, cased_range, contains,
};

/// The type of the token that ends the input.
pub const END: usize = 0;

/// The most nodes in the rules' automaton.
const MAX_NODES: usize = 1 << 21;
/// The most matches of no text in a row.
const MAX_EMPTY_MATCHES: usize = 16;

/// The most threads in one state, and the most calls in progress in one thread.
const MAX_THREADS: usize = 1 << 17;
const MAX_CALLS: usize = 256;
/// The most threads that are followed for all states together.
const MAX_WORK: usize = 1 << 24;

/// The stack of modes; the last is the current one.
pub type Modes = SmallVec<[u16; 8]>;

enum Node {
    /// One of these characters, or the end of the input.
    Take(Option<ClassUnicode>, usize),
    Fork {
        ways: Vec<usize>,
        is_lazy: bool,
    },
    Call {
        rule: usize,
        next: usize,
    },
    Return,
    Accept(usize),
}

#[derive(Clone, Copy)]
pub enum Switch {
    Set(u16),
    Push(u16),
    Pop,
}

/// An alternative of a token's rule.
pub struct Outcome {
    pub rule: usize,
    pub mode: u16,
    /// The token's type, unless the parser does not get it.
    pub kind: Option<usize>,
    pub is_partial: bool,
    pub is_guarded: bool,
    pub switches: Vec<Switch>,
}

/// A token that the parser gets.
pub struct Token {
    /// Its type, and where it starts and ends.
    pub place: (usize, usize, usize),
    /// The mode in which it starts.
    pub mode: u16,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Thread {
    node: usize,
    token: usize,
    was_lazy: bool,
    /// For each call in progress, its node.
    calls: SmallVec<[u32; 4]>,
}

/// Outcomes, by priority.
type Accepted = SmallVec<[u32; 2]>;

#[derive(Default)]
struct Cache {
    /// The threads of each state, and what it accepts. State 0 has none; each mode's follows.
    states: Vec<(Vec<Thread>, Accepted)>,
    numbers: FxHashMap<Vec<Thread>, usize>,
    /// For each state and ASCII character, the next state plus 1; and the other steps.
    ascii: Vec<[u32; 128]>,
    steps: FxHashMap<(usize, Option<char>), usize>,
    work: usize,
    /// The rule at which a limit was passed. Nothing matches after that.
    excess: Option<usize>,
}

#[derive(Default)]
pub struct Lexer {
    nodes: Vec<Node>,
    /// Each rule's first node when another calls it.
    entries: Vec<usize>,
    pub outcomes: Vec<Outcome>,
    pub types: FxHashMap<String, usize>,
    pub modes: u16,
    cache: Mutex<Cache>,
}

impl Lexer {
    pub fn new(syntax: &Syntax, all: &[Rule]) -> Result<Lexer, Diagnostic> {
        let (mut lexer, rules) = (Lexer::default(), Rules::new(all));
        let tokens = || syntax.tokens.iter().enumerate().filter(|(_, it)| !it.is_fragment);
        let names = tokens().map(|(_, it)| &*it.rule.name);
        let names = [EOF].into_iter().chain(names).chain(syntax.declared.iter().map(|it| &*it.0));
        lexer.types = names.unique().map(str::to_owned).zip(0..).collect();
        let modes = syntax.tokens.iter().map(|it| &*it.mode);
        let modes = [DEFAULT_MODE].into_iter().chain(modes).unique().collect_vec();
        lexer.modes = modes.len() as u16;

        for rule in all {
            let end = lexer.add(Node::Return);
            let entry = lexer.element(&Element::Group(rule.alternatives.clone()), end, &rules)?;
            lexer.entries.push(entry);
        }
        let mut starts = vec![Vec::new(); modes.len()];
        for (index, token) in tokens() {
            let mode = modes.iter().position(|it| *it == token.mode).unwrap_or(0);
            for alternative in &token.rule.alternatives {
                let kind = Some(lexer.types[&token.rule.name]);
                let mut outcome = Outcome {
                    rule: index,
                    mode: mode as u16,
                    kind,
                    is_partial: false,
                    is_guarded: alternative.is_guarded,
                    switches: vec![],
                };
                for command in &alternative.commands {
                    lexer.apply(command, &mut outcome, &modes, alternative.span)?;
                }
                let accept = lexer.add(Node::Accept(lexer.outcomes.len()));
                lexer.outcomes.push(outcome);
                let node = lexer.sequence(&alternative.elements, accept, &rules)?;
                starts[mode].push(Thread {
                    node,
                    token: index,
                    was_lazy: false,
                    calls: SmallVec::new(),
                });
            }
        }
        let mut cache = Cache { states: vec![Default::default()], ..Cache::default() };
        cache.numbers.insert(Vec::new(), 0);
        for start in starts {
            let mut threads = Threads::default();
            start.into_iter().for_each(|it| _ = lexer.spread(it, false, &mut threads));
            cache.excess = cache.excess.or(threads.excess);
            let accepted = lexer.accepted(&threads.list);
            cache.states.push((threads.list, accepted));
        }
        Ok(Lexer { cache: Mutex::new(cache), ..lexer })
    }

    /// Refuses rules that match a text in too many ways. No answer since then can be trusted.
    pub fn check(&self, syntax: &Syntax) -> Result<(), Diagnostic> {
        let excess = self.cache.lock().expect("no step panics").excess;
        excess.map(|it| &syntax.tokens[it].rule).map_or(Ok(()), |rule| {
            let message = format!("`{}` nests too deep, or matches in too many ways", rule.name);
            Err(Diagnostic::limit(rule.span, message))
        })
    }

    fn apply(
        &self,
        command: &Command,
        outcome: &mut Outcome,
        modes: &[&str],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let mode = |name: &str| {
            let number = name.parse().ok().filter(|&it| it < modes.len());
            let found = modes.iter().position(|it| *it == name).or(number).map(|it| it as u16);
            found.ok_or_else(|| Diagnostic::unknown(span, "mode", name, modes.iter().copied()))
        };
        match command {
            Command::Hide => outcome.kind = None,
            Command::More => outcome.is_partial = true,
            Command::Type(name) => {
                let known = self.types.keys().map(|it| &**it);
                let unknown = || Diagnostic::unknown(span, "token", name, known);
                outcome.kind = outcome.kind.and(Some(*self.types.get(name).ok_or_else(unknown)?));
            }
            Command::Mode(name) => outcome.switches.push(Switch::Set(mode(name)?)),
            Command::Push(name) => outcome.switches.push(Switch::Push(mode(name)?)),
            Command::Pop => outcome.switches.push(Switch::Pop),
        }
        Ok(())
    }

    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn sequence(
        &mut self,
        all: &[Element],
        next: usize,
        rules: &Rules,
    ) -> Result<usize, Diagnostic> {
        all.iter().rev().try_fold(next, |next, element| self.element(element, next, rules))
    }

    /// The node that matches `element` and goes on to `next`.
    fn element(
        &mut self,
        element: &Element,
        next: usize,
        rules: &Rules,
    ) -> Result<usize, Diagnostic> {
        let node = match element {
            Element::Name(name, _) if name == EOF => Node::Take(None, next),
            Element::Name(name, span) => {
                let undefined = || Diagnostic {
                    kind: "undefined",
                    message: format!("the lexer rule `{name}` is undefined"),
                    ..Diagnostic::unknown(*span, "lexer rule", name, rules.names())
                };
                Node::Call { rule: rules.index(name).ok_or_else(undefined)?, next }
            }
            Element::Text { text, any_case, .. } => {
                let sets =
                    text.chars().rev().map(|it| cased_range(it as u32, it as u32, *any_case));
                return Ok(sets.fold(next, |next, set| self.add(Node::Take(Some(set), next))));
            }
            Element::Set(set) => Node::Take(Some(set.clone()), next),
            Element::Except(_, span) => {
                return Err(Diagnostic::syntax(*span, "expected characters"));
            }
            Element::Group(all) => {
                let ways = all.iter().map(|it| self.sequence(&it.elements, next, rules));
                Node::Fork { ways: ways.try_collect()?, is_lazy: false }
            }
            Element::Repeat(repeat) => return self.repeat(repeat, next, rules),
        };
        Ok(self.add(node))
    }

    fn repeat(&mut self, repeat: &Repeat, next: usize, rules: &Rules) -> Result<usize, Diagnostic> {
        let fork = |body| Node::Fork {
            ways: if repeat.greedy { vec![body, next] } else { vec![next, body] },
            is_lazy: !repeat.greedy,
        };
        let (mut first, mut copies) = (next, repeat.max.unwrap_or(repeat.min));
        if repeat.max.is_none() {
            let again = self.add(Node::Return);
            let body = self.element(&repeat.body, again, rules)?;
            self.nodes[again] = fork(body);
            first = if copies == 0 { again } else { body };
            copies = copies.saturating_sub(1);
        }
        for copy in (0..copies).rev() {
            if self.nodes.len() > MAX_NODES {
                return Err(Diagnostic::limit(repeat.span, "this repetition is too large"));
            }
            let body = self.element(&repeat.body, first, rules)?;
            first = if copy < repeat.min { body } else { self.add(fork(body)) };
        }
        Ok(first)
    }

    /// Follows a thread to all that it can do next, and says whether its token has matched.
    fn spread(&self, thread: Thread, mut matched: bool, into: &mut Threads) -> bool {
        // With each thread goes how many of its calls were made before the last character.
        let mut stack = vec![(thread.calls.len(), thread)];
        while let Some((older, mut thread)) = stack.pop().filter(|_| into.excess.is_none()) {
            thread.was_lazy |= matches!(self.nodes[thread.node], Node::Fork { is_lazy: true, .. });
            if into.seen.len() > MAX_THREADS || thread.calls.len() > MAX_CALLS {
                into.excess = Some(thread.token);
            }
            if !into.seen.insert(thread.clone()) {
                continue;
            }
            match &self.nodes[thread.node] {
                Node::Take(..) if matched && thread.was_lazy => {}
                Node::Take(..) => into.list.push(thread),
                Node::Accept(_) => {
                    into.list.push(thread);
                    matched = true;
                }
                Node::Fork { ways, .. } => {
                    let each = |&node| (older, Thread { node, ..thread.clone() });
                    stack.extend(ways.iter().rev().map(each));
                }
                // Left recursion, which ANTLR refuses, matches nothing.
                Node::Call { .. } if thread.calls[older..].contains(&(thread.node as u32)) => {}
                Node::Call { rule, .. } => {
                    thread.calls.push(thread.node as u32);
                    stack.push((older, Thread { node: self.entries[*rule], ..thread }));
                }
                Node::Return => {
                    let call = thread.calls.pop().map(|call| &self.nodes[call as usize]);
                    if let Some(&Node::Call { next: node, .. }) = call {
                        stack.push((older.min(thread.calls.len()), Thread { node, ..thread }));
                    }
                }
            }
        }
        matched
    }

    fn accepted(&self, threads: &[Thread]) -> Accepted {
        let outcome = |thread: &Thread| match self.nodes[thread.node] {
            Node::Accept(outcome) => Some(outcome as u32),
            _ => None,
        };
        threads.iter().filter_map(outcome).collect()
    }

    fn step(&self, cache: &mut Cache, state: usize, next: Option<char>) -> usize {
        let ascii = next.filter(char::is_ascii).map(|it| it as usize);
        let known = match ascii {
            Some(code) => cache.ascii.get(state).and_then(|it| (it[code] as usize).checked_sub(1)),
            None => cache.steps.get(&(state, next)).copied(),
        };
        known.unwrap_or_else(|| {
            let number = if cache.excess.is_none() { self.new_step(cache, state, next) } else { 0 };
            cache.ascii.resize(cache.states.len(), [0; 128]);
            match ascii {
                Some(code) => cache.ascii[state][code] = number as u32 + 1,
                None => _ = cache.steps.insert((state, next), number),
            }
            number
        })
    }

    fn new_step(&self, cache: &mut Cache, state: usize, next: Option<char>) -> usize {
        let (mut threads, mut finished) = (Threads::default(), None);
        for thread in &cache.states[state].0 {
            let Node::Take(set, node) = &self.nodes[thread.node] else { continue };
            let takes = match (set, next) {
                (Some(set), Some(next)) => contains(set, next),
                (set, next) => set.is_none() && next.is_none(),
            };
            let matched = finished == Some(thread.token);
            if takes && !(matched && thread.was_lazy) {
                let moved = Thread { node: *node, ..thread.clone() };
                if self.spread(moved, matched, &mut threads) {
                    finished = Some(thread.token);
                }
            }
        }
        cache.work += threads.seen.len();
        let last = threads.list.last().filter(|_| cache.work > MAX_WORK);
        cache.excess = threads.excess.or(last.map(|it| it.token));
        *cache.numbers.entry(threads.list).or_insert_with_key(|list| {
            cache.states.push((list.clone(), self.accepted(list)));
            cache.states.len() - 1
        })
    }

    /// What matches at the start of `text`, and how many bytes.
    pub fn longest(
        &self,
        mode: u16,
        text: &str,
        passes_guard: impl Fn(&Outcome) -> bool,
    ) -> Option<(&Outcome, usize)> {
        let cache = &mut *self.cache.lock().expect("no step panics");
        let first = |accepted: &Accepted| {
            let mut all = accepted.iter().map(|&it| &self.outcomes[it as usize]);
            all.find(|it| !it.is_guarded || passes_guard(it))
        };
        let mut state = usize::from(mode) + 1;
        let mut best = first(&cache.states[state].1).map(|outcome| (outcome, 0));
        let characters = text.char_indices().map(|(at, it)| (Some(it), at + it.len_utf8()));
        for (next, end) in characters.chain([(None, text.len())]) {
            state = self.step(cache, state, next);
            if state == 0 {
                break;
            }
            best = first(&cache.states[state].1).map(|outcome| (outcome, end)).or(best);
        }
        best
    }

    /// The next token that the parser gets, from byte `at`. Of the guarded rules for its tokens,
    /// only those of the type `meant` match.
    pub fn next(
        &self,
        modes: &mut Modes,
        text: &str,
        mut at: usize,
        meant: usize,
    ) -> Option<Token> {
        let (mut start, mut mode, mut empty) = (at, *modes.last()?, 0);
        let passes_guard = |it: &Outcome| it.is_partial || it.kind.is_none_or(|kind| kind == meant);
        while start < text.len() {
            let (outcome, length) = self.longest(*modes.last()?, &text[at..], passes_guard)?;
            outcome.switch(modes)?;
            at += length;
            empty = if length == 0 { empty + 1 } else { 0 };
            match outcome.kind {
                _ if empty > MAX_EMPTY_MATCHES => return None,
                _ if outcome.is_partial => {}
                Some(kind) => return Some(Token { place: (kind, start, at), mode }),
                None => (start, mode) = (at, *modes.last()?),
            }
        }
        Some(Token { place: (END, at, at), mode })
    }
}

impl Outcome {
    /// Changes the modes, unless that would leave none.
    pub fn switch(&self, modes: &mut Modes) -> Option<()> {
        for switch in &self.switches {
            match *switch {
                Switch::Set(mode) => *modes.last_mut()? = mode,
                Switch::Push(mode) => modes.push(mode),
                Switch::Pop => _ = modes.pop(),
            }
        }
        modes.last().map(drop)
    }
}

#[derive(Default)]
struct Threads {
    list: Vec<Thread>,
    seen: FxHashSet<Thread>,
    excess: Option<usize>,
}
