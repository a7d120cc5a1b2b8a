//! testgen2's configuration files.

mod perl;

use crate::text::File;
use crate::{DEFAULT_TIME, Error, Sizes, Toolchain, Type};
use itertools::Itertools;
use perl::{Data, Key, Value};
use process::Command;
use source::{Diagnostic, Diagnostics, Sources};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MAX_OPTION_SETS: usize = 1000;

const KEYS: &str = "compiler testdir size c_flags ld_flags options simulator timeout parallels \
    compile_only color complement expect has_printf lang output_option option_separator";

/// What a suite is expanded for, and how it is run.
#[derive(Clone, Debug)]
pub struct Config {
    /// The compiler.
    pub compiler: Option<Command>,
    /// What starts a compiled test.
    pub simulator: Option<Command>,
    /// Where `expand` writes.
    pub folder: Option<PathBuf>,
    /// The target's types.
    pub sizes: Sizes,
    /// Whether the target has ones' complement integers.
    pub ones_complement: bool,
    /// The arguments before the options.
    pub flags: Vec<String>,
    /// The arguments after the program's name.
    pub link_flags: Vec<String>,
    /// Each test is run once with each of these. There is at least one.
    pub option_sets: Vec<Vec<String>>,
    /// The time limit.
    pub time: Duration,
    /// Whether tests are only compiled.
    pub compile_only: bool,
    /// What a test prints for each check that holds.
    pub mark: String,
    /// What goes before the program's name: `-o` and a space.
    pub output_option: String,
    /// The file as it was read.
    pub(crate) text: Option<Vec<u8>>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            compiler: None,
            simulator: None,
            folder: None,
            sizes: Sizes::new(),
            ones_complement: false,
            flags: Vec::new(),
            link_flags: Vec::new(),
            option_sets: vec![Vec::new()],
            time: DEFAULT_TIME,
            compile_only: false,
            mark: "@OK@".to_owned(),
            output_option: "-o ".to_owned(),
            text: None,
        }
    }
}

impl Config {
    /// One that says nothing but the target's types.
    pub fn of_sizes(sizes: Sizes) -> Config {
        let entries = sizes.iter().map(|(kind, bits)| format!("'{}' => {bits}", kind.name()));
        let text = format!("+{{ size => {{ {} }} }};\n", entries.format(", "));
        Config { sizes, text: Some(text.into_bytes()), ..Config::default() }
    }

    /// Reads a file as data.
    pub fn read(sources: &mut Sources, path: &Path) -> Result<Config, Error> {
        let file = File::read(sources, path).map_err(Error::cannot("read", path))?;
        let one = |error| Error::Input(vec![error]);
        let value = perl::parse(file.text()).map_err(one)?;
        let mut config = Config { text: Some(file.text().bytes.to_vec()), ..Config::default() };
        let mut output = ["-o".to_owned(), " ".to_owned()];
        let mut errors = Diagnostics::default();
        for (key, value) in table(&value).map_err(one)? {
            errors.keep(config.set(key, value, &mut output));
        }
        config.output_option = output.concat();
        errors.finish(config).map_err(Error::Input)
    }

    /// How to run tests with `compiler` and one set of options.
    pub fn toolchain(&self, compiler: Command, options: &[String]) -> Toolchain {
        Toolchain {
            compiler: compiler.args(&self.flags).args(options),
            link_flags: self.link_flags.clone(),
            output_option: self.output_option.clone(),
            simulator: self.simulator.clone(),
            compile_only: self.compile_only,
            compile_time: self.time,
            run_time: self.time,
            mark: self.mark.clone(),
        }
    }

    fn set(
        &mut self,
        key: &Key,
        value: &Value,
        output: &mut [String; 2],
    ) -> Result<(), Diagnostic> {
        if !KEYS.split(' ').contains(key.name.as_str()) {
            return Err(Diagnostic::unknown(key.span, "key", &key.name, KEYS.split(' ')));
        }
        match (key.name.as_str(), &value.data) {
            (_, Data::Undefined) => {}
            ("option_separator", _) => output[1] = scalar(value)?.to_owned(),
            // What Perl takes for false leaves the default.
            (_, Data::Scalar(text)) if text.is_empty() || text == "0" => {}
            ("compiler", _) => self.compiler = Some(command(value)?),
            ("simulator", _) => self.simulator = Some(command(value)?),
            ("testdir", _) => self.folder = Some(scalar(value)?.into()),
            ("size", _) => self.sizes = sizes(value)?,
            ("c_flags", _) => self.flags = words(value)?,
            ("ld_flags", _) => self.link_flags = words(value)?,
            ("options", _) => self.option_sets = option_sets(value)?,
            ("timeout", _) => self.time = seconds(value)?,
            ("compile_only", _) => self.compile_only = number(value, 1..=1)? == 1,
            ("complement", _) => self.ones_complement = number(value, 1..=2)? == 1,
            ("expect", _) => self.mark = scalar(value)?.to_owned(),
            ("output_option", _) => output[0] = scalar(value)?.to_owned(),
            _ => _ = scalar(value)?,
        }
        Ok(())
    }
}

