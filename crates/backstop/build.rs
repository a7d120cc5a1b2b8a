//! Embeds the back ends in `specs/` and the small ones in `starters/`, so that they can be named
//! anywhere.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    ["specs", "starters"].into_iter().try_for_each(embed)
}

/// Writes `FOLDER.rs`, a list of the name and the text of each specification in `folder`.
fn embed(folder: &str) -> io::Result<()> {
    println!("cargo:rerun-if-changed={folder}");
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        if let Some(name) = file.strip_suffix(".burs") {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/{folder}/", {file:?})"#);
            entries.push(format!("({name:?}, include_str!({path}))"));
        }
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets this"));
    fs::write(out.join(format!("{folder}.rs")), format!("&[{}]", entries.join(",")))
}
