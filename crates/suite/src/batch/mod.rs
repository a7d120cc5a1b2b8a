//! Many tests as one program.
//!
//! Starting the compiler and the linker costs far more than a small test's own code. So each test
//! gets a prefix on its names, and a driver calls them in turn, with a mark between their outputs.
//! No preprocessor is run for this: it would cost more than the compilation that is left.

mod library;
mod merge;
mod scan;

use crate::outcome::{failure_mark, section};
use crate::paths::{header_folders, named_from};
use crate::toolchain::scratch;
use crate::{Error, Outcome, Test, Toolchain};
use itertools::{Either, Itertools};
use merge::{MARK, prefix};
use process::Finished;
use rayon::prelude::*;
use scan::{Unit, scan};
use std::collections::BTreeMap;
use std::time::Instant;

/// A batch is closed at this much source text.
const MAX_BYTES: usize = 2 << 20;

/// For each this many members, a batch gets one more time limit to compile in.
const MEMBERS_PER_LIMIT: usize = 64;

/// No more is added to a member's warnings once they have this many bytes.
const MAX_WARNINGS: usize = 16 << 10;

/// A test that is fit for a batch.
pub(crate) struct Member<'a> {
    pub test: &'a Test,
    units: Vec<Unit>,
}

/// How far a batch came.
pub(crate) enum Progress {
    /// The compiler refused it.
    Rejected,
    /// Something went wrong that belongs to no one member.
    Unclear,
    /// For each member that was started, at least one, its outcome if it passed.
    Reached(Vec<Option<Outcome>>),
}

/// Batches of up to `size` tests, and the tests that fit none. A batch runs in one member's folder,
/// so its members have the same standard headers, and the toolchain names the same files for each.
pub(crate) fn group<'a>(
    toolchain: &Toolchain,
    tests: &[&'a Test],
    size: usize,
) -> (Vec<Vec<Member<'a>>>, Vec<&'a Test>) {
    let search = header_folders(toolchain);
    let (members, alone): (Vec<_>, Vec<_>) = tests.par_iter().partition_map(|&test| {
        let search = search.iter().map(|folder| test.folder.join(folder)).collect_vec();
        let units: Option<Vec<_>> =
            test.files.iter().map(|name| scan(&test.folder.join(name), &search)).collect();
        let is_c = test.files.iter().all(|name| name.ends_with(".c"));
        match units.filter(|units| is_c && units.iter().filter(|it| it.has_main).count() == 1) {
            Some(units) => Either::Left(Member { test, units }),
            None => Either::Right(test),
        }
    });
    let folders = members.iter().map(|member| &member.test.folder).unique();
    let named: BTreeMap<_, _> = folders.map(|it| (it, named_from(it, toolchain))).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for member in members {
        let prologues = member
            .units
            .iter()
            .map(|unit| (unit.prologue.clone(), unit.declares_printf))
            .collect_vec();
        groups.entry((&named[&member.test.folder], prologues)).or_default().push(member);
    }
    let mut batches = Vec::new();
    for group in groups.into_values() {
        let size = group.len().div_ceil(group.len().div_ceil(size));
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for member in group {
            bytes += member.units.iter().map(|unit| unit.text.len()).sum::<usize>();
            batch.push(member);
            if batch.len() == size || bytes > MAX_BYTES {
                batches.push(std::mem::take(&mut batch));
                bytes = 0;
            }
        }
        batches.extend((!batch.is_empty()).then_some(batch));
    }
    (batches, alone)
}

/// The C files of each batch that [`run`](crate::run) starts from, without compiling any. Tests
/// that are not fit for a batch are in none.
pub fn batch_sources(toolchain: &Toolchain, tests: &[&Test], size: usize) -> Vec<Vec<Vec<u8>>> {
    group(toolchain, tests, size.max(1)).0.iter().map(|batch| merge::sources(batch)).collect()
}

