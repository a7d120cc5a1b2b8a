//! From the command line and the configuration to a toolchain for each option set.

use super::Run;
use crate::Refusal;
use crate::output::tell;
use itertools::Itertools;
use process::Command;
use source::Sources;
use std::path::Path;
use suite::{Config, Error, Sizes, Toolchain, Type};

pub struct OptionSet {
    /// The options as they would be typed.
    pub name: String,
    pub toolchain: Toolchain,
}

/// The option sets, and the sizes that the suite was made for.
pub fn option_sets(
    sources: &mut Sources,
    options: &Run,
) -> Result<(Vec<OptionSet>, Sizes), Refusal> {
    let stored = suite::stored_config(sources, &options.folder)?.unwrap_or_default();
    let given = options.config.as_ref().map(|path| Config::read(sources, path)).transpose()?;
    // The stored sizes are written into the tests, so no other file can override them.
    let mut sizes = given.as_ref().map(|config| config.sizes.clone()).unwrap_or_default();
    sizes.extend(&stored.sizes);
    let mut config = given.unwrap_or(stored);
    let compiler =
        options.cc.as_ref().map(Command::anchored).or(config.compiler.take()).ok_or_else(|| {
            Refusal::Usage("no configuration names a compiler: give one with `--cc CMD`".into())
        })?;
    config.simulator = options.run.as_ref().map(Command::anchored).or(config.simulator);
    config.time = options.time.unwrap_or(config.time);
    config.compile_only |= options.compile_only;
    if !options.options.is_empty() {
        config.option_sets = options.options.iter().map(|set| set.0.clone()).unique().collect();
    }
    let set = |words: &Vec<String>| {
        let mut toolchain = config.toolchain(compiler.clone(), words);
        toolchain.compile_time = options.compile_time.unwrap_or(config.time);
        let is_plain = |word: &str| !word.is_empty() && !word.contains(char::is_whitespace);
        let shown =
            |word: &String| if is_plain(word) { word.clone() } else { process::quote(word) };
        OptionSet { name: words.iter().map(shown).join(" "), toolchain }
    };
    Ok((config.option_sets.iter().map(set).collect(), sizes))
}

/// Refuses a compiler whose types differ from `wanted`, and tells whether they could be compared.
pub fn check_sizes(set: &OptionSet, wanted: &Sizes, folder: &Path) -> Result<bool, Error> {
    // The x87's 80 bits are stored with padding, which is all that `sizeof` can tell of.
    let types =
        wanted.iter().filter(|&it| it != (&Type::LongDouble, &80)).map(|it| *it.0).collect_vec();
    if types.is_empty() {
        return Ok(false);
    }
    let compiler = &set.toolchain.compiler;
    let Some(found) = set.toolchain.sizes_of(&types, folder)? else {
        tell(&format!(
            "warning: `{compiler}` does not tell its type sizes, so they are not checked"
        ));
        return Ok(false);
    };
    let differences = found.iter().filter(|&(kind, bits)| wanted[kind] != *bits);
    let differences = differences
        .map(|(kind, bits)| format!("`{}` has {bits} bits, not {}", kind.name(), wanted[kind]))
        .join("; ");
    if differences.is_empty() {
        return Ok(true);
    }
    Err(Error::Unusable(format!(
        "the type sizes of `{compiler}` differ from those that the suite was made for: {differences}\n\
         Correct `size` in the configuration, and expand the templates again."
    )))
}
