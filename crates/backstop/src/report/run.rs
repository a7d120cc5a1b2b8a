//! What was run on what: all that shards must agree on before they are joined.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::Path;

/// The version of the JSON that `merge` reads.
pub const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub format: u32,
    /// Backstop's version.
    pub version: String,
    pub command: String,
    /// As it was typed. It may differ between machines.
    pub input: String,
    /// Of the contents of all that was read.
    pub digest: String,
    /// The options that decide what is done.
    pub options: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

impl Run {
    pub fn new(
        command: &str,
        input: &Path,
        digest: String,
        (share, shares): (usize, usize),
    ) -> Run {
        Run {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            command: command.to_owned(),
            input: input.to_string_lossy().into_owned(),
            digest,
            options: BTreeMap::new(),
            shard: (shares > 1).then_some(Shard { index: share + 1, count: shares }),
        }
    }

    /// Records the option `name`, if it has a value. That of a switch is empty.
    pub fn option(mut self, name: &str, value: Option<impl ToString>) -> Run {
        self.options.extend(value.map(|value| (name.to_owned(), value.to_string())));
        self
    }

    /// Records the rules with these indices as the only ones asked about, if there are any.
    pub fn rules(self, spec: &spec::Spec, rules: &[usize]) -> Run {
        let names: Vec<_> = rules.iter().map(|&rule| spec.rules[rule].name.as_str()).collect();
        self.option("rule", (!names.is_empty()).then(|| names.join(", ")))
    }

    /// The option as it would be typed, if it is set.
    pub fn typed(&self, name: &str) -> Option<String> {
        Some(match self.options.get(name)?.as_str() {
            "" => format!("--{name}"),
            value => format!("--{name} {}", process::quote(value)),
        })
    }

    /// Why this cannot be a shard of the same run as `other`.
    pub fn difference(&self, other: &Run) -> Option<String> {
        let told = |describe: &dyn Fn(&Run) -> String| {
            let (own, other) = (describe(self), describe(other));
            (own != other).then(|| format!("it {own}, and the other {other}"))
        };
        let option = |name: &String| {
            told(&|run| match run.typed(name) {
                Some(typed) => format!("has `{typed}`"),
                None => format!("has no `--{name}`"),
            })
        };
        let share = |run: &Run| match run.shard {
            Some(shard) => format!("is one of {} shards", shard.count),
            None => "is a whole run".to_owned(),
        };
        told(&|run| format!("is from `backstop {}`", run.command))
            .or_else(|| told(&|run| format!("is from version {}", run.version)))
            .or_else(|| self.options.keys().chain(other.options.keys()).find_map(option))
            .or_else(|| (self.digest != other.digest).then(|| "their inputs differ".to_owned()))
            .or_else(|| told(&share))
    }
}

/// A hash that is the same on every machine.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
