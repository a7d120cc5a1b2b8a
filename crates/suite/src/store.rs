//! Putting an expansion in a folder.
//!
//! A manifest there has the hash of every file that was written. Only a file that still matches it
//! is ever replaced or deleted, and no link is followed. All is checked before anything is touched.

use crate::{Config, Error, Expansion};
use process::uninterrupted;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use source::Sources;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// The folder within a suite that holds its configuration, manifest and results.
pub const PRIVATE_FOLDER: &str = ".backstop";

const CONFIG: &str = "config.cnf";
const MANIFEST: &str = "manifest.json";
const VERSION: u32 = 1;

/// By file name. There are two hashes while a file is being replaced.
type Hashes = BTreeMap<String, Vec<u64>>;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// The sizes and representation that the files were made for.
    target: String,
    folders: BTreeMap<String, Hashes>,
}

/// What [`store`] did besides writing.
#[derive(Debug)]
pub struct Stored {
    /// The number of files deleted, which the templates no longer make.
    pub deleted: usize,
    /// Such files that were left, because they have been changed.
    pub left: Vec<PathBuf>,
}

/// What is to happen in one folder.
#[derive(Default)]
struct Plan<'a> {
    path: PathBuf,
    /// Each file, and whether it replaces one.
    write: Vec<(&'a str, &'a [u8], bool)>,
    delete: Vec<PathBuf>,
    left: Vec<PathBuf>,
    hashes: Hashes,
}

/// The configuration that the suite in `root` was expanded with, by Backstop or by testgen2.
pub fn stored_config(sources: &mut Sources, root: &Path) -> Result<Option<Config>, Error> {
    let paths = [root.join(PRIVATE_FOLDER).join(CONFIG), root.join("runtest.cnf")];
    paths.iter().find(|path| path.exists()).map(|path| Config::read(sources, path)).transpose()
}

/// Writes `expansion` and `config` into `root`. Folders that it does not name are left alone.
pub fn store(root: &Path, expansion: &Expansion, config: &Config) -> Result<Stored, Error> {
    let places = expansion.folders.keys().flat_map(|folder| Path::new(folder).ancestors());
    let is_file = |path: &&Path| {
        let files = path.parent().and_then(|folder| expansion.folders.get(folder.to_str()?));
        files
            .zip(path.file_name())
            .is_some_and(|(files, name)| files.contains_key(&*name.to_string_lossy()))
    };
    if let Some(path) = places.into_iter().find(is_file) {
        return Err(Error::Unusable(format!(
            "the templates make `{}` both a file and a folder",
            path.display()
        )));
    }
    let private = root.join(PRIVATE_FOLDER);
    has_folder(root, PRIVATE_FOLDER)?;
    let mut manifest = read_manifest(&private.join(MANIFEST))?;
    retarget(&mut manifest, root, expansion, config)?;
    let plans: Vec<_> = (expansion.folders.par_iter())
        .map(|(folder, files)| plan(root, folder, files, manifest.folders.get(folder)))
        .collect();
    let plans: Vec<Plan> = plans.into_iter().collect::<Result<_, _>>()?;

    // Claimed first, so that an expansion that is cut short can be repeated.
    let mut is_settled = true;
    for (folder, plan) in expansion.folders.keys().zip(&plans) {
        let claimed = manifest.folders.entry(folder.clone()).or_default();
        for (name, hashes) in &plan.hashes {
            claimed.entry(name.clone()).or_default().extend(hashes);
        }
        is_settled &= *claimed == plan.hashes;
    }
    fs::create_dir_all(&private).map_err(Error::cannot("make", &private))?;
    write_manifest(&private, &manifest)?;
    match &config.text {
        Some(text) => replace(&private.join(CONFIG), text)?,
        None => remove(&private.join(CONFIG))?,
    }
    plans.par_iter().with_max_len(1).try_for_each(|plan| uninterrupted(|| carry_out(plan)))?;

    let mut stored = Stored { deleted: 0, left: Vec::new() };
    for (folder, plan) in expansion.folders.keys().zip(plans) {
        stored.deleted += plan.delete.len();
        stored.left.extend(plan.left);
        manifest.folders.insert(folder.clone(), plan.hashes);
    }
    if !is_settled {
        write_manifest(&private, &manifest)?;
    }
    Ok(stored)
}

/// Refuses to mix files that were made for different targets.
fn retarget(
    manifest: &mut Manifest,
    root: &Path,
    expansion: &Expansion,
    config: &Config,
) -> Result<(), Error> {
    let sizes = config.sizes.iter().map(|(kind, bits)| format!("{} {bits}, ", kind.name()));
    let complement = if config.ones_complement { 1 } else { 2 };
    let target = format!("{}complement {complement}", sizes.collect::<String>());
    let stays =
        |folder: &&String| !expansion.folders.contains_key(*folder) && root.join(folder).exists();
    if let Some(folder) = manifest.folders.keys().find(stays).filter(|_| manifest.target != target)
    {
        return Err(Error::Unusable(format!(
            "`{}` was expanded for other type sizes ({}); expand all the templates again, or use \
             another folder",
            root.join(folder).display(),
            manifest.target
        )));
    }
    manifest.target = target;
    Ok(())
}

