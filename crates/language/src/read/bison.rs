//! Bison and yacc grammars.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostic, Severity, Span};

use super::antlr::predicate;
use super::cursor::{Cursor, Parsed};
use super::spellings::{self, SKIP};
use crate::Error;
use crate::syntax::{
    Alternative, Associativity, Command, EOF, ERROR, Element, Format, Rule, Syntax, TokenRule,
};

const ALIASES: [(&str, &str); 3] = [("YYEOF", EOF), ("YYerror", ERROR), ("YYUNDEF", ERROR)];

struct Reader<'a> {
    cursor: Cursor<'a>,
    syntax: Syntax,
    /// Other names of tokens, such as `"+"` with its quotes.
    aliases: FxHashMap<String, String>,
    declared: FxHashSet<String>,
    /// Whether an alternative without `%prec` has the precedence of its last token.
    has_default_level: bool,
    indices: FxHashMap<String, usize>,
}

pub fn read(text: &str, whole: Span, spelt: Vec<TokenRule>) -> Result<Syntax, Error> {
    let mut reader = Reader {
        cursor: Cursor::new(text, whole),
        syntax: Syntax::new(Format::Bison, Vec::new()),
        aliases: ALIASES.map(|(alias, name)| (alias.into(), name.into())).into_iter().collect(),
        declared: FxHashSet::from_iter([EOF.into(), ERROR.into()]),
        has_default_level: true,
        indices: FxHashMap::default(),
    };
    while !reader.cursor.accept("%%") {
        reader.declaration()?;
    }
    while !reader.cursor.accept("%%") && reader.cursor.peek().is_some() {
        match reader.cursor.peek() {
            Some('%' | ';') => reader.declaration()?,
            _ => reader.rule()?,
        }
    }
    reader.with_tokens(spelt)
}

fn is_in_name(next: char) -> bool {
    next.is_alphanumeric() || "_.-".contains(next)
}

fn unquoted(name: &str) -> Option<&str> {
    name.starts_with(['"', '\'']).then(|| &name[1..name.len() - 1])
}

