//! lcc's operators, in the IR's terms.

use ir::{Layout, Op, Place, Signature, Type};
use itertools::Itertools;

/// An integer operator of lcc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Terminal {
    /// One of the IR's operators, at a type.
    Plain(Op, Type),
    /// `CVxy`: a conversion from the kind of type with this letter.
    Convert(char, Type),
    /// `LOAD`: a copy, which may narrow.
    Load(Type),
    /// `VREGP`: a register variable.
    Variable,
}

const NAMES: [(&str, Op); 26] = [
    ("CNST", Op::Const),
    ("ADDRG", Op::ObjectAddr),
    ("ADDRL", Op::FrameAddr),
    ("ADDRF", Op::ParameterAddr),
    ("INDIR", Op::Content),
    ("ASGN", Op::Assign),
    ("NEG", Op::Neg),
    ("BCOM", Op::Not),
    ("ADD", Op::Plus),
    ("SUB", Op::Minus),
    ("MUL", Op::Mult),
    ("DIV", Op::Div),
    ("MOD", Op::Rem),
    ("BAND", Op::And),
    ("BOR", Op::Or),
    ("BXOR", Op::Xor),
    ("LSH", Op::ShiftLeft),
    ("RSH", Op::ShiftRight),
    ("EQ", Op::Equal),
    ("NE", Op::NotEqual),
    ("LT", Op::Less),
    ("LE", Op::LessEqual),
    ("GT", Op::Greater),
    ("GE", Op::GreaterEqual),
    ("JUMP", Op::Goto),
    ("LABEL", Op::DefineLabel),
];

/// lcc's generic operators in the order of their numbers, with `-` for an unused one.
const BY_NUMBER: &str = "- CNST ARG ASGN INDIR - - CVF CVI CVP - CVU NEG CALL LOAD RET ADDRG ADDRF \
                         ADDRL ADD SUB LSH MOD RSH BAND BCOM BOR BXOR DIV MUL EQ GE GT LE LT NE";

/// The name of the operator of lcc 4 that has a size and this number.
pub(super) fn numbered(number: usize) -> Option<String> {
    let generic = BY_NUMBER.split(' ').nth(number / 16 % 64).filter(|&generic| generic != "-")?;
    let kind = "-F---IUP".chars().nth(number % 16).filter(|&kind| kind != '-')?;
    let size = number / 1024;
    matches!(size, 1 | 2 | 4 | 8).then(|| format!("{generic}{kind}{size}"))
}

fn letter(ty: Type) -> char {
    match ty {
        Type::Ptr => 'P',
        _ if ty.is_signed() => 'I',
        _ => 'U',
    }
}

/// The types that fit a register.
#[derive(Clone, Copy)]
pub(super) struct Types {
    pub layout: Layout,
    pub register_width: u32,
}

impl Types {
    pub fn all(self) -> impl Iterator<Item = Type> {
        Type::ALL.into_iter().filter(move |ty| ty.width(self.layout) <= self.register_width)
    }

    pub fn as_wide_as(self, ty: Type) -> Vec<Type> {
        self.all().filter(|other| other.width(self.layout) == ty.width(self.layout)).collect()
    }

    /// Whether the operator called `name` yields what no integer rule can be given: floating
    /// point, a block, nothing, or more than a register holds.
    pub fn is_foreign_value(self, name: &str) -> bool {
        let stem = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let size = name[stem.len()..].parse::<u32>();
        stem.ends_with(['F', 'B', 'V']) || size.is_ok_and(|size| size > self.register_width / 8)
    }

    /// What lcc 4 calls an integer operator of lcc 3, whose names have a C type for a size.
    fn with_size(self, name: &str) -> Option<String> {
        let (generic, kind) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let is_known = ["CVC", "CVS", "CVI", "CVU", "CVP", "LOAD"].contains(&generic)
            || NAMES.iter().any(|(known, _)| *known == generic);
        let kind = match kind {
            "C" => "I1".into(),
            "S" => "I2".into(),
            "I" | "U" => format!("{kind}4"),
            "P" => format!("P{}", Type::Ptr.bytes(self.layout)),
            _ => return None,
        };
        let generic = if matches!(generic, "CVC" | "CVS") { "CVI" } else { generic };
        is_known.then(|| format!("{generic}{kind}"))
    }

