//! The target for libFuzzer, which `run` builds and starts. `READER` names the reader, and `CORPUS`
//! the folder for its seeds.

#![no_main]

use backstop_fuzz::{READERS, Reader};
use process::Scratch;
use std::path::Path;
use std::sync::LazyLock;

static CHOSEN: LazyLock<(&Reader, Scratch)> = LazyLock::new(|| {
    let name = std::env::var("READER").unwrap_or_default();
    let Some(reader) = READERS.iter().find(|reader| reader.name == name) else {
        READERS.iter().for_each(|reader| println!("{}", reader.name));
        std::process::exit(0);
    };
    (reader, Scratch::new().expect("a temporary folder"))
});

fn sow() {
    let (seeds, corpus) = (CHOSEN.0.seeds(), std::env::var("CORPUS").expect("`run` sets it"));
    for (number, seed) in seeds.enumerate() {
        std::fs::write(Path::new(&corpus).join(format!("seed{number}")), seed).expect("a folder");
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |input: &[u8]| {
    let _ = CHOSEN.0.read(input, &CHOSEN.1);
});
