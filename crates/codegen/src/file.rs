//! The directives of an assembly file: sections, symbols and data. They are GNU as's for ELF, and
//! the same on every machine.

use itertools::Itertools;
use std::fmt::Write;

/// An assembly file in the making. Writing to a string cannot fail, so results are dropped.
#[derive(Default)]
pub struct File {
    text: String,
}

impl File {
    /// Adds a procedure that other files can call.
    pub fn procedure(&mut self, name: &str, alignment: u64, code: &str) {
        self.start(".text", name, alignment, "function");
        let _ = writeln!(self.text, "{code}\t.size {name}, . - {name}");
    }

    /// Adds an object of `size` bytes, which starts with `initial` and goes on with zeros.
    pub fn object(&mut self, name: &str, alignment: u64, size: u64, initial: &[u8]) {
        let used = initial.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        self.start(if used == 0 { ".bss" } else { ".data" }, name, alignment, "object");
        for row in initial[..used].chunks(16) {
            let _ = writeln!(self.text, "\t.byte {}", row.iter().format(", "));
        }
        // An empty object still has an address of its own.
        if size.max(1) > used as u64 {
            let _ = writeln!(self.text, "\t.zero {}", size.max(1) - used as u64);
        }
        let _ = writeln!(self.text, "\t.size {name}, {size}");
    }

    /// Makes `name` stand for `address`, an expression.
    pub fn alias(&mut self, name: &str, address: &str) {
        let _ = writeln!(self.text, "\t.set {name}, {address}");
    }

    fn start(&mut self, section: &str, name: &str, alignment: u64, kind: &str) {
        let _ = write!(
            self.text,
            "\n\t{section}\n\t.balign {alignment}\n\t.globl {name}\n\t.type {name}, %{kind}\n{name}:\n"
        );
    }

    /// The whole text, which says that it needs no executable stack.
    pub fn finish(self) -> String {
        self.text + "\n\t.section .note.GNU-stack, \"\", %progbits\n"
    }
}
