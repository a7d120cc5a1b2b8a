//! Asking a compiler how wide its types are.

use crate::toolchain::scratch;
use crate::{Error, Toolchain};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::Path;

/// A type whose size a configuration can state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Type {
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Pointer,
    Float,
    Double,
    LongDouble,
}

/// Widths in bits.
pub type Sizes = BTreeMap<Type, u32>;

impl Type {
    /// Every type.
    pub const ALL: [Type; 9] = {
        use Type::*;
        [Char, Short, Int, Long, LongLong, Pointer, Float, Double, LongDouble]
    };

    /// Its key in a configuration.
    pub fn name(self) -> &'static str {
        ["char", "short", "int", "long", "long long", "pointer", "float", "double", "long double"]
            [self as usize]
    }

    /// A constant expression for its size in chars.
    fn size(self) -> String {
        format!("sizeof({})", if self == Type::Pointer { "char *" } else { self.name() })
    }
}

impl Toolchain {
    /// The widths of the integer types and of a pointer, as [`Toolchain::sizes_of`].
    pub fn sizes(&self) -> Result<Option<Sizes>, Error> {
        self.sizes_of(&Type::ALL[..=Type::Pointer as usize], Path::new("."))
    }

    /// The widths of `types`, or nothing if the compiler cannot tell. A program prints them. If it
    /// cannot be run, they follow from which array sizes the compiler accepts.
    /// The compiler runs in `folder`.
    pub fn sizes_of(&self, types: &[Type], folder: &Path) -> Result<Option<Sizes>, Error> {
        let scratch = scratch()?;
        let probe = Probe { toolchain: self.clone(), folder, scratch: scratch.path() };
        match probe.sizes(types) {
            Ok(sizes) => Ok(Some(sizes)),
            Err(Silence::Unknown) => Ok(None),
            Err(Silence::Error(error)) => Err(error),
        }
    }
}

/// Why a probe has no answer.
enum Silence {
    Unknown,
    Error(Error),
}

impl From<Error> for Silence {
    fn from(error: Error) -> Silence {
        Silence::Error(error)
    }
}

struct Probe<'a> {
    toolchain: Toolchain,
    folder: &'a Path,
    scratch: &'a Path,
}

impl Probe<'_> {
    fn sizes(mut self, types: &[Type]) -> Result<Sizes, Silence> {
        if !self.toolchain.compile_only
            && let Some(sizes) = self.printed(types)?
        {
            return Ok(sizes);
        }
        if !self.holds("1")? {
            // There may be no library to link with.
            self.toolchain.compiler = self.toolchain.compiler.arg("-c");
        }
        if !self.holds("1")? || self.holds("0")? {
            return Err(Silence::Unknown);
        }
        let char_bits =
            self.first(8..=32, |bits| format!("((unsigned char)-1 >> {}) == 1", bits - 1))?;
        let chars = [4, 8, 2, 1, 16, 12, 10, 3, 6, 5, 7];
        let width = |&kind: &Type| {
            Ok((kind, char_bits * self.first(chars, |size| format!("{} == {size}", kind.size()))?))
        };
        types.iter().map(width).collect()
    }

    fn compiles(&self, program: &str) -> Result<bool, Silence> {
        let path = self.scratch.join("sizes.c");
        std::fs::write(&path, program).map_err(Error::cannot("write", &path))?;
        let compiled = self.toolchain.compile(self.folder, &[path], self.scratch)?;
        // A compiler that hangs would do so on every other question too.
        compiled.status.map(|status| status.success()).ok_or(Silence::Unknown)
    }

    fn printed(&self, types: &[Type]) -> Result<Option<Sizes>, Silence> {
        let print = |kind: &Type| format!("printf(\" %d\", bits * (int){});", kind.size());
        let program = format!(
            "int printf(const char *, ...);\nint main(void)\n{{\n    int bits = 0;\n    \
             unsigned char rest = (unsigned char)-1;\n    \
             for (; rest != 0; rest = rest / 2) bits = bits + 1;\n    \
             printf(\"@SIZES@\");\n    {}\n    printf(\"\\n\");\n    return 0;\n}}\n",
            types.iter().map(print).join("\n    ")
        );
        if !self.compiles(&program)? {
            return Ok(None);
        }
        let Ok(ran) = self.toolchain.execute(self.folder, self.scratch)? else { return Ok(None) };
        let line = ran.output.lines().find_map(|line| Some(line.split_once("@SIZES@")?.1));
        let widths = line.unwrap_or("").split_whitespace().map_while(|word| word.parse().ok());
        let sizes: Sizes = types.iter().copied().zip(widths.filter(|&bits| bits >= 8)).collect();
        Ok((sizes.len() == types.len()).then_some(sizes))
    }

    fn holds(&self, condition: &str) -> Result<bool, Silence> {
        self.compiles(&format!(
            "char probe[({condition}) ? 1 : -1];\nint main(void) {{ return 0; }}\n"
        ))
    }

    fn first(
        &self,
        candidates: impl IntoIterator<Item = u32>,
        condition: impl Fn(u32) -> String,
    ) -> Result<u32, Silence> {
        for candidate in candidates {
            if self.holds(&condition(candidate))? {
                return Ok(candidate);
            }
        }
        Err(Silence::Unknown)
    }
}
