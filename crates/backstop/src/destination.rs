//! Refusing a place for results before the work is done, and not after it.

use crate::Refusal;
use crate::arguments::Common;
use same_file::{Handle, is_same_file};
use source::Sources;
use std::io;
use std::path::{Path, PathBuf};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// Refuses `-o` and the `others` unless each can be written, and is neither a file that was read
/// nor where another of them goes.
pub fn check<'a>(
    common: &'a Common,
    others: impl IntoIterator<Item = &'a Path>,
    sources: &Sources,
) -> Result<(), Refusal> {
    let mut taken = Vec::new();
    for path in common.output.as_deref().into_iter().chain(others) {
        let refusal = |error| unwritable(path, error);
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(refusal(io::Error::other("it is a folder")));
        }
        if is_stream(path) {
            continue;
        }
        spare(path, sources.names().map(Path::new))?;
        let file = resolve(path).map_err(refusal)?;
        let is_output = || Ok::<_, io::Error>(Handle::stdout()? == Handle::from_path(&file)?);
        if taken.contains(&file) || common.output.is_none() && is_output().unwrap_or(false) {
            return Err(Refusal::Usage(format!("two reports would go to `{}`", path.display())));
        }
        if file.try_exists().map_err(refusal)? {
            std::fs::File::options().append(true).open(&file).map_err(refusal)?;
        }
        probe(file.parent().unwrap_or(&file)).map_err(refusal)?;
        taken.push(file);
    }
    Ok(())
}

/// Refuses to write `path` if it is one of `inputs`.
pub fn spare(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Refusal> {
    // The name that an input is known by has lost any bytes that are not UTF-8.
    let spelled = |path: &Path| resolve(path).ok().map(|path| path.to_string_lossy().into_owned());
    let is_same = |input: &Path| match input.is_file() {
        true => is_same_file(path, input).unwrap_or(false),
        false => !input.exists() && spelled(input) == spelled(path),
    };
    match path.is_file() && inputs.into_iter().any(|input| is_same(input.as_ref())) {
        true => Err(Refusal::Usage(format!(
            "`{}` is an input, and would be overwritten",
            path.display()
        ))),
        false => Ok(()),
    }
}

/// Makes a folder for results, and refuses it if nothing can be written there.
pub fn make_folder(path: &Path) -> Result<(), Refusal> {
    if path.is_file() {
        return Err(unwritable(
            path,
            io::Error::other("it is a file, and a folder is needed here"),
        ));
    }
    std::fs::create_dir_all(path)
        .and_then(|()| probe(path))
        .map_err(|error| unwritable(path, error))
}

/// Refuses a folder for results, which need not exist yet, if it could not be made or written in.
pub fn check_folder(path: &Path) -> Result<(), Refusal> {
    let nearest = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    probe(nearest).map_err(|error| unwritable(path, error))
}

pub fn unwritable(path: &Path, error: io::Error) -> Refusal {
    Refusal::Usage(format!("cannot write `{}`: {error}", path.display()))
}

/// Whether it is a device or a pipe, which is written into and not replaced.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// The file that `path` leads to, which need not exist.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let paths = std::iter::successors(Some(std::path::absolute(path)?), follow);
    let path = paths.take(MAX_LINKS).last().unwrap_or_default();
    match path.parent().filter(|folder| folder.is_dir()).zip(path.file_name()) {
        Some((folder, name)) => Ok(folder.canonicalize()?.join(name)),
        None => Err(io::Error::other("its folder does not exist")),
    }
}

/// Makes a file in `folder` and removes it, since permissions alone do not tell.
fn probe(folder: &Path) -> io::Result<()> {
    tempfile::tempfile_in(folder).map(drop)
}