fn read_manifest(path: &Path) -> Result<Manifest, Error> {
    let read = || match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Ok(Manifest { version: VERSION, ..Manifest::default() })
        }
        bytes => match serde_json::from_slice::<Manifest>(&bytes?)? {
            manifest if manifest.version == VERSION => Ok(manifest),
            _ => Err(io::Error::other("a later version of Backstop wrote it")),
        },
    };
    read().map_err(Error::cannot("read", path))
}

fn write_manifest(private: &Path, manifest: &Manifest) -> Result<(), Error> {
    let bytes = serde_json::to_vec(manifest).expect("its keys are strings");
    replace(&private.join(MANIFEST), &bytes)
}

/// Writes all of a file or none of it.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    process::write_whole(path, bytes).map_err(Error::cannot("write", path))
}

/// A file that is gone already is no error.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(Error::cannot("delete", path)),
    }
}

/// What is at `path` itself, be it a link.
fn entry(path: &Path) -> Result<Option<fs::Metadata>, Error> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(Error::cannot("use", path)),
    }
}

/// Whether `folder` is there, with no link on the way to it.
fn has_folder(root: &Path, folder: &str) -> Result<bool, Error> {
    let mut path = root.to_owned();
    for part in folder.split('/') {
        path.push(part);
        match entry(&path)? {
            None => return Ok(false),
            Some(entry) if entry.is_dir() => {}
            Some(_) => return Err(in_the_way(&path, "is a link or a file, not a folder")),
        }
    }
    Ok(true)
}

fn in_the_way(path: &Path, why: &str) -> Error {
    let path = path.display();
    Error::Unusable(format!("`{path}` {why}; move it away, or expand into another folder"))
}

fn plan<'a>(
    root: &Path,
    folder: &str,
    files: &'a BTreeMap<String, Vec<u8>>,
    claimed: Option<&Hashes>,
) -> Result<Plan<'a>, Error> {
    let mut plan = Plan { path: root.join(folder), ..Plan::default() };
    let mut present = BTreeMap::new();
    if has_folder(root, folder)? {
        let list = |entry: io::Result<fs::DirEntry>| {
            entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?.is_file())))
        };
        present = (fs::read_dir(&plan.path).and_then(|entries| entries.map(list).collect()))
            .map_err(Error::cannot("read", &plan.path))?;
    }
    let claim = |name: &str| claimed.and_then(|hashes| hashes.get(name));
    // An empty file is one whose writing was cut short.
    let is_ours = |name: &str, bytes: &[u8]| {
        claim(name).is_some_and(|hashes| bytes.is_empty() || hashes.contains(&xxh3_64(bytes)))
    };
    let read = |path: &Path| fs::read(path).map_err(Error::cannot("read", path));
    for (name, bytes) in files {
        match present.remove(std::ffi::OsStr::new(name)) {
            None => plan.write.push((name, bytes, false)),
            Some(is_file) => {
                let path = plan.path.join(name);
                match is_file.then(|| read(&path)).transpose()? {
                    Some(old) if old == *bytes && claim(name).is_none() => continue,
                    Some(old) if old == *bytes => {}
                    Some(old) if is_ours(name, &old) => plan.write.push((name, bytes, true)),
                    _ if claim(name).is_some() => {
                        return Err(in_the_way(&path, "has been changed since Backstop wrote it"));
                    }
                    _ => return Err(in_the_way(&path, "exists, and Backstop did not write it")),
                }
            }
        }
        plan.hashes.insert(name.clone(), vec![xxh3_64(bytes)]);
    }
    for (name, is_file) in present {
        let Some(name) = name.to_str().filter(|name| claim(name).is_some()) else { continue };
        let path = plan.path.join(name);
        if is_file && is_ours(name, &read(&path)?) { &mut plan.delete } else { &mut plan.left }
            .push(path);
    }
    Ok(plan)
}

fn carry_out(plan: &Plan) -> Result<(), Error> {
    fs::create_dir_all(&plan.path).map_err(Error::cannot("make", &plan.path))?;
    plan.delete.iter().try_for_each(|path| remove(path))?;
    for &(name, bytes, replaces) in &plan.write {
        let path = plan.path.join(name);
        if replaces {
            remove(&path)?;
        }
        let mut file = fs::File::create_new(&path).map_err(Error::cannot("write", &path))?;
        if let Err(error) = file.write_all(bytes) {
            remove(&path)?;
            return Err(Error::cannot("write", &path)(error));
        }
    }
    Ok(())
}