impl Reader<'_> {
    /// A name, or a literal with its quotes.
    fn symbol(&mut self) -> Parsed<Option<(String, Span)>> {
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        let is_translated = self.cursor.eat("_(");
        let name = match self.cursor.peek() {
            Some(quote @ ('"' | '\'')) => format!("{quote}{}{quote}", self.cursor.c_string()?),
            Some(next) if is_in_name(next) => self.cursor.take_while(is_in_name).to_owned(),
            _ => return Ok(None),
        };
        if is_translated {
            self.cursor.expect(")")?;
        }
        Ok(Some((name, self.cursor.since(start))))
    }

    /// Passes over an action, a type or a `[name]`, if one comes next.
    fn skip_bracket(&mut self) -> Parsed<bool> {
        self.cursor.skip_blanks();
        let pairs = [('{', '}'), ('<', '>'), ('[', ']')];
        let pair = pairs.into_iter().find(|(open, _)| self.cursor.peek() == Some(*open));
        pair.map_or(Ok(false), |(open, close)| self.cursor.skip_code(open, close).map(|()| true))
    }

    fn declaration(&mut self) -> Parsed<()> {
        let start = self.cursor.at;
        if self.cursor.eat(";") {
            return Ok(());
        }
        if self.cursor.eat("%{") {
            let end = self.cursor.rest().find("%}");
            self.cursor.at += end.ok_or_else(|| self.cursor.unclosed(start, "prologue"))? + 2;
            return Ok(());
        }
        if !self.cursor.eat("%") {
            return Err(self.cursor.expected("a declaration or `%%`"));
        }
        let directive = self.cursor.take_while(is_in_name);
        let associativity = match directive {
            "left" => Some(Associativity::Left),
            "precedence" => Some(Associativity::Unstated),
            "right" => Some(Associativity::Right),
            "nonassoc" | "binary" => Some(Associativity::None),
            _ => None,
        };
        match directive {
            "glr-parser" | "nondeterministic-parser" => self.syntax.is_lalr = false,
            "default-prec" | "no-default-prec" => {
                self.has_default_level = directive == "default-prec"
            }
            "define" if self.cursor.accept("lr.type") => {
                let value = self.cursor.rest().trim_start_matches(|it: char| !it.is_alphabetic());
                self.syntax.is_lalr &= value.starts_with("lalr");
            }
            _ => {}
        }
        let mut last: Option<String> = None;
        loop {
            if self.skip_bracket()? || self.cursor.eat("=") || self.cursor.eat(",") {
                continue;
            }
            let Some((name, _)) = self.symbol()? else { return Ok(()) };
            let is_token = matches!(directive, "token" | "term");
            if directive == "start" {
                self.syntax.start.get_or_insert(name);
            } else if name.starts_with(|it: char| it.is_ascii_digit()) {
                let end = last.clone().filter(|_| is_token && name == "0");
                self.aliases.extend(end.map(|end| (end, EOF.to_owned())));
            } else if let Some(token) = last.take().filter(|_| is_token && name.starts_with('"')) {
                let token = self.resolve(token);
                let level = self.syntax.levels.remove(&name);
                self.syntax.levels.extend(level.map(|level| (token.clone(), level)));
                self.aliases.insert(name, token);
            } else if is_token || associativity.is_some() {
                // Later declarations bind tighter, so a declaration's place serves as its level.
                let level = associativity.map(|it| (self.resolve(name.clone()), (start, it)));
                self.syntax.levels.extend(level);
                self.declared.insert(name.clone());
                last = Some(name);
            }
        }
    }

    fn resolve(&self, name: String) -> String {
        self.aliases.get(&name).cloned().unwrap_or(name)
    }

    fn rule(&mut self) -> Parsed<()> {
        let Some((name, span)) = self.symbol()? else { return Err(self.cursor.expected("a rule")) };
        self.skip_bracket()?;
        self.cursor.expect(":")?;
        let mut alternatives = Vec::new();
        loop {
            alternatives.push(self.alternative(&name)?);
            while self.cursor.accept(";") {}
            if !self.cursor.accept("|") {
                break;
            }
        }
        let rules = &mut self.syntax.rules;
        match *self.indices.entry(name.clone()).or_insert(rules.len()) {
            new if new == rules.len() => rules.push(Rule { name, span, alternatives }),
            known => rules[known].alternatives.extend(alternatives),
        }
        Ok(())
    }

    /// Reads an alternative. An action before its end is an empty group, as it is a rule to Bison.
    fn alternative(&mut self, rule: &str) -> Parsed<Alternative> {
        self.cursor.skip_blanks();
        let start = self.cursor.at;
        let mut alternative = Alternative::new(Vec::new(), self.cursor.here());
        let (mut operator, mut chosen, mut action) = (None, None, None);
        let empty = |span| Element::Group(vec![Alternative::new(Vec::new(), span)]);
        loop {
            self.cursor.skip_blanks();
            if self.cursor.peek() == Some('{') {
                alternative.elements.extend(action.replace(self.cursor.here()).map(empty));
            }
            if self.skip_bracket()? || self.cursor.eat("%empty") || self.cursor.eat("=") {
                continue;
            }
            let before = self.cursor.clone();
            if self.cursor.eat("%?") {
                self.skip_bracket()?;
                let span = self.cursor.since(before.at);
                self.syntax.warnings.push(predicate(span, self.cursor.text_of(span), rule));
            } else if self.cursor.eat("%prec") {
                chosen = self.symbol()?.map(|(name, _)| self.resolve(name));
            } else if ["%dprec", "%expect-rr", "%expect"].iter().any(|it| self.cursor.eat(it)) {
                self.symbol()?;
            } else if !self.cursor.eat("%merge") {
                let Some((name, span)) = self.symbol()? else { break };
                let after = self.cursor.clone();
                self.skip_bracket()?;
                if self.cursor.accept(":") {
                    self.cursor = before;
                    break;
                }
                self.cursor = after;
                let name = self.resolve(name);
                if self.declared.contains(&name) || unquoted(&name).is_some() {
                    operator = Some(name.clone());
                }
                alternative.elements.extend(action.take().map(empty));
                alternative.elements.push(Element::Name(name, span));
                alternative.span = self.cursor.since(start);
            }
        }
        let token = chosen.or(operator.filter(|_| self.has_default_level));
        alternative.precedence = token.and_then(|it| Some(self.syntax.levels.get(&it)?.0));
        Ok(alternative)
    }

    /// Gives each token that the rules use a rule of its own.
    fn with_tokens(mut self, mut tokens: Vec<TokenRule>) -> Result<Syntax, Error> {
        tokens.iter_mut().for_each(|it| it.rule.name = self.resolve(it.rule.name.clone()));
        let alias_of: FxHashMap<&str, &str> = self
            .aliases
            .iter()
            .filter_map(|(alias, name)| Some((&**name, unquoted(alias)?)))
            .collect();
        let (mut errors, mut words) = (Vec::new(), Vec::new());
        let used =
            self.syntax.rules.iter().flat_map(Rule::names).unique_by(|it| it.0).collect_vec();
        let known = used.iter().map(|it| it.0).chain(self.declared.iter().map(|it| &**it));
        let mut warnings = spellings::strangers(&tokens, &known.collect());
        let spelt: FxHashSet<String> = tokens.iter().map(|it| it.rule.name.clone()).collect();
        for (name, span) in
            used.into_iter().filter(|(name, _)| *name != EOF && !spelt.contains(*name))
        {
            if name == ERROR {
                self.syntax.declared.push((name.into(), span));
            } else if let Some(text) = unquoted(name).or(alias_of.get(name).copied()) {
                tokens.push(TokenRule::literal(name, text, false, span));
                if !name.starts_with('\'') && text.contains(char::is_alphabetic) {
                    words.push((text, span));
                }
            } else if self.declared.contains(name) {
                let message = format!("nothing says how the token `{name}` is spelt");
                let hint = format!(
                    "add a line such as `{name} \"text\"` or `{name} /[a-z]+/` to a file, and name that with `--tokens`"
                );
                errors.push(Diagnostic::new(Severity::Error, "unspelt", span, message).note(hint));
            }
        }
        if !errors.is_empty() {
            return Err(Error::Input([errors, warnings].concat()));
        }
        self.syntax.warnings.append(&mut warnings);
        if let Some(&(_, span)) = words.first() {
            let list = words.iter().map(|(text, _)| format!("\"{text}\"")).join(", ");
            let message = format!("these aliases are taken as their tokens' text: {list}");
            let hint = "spell a token in the `--tokens` file if its alias only describes it";
            let warning = Diagnostic::new(Severity::Warning, "alias", span, message).note(hint);
            self.syntax.warnings.push(warning);
        }
        if let Some(rule) = self.syntax.rules.first() {
            self.syntax.start.get_or_insert(rule.name.clone());
            if tokens.iter().all(|it| it.rule.name != SKIP) {
                let mut blank = TokenRule::literal(SKIP, " ", false, rule.span);
                blank.rule.alternatives[0].commands.push(Command::Hide);
                tokens.push(blank);
            }
        }
        // Keywords come before the patterns that match them too, as in any lexer.
        let is_text = |it: &Alternative| matches!(it.elements[..], [Element::Text { .. }]);
        tokens.sort_by_key(|token| !token.rule.alternatives.iter().all(is_text));
        Ok(Syntax { tokens, own_rules: self.syntax.rules.len(), ..self.syntax })
    }
}
