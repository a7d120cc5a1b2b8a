//! Embeds the back ends in `specs/`, so that they can be named anywhere.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo:rerun-if-changed=specs");
    let mut entries = Vec::new();
    for entry in fs::read_dir("specs")? {
        let path = std::path::absolute(entry?.path())?;
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".burs")) {
            entries.push(format!("({name:?}, include_str!({path:?}))"));
        }
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets this"));
    fs::write(out.join("back_ends.rs"), format!("&[{}]", entries.join(",")))
}