    /// The operator called `name`, or why rules that use it cannot be judged.
    pub fn terminal(self, name: &str) -> Result<Terminal, String> {
        let sized = self.with_size(name);
        let name = sized.as_deref().unwrap_or(name);
        let stem = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let (generic, kind) = stem.split_at(stem.len().saturating_sub(1));
        let width = name[stem.len()..].parse::<u32>().ok().and_then(|size| size.checked_mul(8));
        let op = NAMES.iter().find(|(known, _)| *known == generic).map(|(_, op)| *op);
        let unknown = || format!("`{name}` is not one of lcc's operators");
        match (generic, kind, op) {
            ("VREG", "P", _) => return Ok(Terminal::Variable),
            (_, "V", Some(op @ (Op::Goto | Op::DefineLabel))) => {
                return Ok(Terminal::Plain(op, Type::Ptr));
            }
            ("CVF", ..) | (_, "F", _) => return Err("it uses floating point".into()),
            ("CALL" | "ARG" | "RET", ..) => return Err("calls and returns are not judged".into()),
            (_, "B", _) => return Err("it copies a block of memory".into()),
            (_, "I" | "U" | "P", _) if width.is_some() => {}
            _ => return Err(unknown()),
        }
        let ty = self
            .all()
            .find(|&ty| kind.starts_with(letter(ty)) && Some(ty.width(self.layout)) == width);
        let ty = ty.ok_or_else(|| format!("`{name}` does not fit this machine's registers"))?;
        match (generic, op) {
            ("LOAD", _) => Ok(Terminal::Load(ty)),
            ("CVI" | "CVU" | "CVP", _) => Ok(Terminal::Convert(generic.as_bytes()[2].into(), ty)),
            (_, Some(Op::ObjectAddr | Op::FrameAddr | Op::ParameterAddr)) if ty != Type::Ptr => {
                Err(unknown())
            }
            (_, Some(Op::Goto | Op::DefineLabel) | None) => Err(unknown()),
            (_, Some(op)) => Ok(Terminal::Plain(op, ty)),
        }
    }

    /// The operands' types in the trees that reach lcc's labeller, after its `dagcheck.md`.
    pub fn operand_types(self, terminal: Terminal) -> Vec<Vec<Type>> {
        let width = |ty: Type| ty.width(self.layout);
        let single = |types: Vec<Type>| types.into_iter().map(|ty| vec![ty]).collect();
        let (op, ty) = match terminal {
            Terminal::Variable => return vec![Vec::new()],
            // lcc turns a conversion that does not widen into a LOAD before it labels.
            Terminal::Convert(from, ty) => {
                return single(
                    self.all()
                        .filter(|&source| {
                            letter(source) == from
                                && width(source) < width(ty)
                                && self.is_built(source, ty)
                        })
                        .collect(),
                );
            }
            Terminal::Load(ty) => {
                return single(self.all().filter(|&source| width(source) >= width(ty)).collect());
            }
            Terminal::Plain(op, ty) => (op, ty),
        };
        let offsets = self.as_wide_as(Type::Ptr).into_iter().filter(|&offset| offset != Type::Ptr);
        match op {
            Op::Plus if ty == Type::Ptr => {
                offsets.flat_map(|offset| [vec![ty, offset], vec![offset, ty]]).collect()
            }
            Op::Minus if ty == Type::Ptr => offsets.map(|offset| vec![ty, offset]).collect(),
            Op::ShiftLeft | Op::ShiftRight => {
                vec![vec![ty, if self.register_width < 32 { Type::I16 } else { Type::I32 }]]
            }
            Op::Content | Op::Goto => vec![vec![Type::Ptr]],
            Op::Assign => vec![vec![Type::Ptr, ty]],
            Op::DefineLabel => vec![Vec::new()],
            _ => vec![vec![ty; op.arity()]],
        }
    }

    /// The operands' types to try next where lcc never builds the pattern, the likeliest first.
    pub fn other_operand_types(self, terminal: Terminal) -> Vec<Vec<Vec<Type>>> {
        let Terminal::Convert(from, to) = terminal else {
            let alike = |types: Vec<Type>| {
                types.into_iter().map(|ty| self.as_wide_as(ty)).multi_cartesian_product()
            };
            return vec![
                self.operand_types(terminal).into_iter().flat_map(alike).unique().collect(),
            ];
        };
        let sources =
            self.all().filter(|&source| letter(source) == from).map(|source| vec![source]);
        let (wide, narrow) =
            sources.partition(|source| source[0].width(self.layout) >= to.width(self.layout));
        vec![wide, narrow]
    }

    /// lcc's front end widens in steps: to `int` or `unsigned`, and from there to any wider integer.
    /// Only `unsigned` goes straight to a pointer.
    fn is_built(self, from: Type, to: Type) -> bool {
        if from.width(self.layout) == 32 {
            return to != Type::Ptr || !from.is_signed();
        }
        to != Type::Ptr && to.width(self.layout) == 32 && (to.is_signed() || !from.is_signed())
    }

    /// What a back end that declares `terminals` should cover.
    pub fn language(self, terminals: &[Terminal]) -> Vec<Signature> {
        let has_variables = terminals.contains(&Terminal::Variable);
        let mut language = Vec::new();
        for &terminal in terminals {
            let (op, ty) = match terminal {
                Terminal::Variable | Terminal::Plain(Op::DefineLabel, _) => continue,
                Terminal::Convert(_, ty) | Terminal::Load(ty) => (Op::Convert, ty),
                Terminal::Plain(op, ty) => (op, ty),
            };
            for types in self.operand_types(terminal) {
                let mut operands: Vec<_> = types.into_iter().map(Place::Value).collect();
                language.push(Signature { op, ty, operands: operands.clone() });
                if has_variables && matches!(op, Op::Content | Op::Assign) {
                    operands[0] = Place::Variable(ty);
                    language.push(Signature { op, ty, operands });
                }
            }
            if op.is_comparison() {
                language.push(Signature {
                    op: Op::If,
                    ty: Type::I32,
                    operands: vec![Place::Value(Type::I32), Place::Label, Place::Label],
                });
            }
        }
        language.sort();
        language.dedup();
        language
    }
}
