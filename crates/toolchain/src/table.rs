//! The outside tools for each built-in machine. No other Rust outside the tests names a machine.

pub(crate) struct Row {
    pub machine: &'static str,
    /// What Debian's cross tools start with.
    pub triple: &'static str,
    /// Debian's name for the architecture of its C library, if it has one.
    pub library: Option<&'static str>,
    pub assembler_flags: &'static [&'static str],
    /// There are none if Debian has no compiler for it.
    pub compiler_flags: Option<&'static [&'static str]>,
    /// The hosts that run its programs, as Rust names them. The first one's own tools make them.
    pub hosts: &'static [&'static str],
    pub emulator: Option<&'static str>,
}

pub(crate) const TABLE: [Row; 6] = [
    Row {
        machine: "aarch64",
        triple: "aarch64-linux-gnu",
        library: Some("arm64"),
        assembler_flags: &[],
        compiler_flags: Some(&[]),
        hosts: &["aarch64"],
        emulator: Some("qemu-aarch64"),
    },
    Row {
        machine: "i386",
        triple: "i686-linux-gnu",
        library: Some("i386"),
        assembler_flags: &[],
        compiler_flags: Some(&[]),
        hosts: &["x86", "x86_64"],
        emulator: Some("qemu-i386"),
    },
    Row {
        machine: "itanium",
        triple: "ia64-linux-gnu",
        library: None,
        assembler_flags: &["-xexplicit"],
        compiler_flags: None,
        hosts: &[],
        emulator: None,
    },
    Row {
        machine: "riscv32",
        triple: "riscv64-linux-gnu",
        library: None,
        assembler_flags: &["-march=rv32g", "-mabi=ilp32d"],
        compiler_flags: Some(&["-march=rv32g", "-mabi=ilp32d"]),
        hosts: &["riscv32"],
        emulator: Some("qemu-riscv32"),
    },
    Row {
        machine: "riscv64",
        triple: "riscv64-linux-gnu",
        library: Some("riscv64"),
        assembler_flags: &["-march=rv64g", "-mabi=lp64d"],
        compiler_flags: Some(&["-march=rv64g", "-mabi=lp64d"]),
        hosts: &["riscv64"],
        emulator: Some("qemu-riscv64"),
    },
    Row {
        machine: "x86_64",
        triple: "x86_64-linux-gnu",
        library: Some("amd64"),
        assembler_flags: &[],
        compiler_flags: Some(&[]),
        hosts: &["x86_64"],
        emulator: Some("qemu-x86_64"),
    },
];