fn table(value: &Value) -> Result<&[(Key, Value)], Diagnostic> {
    let Data::Table(entries) = &value.data else {
        return Err(Diagnostic::mistyped(value.span, "expected `{ key => value, … }`"));
    };
    match entries.iter().duplicates_by(|(key, _)| &key.name).next() {
        Some((key, _)) => Err(Diagnostic::duplicate(key.span, "key", &key.name)),
        None => Ok(entries),
    }
}

fn scalar(value: &Value) -> Result<&str, Diagnostic> {
    match &value.data {
        Data::Scalar(text) if text.contains(char::REPLACEMENT_CHARACTER) => {
            Err(Diagnostic::encoding(value.span))
        }
        Data::Scalar(text) => Ok(text),
        _ => Err(Diagnostic::mistyped(value.span, "expected a string or a number")),
    }
}

/// The members of a list, or else the value itself.
fn members(value: &Value) -> &[Value] {
    match &value.data {
        Data::List(members) => members,
        _ => std::slice::from_ref(value),
    }
}

fn number(value: &Value, range: std::ops::RangeInclusive<u32>) -> Result<u32, Diagnostic> {
    scalar(value)?.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        let message = format!("expected a whole number from {} to {}", range.start(), range.end());
        Diagnostic::mistyped(value.span, message)
    })
}

fn seconds(value: &Value) -> Result<Duration, Diagnostic> {
    let seconds = scalar(value)?.parse().ok().filter(|seconds| (1e-3..=1e9).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| Diagnostic::mistyped(value.span, "expected a number of seconds"))
}

/// Split at spaces alone, as testgen2 does: `-DNAME="text"` keeps its quotes.
fn words(value: &Value) -> Result<Vec<String>, Diagnostic> {
    let strings: Vec<_> = members(value).iter().map(scalar).try_collect()?;
    Ok(strings.iter().flat_map(|string| string.split_whitespace()).map(str::to_owned).collect())
}

fn command(value: &Value) -> Result<Command, Diagnostic> {
    let words = words(value)?;
    let command = words.split_first().map(|(program, rest)| Command::new(program).args(rest));
    command.ok_or_else(|| Diagnostic::mistyped(value.span, "expected a program"))
}

fn sizes(value: &Value) -> Result<Sizes, Diagnostic> {
    let size = |(key, value): &(Key, Value)| {
        let kind = Type::ALL.into_iter().find(|kind| kind.name() == key.name).ok_or_else(|| {
            Diagnostic::unknown(key.span, "type", &key.name, Type::ALL.map(Type::name))
        })?;
        let bits = number(value, 8..=128).map_err(|error| error.note("sizes are in bits"))?;
        Ok((kind, bits))
    };
    table(value)?.iter().map(size).collect()
}

/// An entry that is a list stands for the product of its members.
fn option_sets(value: &Value) -> Result<Vec<Vec<String>>, Diagnostic> {
    let mut sets = Vec::new();
    for entry in members(value) {
        let choices = |member| members(member).iter().map(words).collect::<Result<Vec<_>, _>>();
        let factors: Vec<_> = members(entry).iter().map(choices).try_collect()?;
        if factors.iter().any(Vec::is_empty) {
            let error = Diagnostic::mistyped(entry.span, "an empty list leaves no choice");
            return Err(error.note("`''` stands for no option"));
        }
        let product = factors.into_iter().multi_cartesian_product().map(|set| set.concat());
        sets.extend(product.take(MAX_OPTION_SETS + 1));
        if sets.len() > MAX_OPTION_SETS {
            let message = format!("there are more than {MAX_OPTION_SETS} option sets");
            return Err(Diagnostic::limit(entry.span, message));
        }
    }
    Ok(if sets.is_empty() { vec![Vec::new()] } else { sets.into_iter().unique().collect() })
}
