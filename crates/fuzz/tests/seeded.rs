//! A quick, seeded run of every reader on damaged copies of its seeds.

use backstop_fuzz::READERS;
use fastrand::Rng;
use process::Scratch;

const ROUNDS: usize = 200;

const STRAYS: [&[u8]; 12] = [
    b"\xff",
    "é".as_bytes(),
    "“".as_bytes(),
    b"\0",
    b"\r",
    b"\\",
    b"\"",
    b"(",
    b"-",
    b"0",
    b"4294967296",
    b"99999999999999999999999999999999999999999",
];

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    let mut stretch = || {
        let start = random.usize(..=bytes.len());
        start..bytes.len().min(start + random.usize(..12))
    };
    let (here, other) = (stretch(), stretch());
    let (other, stray) = (bytes[other].to_vec(), STRAYS[random.usize(..STRAYS.len())]);
    match random.u8(..7) {
        0 => bytes.truncate(here.start),
        1 => drop(bytes.drain(here)),
        2 => drop(bytes.splice(here, other)),
        3 => drop(bytes.splice(here.start..here.start, other)),
        4 => drop(bytes.splice(here, stray.to_vec())),
        _ => drop(bytes.splice(here.start..here.start, stray.to_vec())),
    }
}

#[test]
fn damaged_files_are_read_or_refused() {
    for reader in READERS {
        let (folder, mut random) = (Scratch::new().unwrap(), Rng::with_seed(1));
        let seeds: Vec<_> = reader.seeds().collect();
        for seed in &seeds {
            reader.read(seed, &folder).unwrap_or_else(|errors| panic!("{}: {errors}", reader.name));
        }
        let is_read = |seed: &&Vec<u8>| {
            let mut input = seed.to_vec();
            (0..random.u8(1..3)).for_each(|_| damage(&mut input, &mut random));
            reader.read(&input, &folder).is_ok()
        };
        let read = seeds.iter().cycle().take(ROUNDS).filter(is_read).count();
        assert!((1..ROUNDS).contains(&read), "{}: {read} of {ROUNDS} were read", reader.name);
    }
}