pub(crate) fn run(toolchain: &Toolchain, members: &[Member]) -> Result<Progress, Error> {
    let (start, scratch, folder) = (Instant::now(), scratch()?, &members[0].test.folder);
    let mut files = Vec::new();
    for (index, text) in merge::sources(members).into_iter().enumerate() {
        let path = scratch.path().join(format!("batch{index}.c"));
        std::fs::write(&path, text).map_err(Error::cannot("write", &path))?;
        files.push(path);
    }
    let limits = 1 + (members.len() / MEMBERS_PER_LIMIT) as u32;
    let patient = Toolchain { compile_time: toolchain.compile_time * limits, ..toolchain.clone() };
    let compiled = patient.compile(folder, &files, scratch.path())?;
    if !compiled.succeeded() || compiled.truncated {
        return Ok(if compiled.status.is_some() { Progress::Rejected } else { Progress::Unclear });
    }
    let passes = if toolchain.compile_only {
        Some(vec![true; members.len()])
    } else {
        toolchain
            .execute(folder, scratch.path())?
            .ok()
            .and_then(|ran| judge(toolchain, members, &ran))
    };
    let Some(passes) = passes else { return Ok(Progress::Unclear) };
    let time = start.elapsed() / members.len() as u32;
    let outcome = |(passed, warnings): (bool, String)| {
        let log = section("the compiler, on this test's part of a batch", &warnings);
        let (warned, output) = (!log.is_empty(), String::new());
        passed.then_some(Outcome { cause: None, warned, log, output, time })
    };
    let warnings = share_out(&compiled, members.len());
    Ok(Progress::Reached(passes.into_iter().zip(warnings).map(outcome).collect()))
}

/// Whether each member that was started passed, unless the program went wrong outside them.
fn judge(toolchain: &Toolchain, members: &[Member], ran: &Finished) -> Option<Vec<bool>> {
    // The kill comes late, when the member that flooded standard error may have ended well.
    (!ran.truncated).then_some(())?;
    let is_quiet = |text: &str| failure_mark(text).is_none() && !text.contains(&toolchain.mark);
    let mut parts = ran.output.split(MARK);
    let before = parts.next()?;
    // Each part has the status of one member, and then the output of the next.
    let parts = parts.map_while(|part| part.split_once('\n')).collect_vec();
    let passed = |(member, pair): (&Member, &[(&str, &str)])| {
        let ((_, output), (status, _)) = (pair[0], pair[1]);
        status.trim() == "0" && toolchain.wrong_marks(member.test, output).is_none()
    };
    let mut passes = members.iter().zip(parts.windows(2)).map(passed).collect_vec();
    let after = parts.last()?.1;
    if parts.len() <= members.len() {
        passes.push(false);
    } else if parts.len() > members.len() + 1 || !ran.succeeded() || !is_quiet(after) {
        return None;
    }
    (is_quiet(before) && failure_mark(&ran.errors).is_none()).then_some(passes)
}

/// The compiler's messages on each member. An indented line goes on from the one before, and a
/// message that names no member, such as the linker's, is for all.
fn share_out(compiled: &Finished, members: usize) -> Vec<String> {
    let owner_of = |line: &str| {
        let index = |(at, _): (usize, &str)| line[at + 2..].split_once('_')?.0.parse().ok();
        line.match_indices("bs").filter_map(index).find(|&index: &usize| index < members)
    };
    let (mut messages, mut owners) = (vec![String::new(); members], 0..members);
    for line in compiled.output.lines().chain(compiled.errors.lines()) {
        owners = match owner_of(line) {
            Some(index) => index..index + 1,
            None if line.starts_with([' ', '\t']) => owners,
            None if line.starts_with(merge::OWN_LINES) => 0..0,
            None => 0..members,
        };
        for index in owners.clone() {
            if messages[index].len() < MAX_WARNINGS {
                messages[index] += &(line.replace(&prefix(index), "") + "\n");
            }
        }
    }
    messages
}
