//! Where each exit leads, in the program and in the assembly.

use crate::fault::{Checked, require};
use crate::{Part, Start};

/// Where a part lies.
pub(crate) struct Extent {
    /// The instructions before it, and those up to its end.
    pub instructions: std::ops::Range<u64>,
    /// The offset of its last code.
    pub branch: usize,
}

/// For each part, the one whose label stands for it: itself, unless it is not written.
///
/// It also checks that the entry comes first and is never entered again, that no block is there
/// twice, and that no path goes round for ever without doing a block or an instruction.
pub(crate) fn landings(parts: &[Part], blocks: usize, at: usize) -> Checked<Vec<usize>> {
    require(parts.first().is_some_and(|first| first.is_written), at, "there is no entry")?;
    let mut is_done = vec![false; blocks];
    for (index, part) in parts.iter().enumerate() {
        let exist = part.exits.iter().all(|exit| (1..parts.len()).contains(&exit.part));
        require(exist, at, "an exit leads to no part")?;
        require((index == 0) == (part.start == Start::Entry), at, "the entry comes first, once")?;
        let goes_on = part.is_written || part.exits.len() == 1;
        require(goes_on, at, "a part that is left out must have one exit")?;
        match part.start {
            Start::Entry => {}
            Start::Block(block) => {
                let is_new = is_done.get_mut(block).is_some_and(|it| !std::mem::replace(it, true));
                require(is_new, at, "a block is there twice, or is not in the program")?;
            }
            Start::Edge(block) => {
                let enters =
                    part.exits.iter().all(|it| parts[it.part].start == Start::Block(block));
                require(enters, at, "an edge does not lead to its block")?;
            }
        }
    }
    let own = |(index, part): (usize, &Part)| part.is_written.then_some(index);
    let mut landings = Vec::from_iter(parts.iter().enumerate().map(own));
    let mut passed = Vec::new();
    for mut part in 0..parts.len() {
        while landings[part].is_none() {
            require(passed.len() < parts.len(), at, "a loop is left out of the assembly")?;
            passed.push(part);
            part = parts[part].exits[0].part;
        }
        let landing = landings[part];
        passed.drain(..).for_each(|each| landings[each] = landing);
    }
    Ok(landings.into_iter().flatten().collect())
}

/// Checks that a label which a rule was told comes next does, that labels which it was told are one
/// are, and that none is further than it was told.
pub(crate) fn check_distances(
    parts: &[Part],
    landings: &[usize],
    extents: &[Extent],
    instruction_bytes: u64,
) -> Checked {
    let mut written = (0..parts.len()).filter(|&part| parts[part].is_written).peekable();
    while let Some(part) = written.next() {
        let (exits, Extent { instructions, branch }) = (&parts[part].exits, &extents[part]);
        for exit in exits {
            let landing = landings[exit.part];
            let is_next = written.peek() == Some(&landing);
            require(exit.distance != 0 || is_next, *branch, "control falls into the wrong block")?;
            let least = extents[landing].instructions.start.abs_diff(instructions.end);
            let is_near = least * instruction_bytes <= exit.distance.unsigned_abs();
            require(is_near, *branch, "this branch's label is further than its rule was told")?;
            let is_one = exits[0].distance != exit.distance || landings[exits[0].part] == landing;
            require(is_one, *branch, "this branch's rule was told that its two labels are one")?;
        }
    }
    Ok(())
}
