//! The command line of `backstop grammar`.

use crate::arguments::{positive, seconds};
use clap::{Args, ValueEnum, value_parser};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, ValueEnum)]
pub enum Notation {
    Antlr,
    Abnf,
    #[value(alias = "yacc")]
    Bison,
}

#[derive(Args)]
#[command(
    after_help = "Sentences go to standard output, escaped, one to a line. With `-o DIR` each goes to a file.\n\n\
    Examples:\n  backstop grammar Lua.g4 -o sentences\n  backstop grammar calc.y --tokens calc.tokens --run ./calc --expect-accept\n  \
    backstop grammar toml.abnf --run 'new-parser {}' --reference 'old-parser {}'"
)]
pub struct Options {
    /// An ANTLR 4 grammar (.g4), ABNF (.abnf), or a Bison or yacc grammar (.y)
    #[arg(value_name = "FILE")]
    pub path: PathBuf,
    /// The rule to start from [default: the one that is plainly meant]
    #[arg(long, value_name = "RULE")]
    pub start: Option<String>,
    /// The grammar's notation [default: by its extension]
    #[arg(long, value_enum)]
    pub format: Option<Notation>,
    /// The file that spells the tokens [default for Bison: FILE with the extension .tokens]
    #[arg(long, value_name = "FILE")]
    pub tokens: Option<PathBuf>,
    /// Look for imported ANTLR grammars in DIR too; may be repeated
    #[arg(long = "lib", value_name = "DIR")]
    pub libraries: Vec<PathBuf>,

    /// Cover every combination of T alternatives
    #[arg(long, value_name = "T", default_value_t = 2, value_parser = value_parser!(u8).range(1..=8), help_heading = "Coverage")]
    pub strength: u8,
    /// Cover the steps of all derivations of up to K steps [default: the local criterion]
    #[arg(long, value_name = "K", value_parser = positive, help_heading = "Coverage")]
    pub length: Option<usize>,
    /// Cover alternatives and their paths, but not siblings
    #[arg(long, conflicts_with = "length", help_heading = "Coverage")]
    pub paths_only: bool,
    /// Put first the sentences with the alternatives that FILE gives most weight
    #[arg(long, value_name = "FILE", help_heading = "Coverage")]
    pub weights: Option<PathBuf>,
    /// Stop after N sentences
    #[arg(long, value_name = "N", help_heading = "Coverage")]
    pub max: Option<usize>,
    /// Write the derivations of K steps as a PICT model: to PATH, or in place of the sentences
    #[arg(long, value_name = "PATH", requires = "length", help_heading = "Coverage")]
    pub emit_model: Option<Option<PathBuf>>,

    /// Feed each sentence to CMD, as the file {} or else on standard input
    #[arg(long, value_name = "CMD", help_heading = "Running")]
    pub run: Option<process::Command>,
    /// Feed each to CMD too, and compare status and output
    #[arg(long, value_name = "CMD", requires = "run", help_heading = "Running")]
    pub reference: Option<process::Command>,
    /// Count it as a failure when the program exits with a status other than 0
    #[arg(long, requires = "run", help_heading = "Running")]
    pub expect_accept: bool,
    /// The most time for one run [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "run", help_heading = "Running")]
    pub time: Option<Duration>,
    /// The extension of the file {}, and of the files that -o writes
    #[arg(long, value_name = "EXT", default_value = "txt", value_parser = extension, help_heading = "Running")]
    pub extension: String,
}

fn extension(text: &str) -> Result<String, &'static str> {
    let text = text.trim_start_matches('.');
    let is_plain = text.chars().all(|it| it.is_alphanumeric() || "._-+".contains(it));
    (is_plain && !text.is_empty())
        .then(|| text.to_owned())
        .ok_or("expected an extension, such as `c`")
}
