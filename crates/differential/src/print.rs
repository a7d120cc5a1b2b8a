//! Tests as the text of a C program: C89 with a 64-bit type, and no headers.
//!
//! A test is a function, and a second that calls it on `volatile` values and compares the result.

use crate::case::{Base, Case, Expression, Home, Operand, Statement};
use crate::types::Target;
use itertools::Itertools;
use std::fmt::Write;

/// The most bytes that an address may wander over, and still be computed on pointers.
const MAX_SPAN: i128 = 4096;

/// The output is flushed, so that a crash shows which test it was in.
const PREAMBLE: &str = r#"int printf(const char *, ...), fflush(void *);
void report(int ok) { printf(ok ? "@OK@\n" : "@NG@\n"); fflush((void *)0); }
"#;

/// A program that prints a mark for each of `cases`, which must be valid.
pub(crate) fn program<'a>(target: &Target, cases: impl IntoIterator<Item = &'a Case>) -> String {
    let (mut text, mut calls) = (PREAMBLE.to_owned(), String::new());
    for (number, case) in (1..).zip(cases) {
        text += &Printer::new(target, case, number).test();
        let _ = writeln!(
            calls,
            "  report({}check{number}());",
            if case.spoilt == 0 { "" } else { "!" }
        );
    }
    format!("{text}int main(void) {{\n{calls}  return 0;\n}}\n")
}

/// The statement of `case` alone, for a message.
pub(crate) fn statement(target: &Target, case: &Case) -> String {
    Printer::new(target, case, 1).statement()
}

/// How an operand is written: where the test uses it, and where the result is read afterwards.
#[derive(Clone, Default)]
struct Written {
    access: String,
    cell: String,
}

/// The pieces of one test's text.
struct Printer<'a> {
    target: &'a Target,
    case: &'a Case,
    number: usize,
    operands: Vec<Written>,
    globals: String,
    /// Each parameter's declaration, with its argument.
    parameters: Vec<(String, String)>,
    /// The declarations and then the statements that start the test's function.
    inside: [String; 2],
    /// The same for the function that calls it.
    outside: [String; 2],
}

impl<'a> Printer<'a> {
    fn new(target: &'a Target, case: &'a Case, number: usize) -> Self {
        let mut printer = Printer {
            target,
            case,
            number,
            operands: vec![Written::default(); case.operands.len()],
            globals: String::new(),
            parameters: Vec::new(),
            inside: Default::default(),
            outside: Default::default(),
        };
        for (place, index) in case.used().into_iter().enumerate() {
            let name = ('a'..='e').nth(place).map_or(format!("v{place}"), String::from);
            printer.operands[index] = printer.declare(&name, &case.operands[index]);
        }
        printer
    }

    fn declare(&mut self, name: &str, Operand { ty, value, home }: &Operand) -> Written {
        let (value, plain) =
            (ty.constant(*value), |name: &str| Written { access: name.into(), cell: name.into() });
        if !matches!(home, Home::Local | Home::Global) {
            self.outside[0] += &format!("  volatile {ty} {name} = {value};\n");
        }
        match home {
            Home::Parameter => self.parameters.push((format!("{ty} {name}"), name.into())),
            Home::Local => self.inside[0] += &format!("{ty} {name} = {value}; "),
            Home::Global => {
                self.globals += &format!("{ty} {name}{} = {value};\n", self.number);
                return plain(&format!("{name}{}", self.number));
            }
            Home::Memory(base, offsets) => return self.declare_memory(name, *ty, *base, offsets),
        }
        plain(name)
    }

