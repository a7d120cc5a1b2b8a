//! From a tree with its values to a test in C, in one of the ways that programmers write it.
//!
//! C has no arithmetic on arbitrary addresses. A pointer that is only computed with is therefore an
//! unsigned integer, and an address keeps its offsets but gets a base that leads to an object.

use crate::case::{Base, Case, Expression, Home, Operand, Statement};
use crate::types::{CType, Target};
use fastrand::Rng;
use ir::{Op, Tree, Type};
use trial::Sample;

/// What a tree's variables become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// The nearest to the tree.
    Parameters,
    Globals,
    Memory,
    /// So do its loads.
    Constants,
    /// Constants, in a static initialiser.
    Initialiser,
    /// Variables of other types, converted; and so is the result.
    Converted,
    /// Each leaf is anything, and the result is converted to any type.
    Mixed,
}

impl Style {
    pub const ALL: [Style; 7] = {
        use Style::*;
        [Parameters, Globals, Memory, Constants, Initialiser, Converted, Mixed]
    };
}

struct Translator<'a> {
    target: &'a Target,
    sample: &'a Sample,
    style: Style,
    rng: &'a mut Rng,
    /// Whether of two types of one width the later is used, such as `long` for `int`.
    prefers_last: bool,
    operands: Vec<Operand>,
    /// For each operand, the variable or the address that it stands for, if it does.
    origins: Vec<Option<(&'a Tree, Type)>>,
}

/// The test, unless C cannot say it: the target lacks a type, or the tree only jumps.
pub(crate) fn translate(
    target: &Target,
    sample: &Sample,
    style: Style,
    rng: &mut Rng,
) -> Option<Case> {
    let (prefers_last, is_implicit) = (rng.bool(), rng.bool());
    let (operands, origins) = (Vec::new(), Vec::new());
    let mut translator = Translator { target, sample, style, rng, prefers_last, operands, origins };
    let (statement, expression) = translator.statement(&sample.tree)?;
    let mut case = Case { operands: translator.operands, statement, expression, spoilt: 0 };
    if matches!(style, Style::Converted | Style::Mixed) && statement == Statement::Return {
        case.expression = case.expression.cast(*rng.choice(&target.types)?);
    }
    if is_implicit {
        leave_out_casts(target, &mut case);
    }
    Some(case)
}

/// Drops each cast without which C gives the same.
fn leave_out_casts(target: &Target, case: &mut Case) {
    let result = case.result(target);
    if let (Expression::Cast(ty, inner), false) =
        (&case.expression, case.statement == Statement::Branch)
    {
        case.expression = Expression::Implied(*ty, inner.clone());
    }
    for index in (0..case.expression.parts().len()).rev() {
        if let Expression::Cast(_, inner) = case.expression.parts()[index] {
            let without = case.expression.with(index, (**inner).clone());
            let with = std::mem::replace(&mut case.expression, without);
            if case.result(target) != result {
                case.expression = with;
            }
        }
    }
}

impl<'a> Translator<'a> {
    fn c_type(&self, ty: Type) -> Option<CType> {
        self.target.integer(ty.width(self.sample.layout), ty.is_signed(), self.prefers_last)
    }

    /// What the interpreter says that `tree` is.
    fn value(&self, tree: &Tree) -> Option<(CType, i128)> {
        let ty = tree.value_type();
        Some((self.c_type(ty)?, ty.number(self.sample.layout, self.sample.value(tree)?)))
    }

    fn statement(&mut self, tree: &'a Tree) -> Option<(Statement, Expression)> {
        let value = match tree.op {
            Op::Assign => &tree.operands[1],
            Op::If | Op::Discard => &tree.operands[0],
            op if op.is_statement() => return None,
            _ => tree,
        };
        let expression = self.expression(value)?;
        Some(match tree.op {
            _ if self.style == Style::Initialiser => (Statement::Initialise, expression),
            Op::If => (Statement::Branch, expression),
            Op::Assign => {
                let ty = self.c_type(tree.ty)?;
                let old = ty.wrap(!self.value(value)?.1);
                let operand = self.operand(&tree.operands[0], tree.ty, old)?;
                (
                    Statement::Assign { operand, compound: self.rng.bool() },
                    self.converted(expression, ty)?,
                )
            }
            _ => (Statement::Return, expression),
        })
    }

    fn converted(&self, expression: Expression, ty: CType) -> Option<Expression> {
        let is_same = expression.value(self.target, &self.operands)?.0 == ty;
        Some(if is_same { expression } else { expression.cast(ty) })
    }

