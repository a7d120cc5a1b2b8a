//! The whole assessment, from its shards.

use super::report::{Method, Report};
use crate::report::Run;
use itertools::Itertools;

pub fn join(mut shards: Vec<Report>) -> Report {
    let mut whole = shards.remove(0);
    for shard in shards {
        // A shard that ran out of time may not have come to every setting.
        whole.methods.retain_mut(|own| {
            let other = shard.methods.iter().find(|other| other.setting == own.setting);
            other.inspect(|other| add_times(own, other)).is_some()
        });
        whole.mutants.extend(shard.mutants);
        whole.untried.extend(shard.untried);
        whole.findings.extend(shard.findings);
        whole.late = whole.late.saturating_add(shard.late);
    }
    whole.mutants.sort_by_key(|mutant| mutant.index);
    let untried =
        whole.untried.into_iter().sorted_by_key(|it| (it.strength, !it.wanted, it.length));
    Report {
        run: Run { shard: None, ..whole.run },
        untried: untried.unique_by(|it| it.strength).collect(),
        // Every shard proves the rules as they stand.
        findings: whole.findings.into_iter().unique_by(|it| it.text().to_owned()).collect(),
        ..whole
    }
}

/// Every shard chooses the same statements, and judges its own mutants.
fn add_times(own: &mut Method, other: &Method) {
    own.choosing_seconds = own.choosing_seconds.max(other.choosing_seconds);
    own.seconds += other.seconds;
}
