//! Whether the real assembler and linker take what the description does, and no more.

use crate::plan::{PLACED, Plan, Probe, SymbolProbe};
use crate::sample::{PROVISIONAL, atoms};
use crate::tools::{Folder, failure};
use crate::{Difference, Error, Tally};
use machine::Machine;
use process::Command;
use rustc_hash::FxHashSet;

/// For each line, why the assembler refuses it, if it does.
fn refusals(
    machine: &Machine,
    assembler: &Command,
    folder: &Folder,
    lines: &[&str],
) -> Result<Vec<Option<String>>, Error> {
    let mut refused = vec![None; lines.len()];
    // GNU as checks some ranges only if nothing was wrong before, so it is asked until it is content.
    loop {
        let mut text = String::new();
        for (line, refusal) in lines.iter().zip(&refused) {
            if refusal.is_none() {
                text.extend([line, " ", machine.stop().unwrap_or_default()]);
            }
            text.push('\n');
        }
        // What is said at the end, as of a pool of constants, must not fall on the last probe.
        text.push_str(".text\n");
        let finished = folder.assemble(assembler, "probes", &text)?;
        let mut is_news = false;
        for (line, message) in finished.errors.lines().filter_map(complaint) {
            let is_harmless = machine.harmless_warnings.iter().any(|it| message.contains(it));
            if let Some(refusal @ None) = refused.get_mut(line).filter(|_| !is_harmless) {
                (*refusal, is_news) = (Some(message.to_owned()), true);
            }
        }
        if finished.succeeded() {
            return Ok(refused);
        } else if !is_news {
            return Err(failure(assembler, &finished));
        }
    }
}

/// The index of the line that a message is about, and the rest of it.
fn complaint(message: &str) -> Option<(usize, &str)> {
    let (line, rest) = message.strip_prefix("probes.s:")?.split_once(':')?;
    Some((line.parse::<usize>().ok()?.checked_sub(1)?, rest.trim()))
}

/// Compares every probe of `plans`. Gives the lines that the assembler refuses.
pub fn compare(
    machine: &Machine,
    assembler: &Command,
    folder: &Folder,
    plans: &[Plan],
    tally: &mut Tally,
) -> Result<FxHashSet<String>, Error> {
    let probes: Vec<(usize, &Probe)> =
        plans.iter().flat_map(|plan| plan.probes.iter().map(|probe| (plan.form, probe))).collect();
    let lines: Vec<_> = probes.iter().map(|(_, probe)| probe.text.as_str()).collect();
    let refusals = refusals(machine, assembler, folder, &lines)?;
    let atom = atoms(PROVISIONAL.0, PROVISIONAL.1);
    let mut refused = FxHashSet::default();
    for ((form, Probe { text, owner, for_linker }), refusal) in probes.into_iter().zip(refusals) {
        let ours = match machine.assemble([text.as_str()], &atom) {
            Ok(code) => code.instructions.first().and_then(|it| machine.form_taken(it, &[])),
            Err(error) if error.malformed => None,
            // A rule with this line would be skipped, which claims nothing.
            Err(_) => continue,
        };
        tally.lines += 1;
        let (form, message, notes) = match (ours, refusal) {
            (Some(_), None) => continue,
            (None, Some(_)) => {
                tally.refused += 1;
                continue;
            }
            (None, None) if *for_linker || machine.excuses(text, &atom) => {
                tally.excused += 1;
                continue;
            }
            (None, None) => (form, "the assembler takes", Vec::new()),
            (Some(taken), Some(reason)) => {
                refused.insert(text.clone());
                (taken, "the assembler refuses", vec![format!("it says: {reason}")])
            }
        };
        let ours = if ours.is_some() { "takes" } else { "refuses" };
        let message = format!("{message} `{text}`, which the description {ours}");
        let owner =
            (*owner != form && !machine.described_forms().any(|it| it == *owner)).then_some(*owner);
        tally.differences.push(Difference { kind: "wrong-syntax", form, owner, message, notes });
    }
    Ok(refused)
}

/// Links `probe` with its symbol on either side of each bound that the description gives it.
///
/// `near` is an address in reach of a small program's code.
pub fn compare_symbol(
    machine: &Machine,
    [assembler, linker]: [&Command; 2],
    (form, probe): (usize, &SymbolProbe),
    near: u64,
    tally: &mut Tally,
) -> Result<(), Error> {
    let addresses = probe.addresses(machine, near);
    if addresses.is_empty() {
        return Ok(());
    }
    let folder = Folder::new()?;
    let text = format!(".globl _start\n_start: {}\n", probe.text);
    if !folder.assemble(assembler, "symbol", &text)?.succeeded() {
        return Ok(());
    }
    for (address, ours) in addresses {
        let definition = format!("-Wl,--defsym={PLACED}={address:#x}");
        let linked = folder.run(linker.clone().args(["symbol.o", &definition, "-o", "symbol"]))?;
        tally.lines += 1;
        tally.refused += usize::from(!ours && !linked.succeeded());
        if linked.succeeded() != ours {
            let [theirs, ours] = if ours { ["refuses", "takes"] } else { ["takes", "refuses"] };
            let message = format!(
                "the linker {theirs} `{}` with the symbol at {address:#x}, which the description {ours}",
                probe.text
            );
            let owner = Some(probe.owner).filter(|&owner| owner != form);
            let notes = Vec::new();
            tally.differences.push(Difference {
                kind: "wrong-syntax",
                form,
                owner,
                message,
                notes,
            });
        }
    }
    Ok(())
}