    /// An expression with the type and the value of `tree`.
    fn expression(&mut self, tree: &'a Tree) -> Option<Expression> {
        let (ty, value) = self.value(tree)?;
        let is_constant = match self.style {
            Style::Constants | Style::Initialiser => true,
            Style::Mixed => self.rng.u32(..3) < if tree.op == Op::Const { 2 } else { 1 },
            _ => tree.op == Op::Const,
        };
        let is_converted =
            self.style == Style::Converted || self.style == Style::Mixed && self.rng.bool();
        match tree.op {
            _ if tree.op != Op::Content && !tree.operands.is_empty() => {
                self.operator(tree, (ty, value))
            }
            _ if is_constant => Some(Expression::constant(self.target, (ty, value))),
            Op::Content if is_converted && tree.operands[0].op == Op::Var => {
                self.of_other_type((ty, value))
            }
            Op::Content => self.operand(&tree.operands[0], tree.ty, value).map(Expression::Operand),
            _ => {
                let home = self.home();
                Some(Expression::Operand(self.add(Operand { ty, value, home }, None)))
            }
        }
    }

    fn operator(&mut self, tree: &'a Tree, wanted: (CType, i128)) -> Option<Expression> {
        let own = self.c_type(tree.ty)?;
        let mut operands = Vec::new();
        for (index, operand) in tree.operands.iter().enumerate() {
            let is_count = index == 1 && matches!(tree.op, Op::ShiftLeft | Op::ShiftRight);
            let expression = self.expression(operand)?;
            let keeps_type = is_count || tree.op == Op::Convert;
            operands.push(if keeps_type { expression } else { self.converted(expression, own)? });
        }
        let op = match tree.op {
            Op::Convert => return operands.pop().map(|operand| operand.cast(own)),
            Op::AddrPlus => Op::Plus,
            op => op,
        };
        // Where the plain form overflows, unsigned arithmetic wraps as the IR's does.
        let unsigned = self.target.promoted(own).unsigned();
        let wrapping = operands.iter().map(|operand| operand.clone().cast(unsigned)).collect();
        let forms = [operands, wrapping].map(|operands| Expression::Operator(op, operands));
        let form = forms.into_iter().find_map(|form| self.converted(form, wanted.0))?;
        let value = form.value(self.target, &self.operands);
        assert_eq!(value, Some(wanted), "C and the interpreter disagree on {tree}");
        Some(form)
    }

    /// The value, as the conversion of a new operand of any type that can give it.
    fn of_other_type(&mut self, (ty, value): (CType, i128)) -> Option<Expression> {
        let above = i128::from(self.rng.i64(..) >> self.rng.u32(..64)) << ty.width;
        let wide = if ty.width < 64 { above | ty.unsigned().wrap(value) } else { value };
        // A narrower type has the value's low bits, and must extend them as the value does.
        let sources = self.target.types.iter().map(|&other| (other, other.wrap(wide)));
        let sources: Vec<_> =
            sources.filter(|&(other, own)| other != ty && ty.wrap(own) == value).collect();
        let ((other, value), home) = (self.rng.choice(sources)?, self.home());
        Some(Expression::Operand(self.add(Operand { ty: other, value, home }, None)).cast(ty))
    }

    fn home(&mut self) -> Home {
        match (self.style, self.rng.u32(..5)) {
            (Style::Globals, _) | (Style::Mixed, 0) => Home::Global,
            (Style::Memory, 0 | 1) => Home::Memory(Base::GlobalArray, Vec::new()),
            (Style::Memory, _) | (Style::Mixed, 1) => Home::Memory(Base::Parameter, Vec::new()),
            (Style::Constants, _) | (Style::Mixed, 2) => Home::Local,
            _ => Home::Parameter,
        }
    }

    fn add(&mut self, operand: Operand, origin: Option<(&'a Tree, Type)>) -> usize {
        self.operands.push(operand);
        self.origins.push(origin);
        self.operands.len() - 1
    }

    /// The operand for the variable or the address `place`. A new one starts as `value`.
    fn operand(&mut self, place: &'a Tree, ty: Type, value: i128) -> Option<usize> {
        let origin = Some((place, ty));
        if let Some(known) = self.origins.iter().position(|each| *each == origin) {
            return Some(known);
        }
        let home = if place.op == Op::Var { self.home() } else { self.address(place)? };
        Some(self.add(Operand { ty: self.c_type(ty)?, value, home }, origin))
    }

    fn address(&mut self, mut tree: &'a Tree) -> Option<Home> {
        let mut offsets = Vec::new();
        while let (Op::AddrPlus | Op::Plus, Type::Ptr, [left, right]) =
            (tree.op, tree.ty, &tree.operands[..])
        {
            let (base, offset) =
                if left.value_type() == Type::Ptr { (left, right) } else { (right, left) };
            offsets.push(self.expression(offset)?);
            tree = base;
        }
        let base = match tree.op {
            Op::ObjectAddr => Base::GlobalArray,
            Op::FrameAddr | Op::ParameterAddr => Base::LocalArray,
            Op::Content if tree.operands[0].op != Op::Var => Base::GlobalPointer,
            Op::Content | Op::Const => Base::Parameter,
            _ => {
                offsets.push(self.expression(tree)?);
                Base::Parameter
            }
        };
        offsets.reverse();
        Some(Home::Memory(base, offsets))
    }
}