    fn declare_memory(
        &mut self,
        name: &str,
        ty: crate::types::CType,
        base: Base,
        offsets: &[Expression],
    ) -> Written {
        let value = |offset: &Expression| {
            offset.value(self.target, &self.case.operands).map_or(0, |it| it.1)
        };
        let sums = offsets.iter().map(value).scan(0, |sum, offset| {
            *sum += offset;
            Some(*sum)
        });
        let sums = std::iter::once(0).chain(sums).collect_vec();
        let (total, (low, high)) =
            (sums[offsets.len()], sums.iter().minmax().into_option().unwrap_or((&0, &0)));
        // gcc's sanitizer wrongly wants the base of `*(int *)(p + 1)` aligned, and not the sum.
        let is_aligned = sums.iter().all(|sum| sum % ty.bytes() == 0);
        let is_near = is_aligned && high - low <= MAX_SPAN;
        // The array holds every pointer on the way, and an element on either side.
        let (before, after) = if is_near { (total - low, high - total) } else { (0, 0) };
        let (index, size) = ((before + ty.bytes() - 1) / ty.bytes() + 1, ty.bytes());
        let length = index + after / size + 2;
        let is_local = base == Base::LocalArray && is_near;
        let array = if is_local { format!("l{name}") } else { format!("m{name}{}", self.number) };
        let cell = format!("{array}[{index}]");
        if is_local {
            self.inside[0] += &format!("{ty} {array}[{length}]; ");
            self.inside[1] += &format!("{cell} = {name}; ");
            self.parameters.push((format!("{ty} {name}"), name.into()));
        } else {
            self.globals += &format!("{ty} {array}[{length}];\n");
            self.outside[1] += &format!("  {cell} = {name};\n");
        }

        let address = self.target.address;
        let (pointer_type, start) = match (is_near, offsets) {
            (true, []) => (format!("{ty} *"), format!("{array} + {index}")),
            (true, _) => ("char *".into(), format!("(char *){array} + {}", index * size - total)),
            (false, _) => (
                format!("{address} "),
                format!("({address})&{cell} - {}", address.constant(address.wrap(total))),
            ),
        };
        let start = match base {
            Base::GlobalArray | Base::LocalArray if offsets.is_empty() => {
                return Written { access: cell.clone(), cell };
            }
            Base::GlobalArray | Base::LocalArray if is_near => start,
            Base::GlobalPointer => {
                self.globals += &format!("{pointer_type}p{name}{};\n", self.number);
                self.outside[1] += &format!("  p{name}{} = {start};\n", self.number);
                format!("p{name}{}", self.number)
            }
            _ => {
                self.parameters.push((format!("{pointer_type}p{name}"), start));
                format!("p{name}")
            }
        };
        let cast = if is_near { String::new() } else { format!("({address})") };
        let sum: String =
            offsets.iter().map(|offset| format!(" + {cast}{}", self.operand(offset))).collect();
        let access = if offsets.is_empty() {
            format!("*{start}")
        } else {
            format!("*({ty} *)({start}{sum})")
        };
        Written { access, cell }
    }

    /// `expression`, in brackets unless it binds as tightly as a cast.
    fn operand(&self, expression: &Expression) -> String {
        let text = self.expression(expression);
        let is_loose =
            matches!(expression, Expression::Operator(..) | Expression::Constant(_, ..0));
        if is_loose { format!("({text})") } else { text }
    }

    fn expression(&self, expression: &Expression) -> String {
        match expression {
            Expression::Constant(ty, number) => ty.constant(*number),
            Expression::Operand(index) => self.operands[*index].access.clone(),
            Expression::Cast(ty, inner) => format!("({ty}){}", self.operand(inner)),
            Expression::Implied(_, inner) => self.expression(inner),
            Expression::Operator(op, operands) => match &operands[..] {
                [only] => format!("{}{}", op.c_mark(), self.operand(only)),
                _ => operands
                    .iter()
                    .map(|each| self.operand(each))
                    .join(&format!(" {} ", op.c_mark())),
            },
        }
    }

    fn statement(&self) -> String {
        let (case, text) = (self.case, self.expression(&self.case.expression));
        let root = if let Expression::Implied(_, inner) = &case.expression {
            inner
        } else {
            &case.expression
        };
        match (case.statement, root) {
            (Statement::Return, _) => format!("return {text};"),
            (Statement::Branch, _) => format!("if ({text}) return 1;"),
            (Statement::Initialise, _) => format!("static {} s = {text};", self.result().0),
            (Statement::Assign { operand, compound: true }, Expression::Operator(op, operands))
                if operands.len() == 2
                    && operands[0] == Expression::Operand(operand)
                    && !op.is_comparison() =>
            {
                format!(
                    "{} {}= {};",
                    self.operands[operand].access,
                    op.c_mark(),
                    self.expression(&operands[1])
                )
            }
            (Statement::Assign { operand, .. }, _) => {
                format!("{} = {text};", self.operands[operand].access)
            }
        }
    }

    fn result(&self) -> crate::case::Value {
        self.case.result(self.target).expect("only valid tests are printed")
    }

    fn test(&self) -> String {
        let (Printer { number, globals, .. }, (ty, value)) = (self, self.result());
        let ending = match self.case.statement {
            Statement::Return => String::new(),
            Statement::Branch => " return 0;".into(),
            Statement::Initialise => " return s;".into(),
            Statement::Assign { operand, .. } => {
                format!(" return {};", self.operands[operand].cell)
            }
        };
        let parameters = self.parameters.iter().map(|(declaration, _)| declaration).join(", ");
        let parameters = if parameters.is_empty() { "void" } else { &parameters };
        let arguments = self.parameters.iter().map(|(_, argument)| argument).join(", ");
        format!(
            "{globals}static {ty} test{number}({parameters}) {{ {}{}{ending} }}\n\
             int check{number}(void) {{\n{}  return test{number}({arguments}) == {};\n}}\n",
            self.inside.concat(),
            self.statement(),
            self.outside.concat(),
            ty.constant(ty.wrap(value ^ self.case.spoilt)),
        )
    }
}
