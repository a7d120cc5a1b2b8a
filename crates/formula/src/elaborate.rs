//! From written expressions to typed ones: names are resolved and helper functions inlined.

use crate::operators::BUILT_IN;
use crate::{Bits, Definition, Expr, ExprKind, Int, Leaf, Name, Result};
use bits::I256;
use rustc_hash::FxHashMap;
use source::{Diagnostic, Span};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

/// The most operators in one expression, once its helper functions are inlined.
const MAX_SIZE: usize = 20_000;
/// The deepest expression, once its helper functions are inlined.
const MAX_DEPTH: usize = 400;

/// What a name or an expression stands for.
#[derive(Clone, Debug)]
pub enum Value {
    /// A number known at compile time.
    Int(Int),
    /// Bits known at run time.
    Bits(Bits),
    /// A string, or the name of a type, an operator or a nonterminal.
    Text(String),
    /// A register, and its width. In arithmetic, its content.
    Register(Leaf, u32),
    /// A symbol, by its index among the numbers. Only the linker knows its value.
    Symbol(usize),
    /// A label, and the address after the rule's code, by their indices among the numbers.
    Label(usize, usize),
    /// An operand that can only be spliced, by its index.
    Operand(usize),
}

impl Value {
    /// What it is, for messages.
    pub fn describe(&self) -> String {
        match self {
            Value::Int(_) => "a compile-time number".into(),
            Value::Bits(bits) => format!("a run-time value of {} bits", bits.width),
            Value::Text(text) => format!("the text `{text}`"),
            Value::Register(..) => "a register".into(),
            Value::Symbol(_) => "a symbol, which only the linker knows".into(),
            Value::Label(..) => "a label".into(),
            Value::Operand(_) => "an operand with fields".into(),
        }
    }

    /// The error for finding it at `span`, where `wanted` should be.
    pub fn in_place_of(&self, wanted: &str, span: Span) -> Diagnostic {
        Diagnostic::mistyped(span, format!("expected {wanted}, but this is {}", self.describe()))
    }

    /// The size and depth of its expression, counted up to a little past the limits.
    fn extent(&self) -> (usize, usize) {
        fn measure<T>(
            node: &T,
            operands: fn(&T) -> &[T],
            depth: usize,
            extent: &mut (usize, usize),
        ) {
            *extent = (extent.0 + 1, extent.1.max(depth));
            if extent.0 <= MAX_SIZE && depth <= MAX_DEPTH {
                operands(node)
                    .iter()
                    .for_each(|operand| measure(operand, operands, depth + 1, extent));
            }
        }
        let mut extent = (0, 0);
        match self {
            Value::Int(int) => measure(int, Int::operands, 1, &mut extent),
            Value::Bits(bits) => measure(bits, Bits::operands, 1, &mut extent),
            _ => {}
        }
        extent
    }
}

/// The names that a whole file can use.
#[derive(Debug, Default)]
pub struct Definitions {
    /// The machine's, under a specification's.
    pub outer: Option<Arc<Definitions>>,
    /// Registers, types and the like.
    pub values: FxHashMap<String, Value>,
    functions: FxHashMap<String, Definition>,
    pub(crate) undefined_values: AtomicU32,
}

impl Definitions {
    /// Adds a helper function or a constant.
    pub fn define(&mut self, definition: Definition) -> Result<()> {
        let Name { text, span } = definition.name.clone();
        if BUILT_IN.contains(&text.as_str()) {
            return Err(Diagnostic::duplicate(span, "function", &text).note("it is built in"));
        }
        match self.functions.insert(text.clone(), definition) {
            Some(first) => {
                Err(Diagnostic::duplicate(span, "function", &text)
                    .also(first.name.span, "first here"))
            }
            None => Ok(()),
        }
    }

    /// Whether `name` was defined here with no parameters.
    pub fn is_constant(&self, name: &str) -> bool {
        self.functions.get(name).is_some_and(|function| function.parameters.is_empty())
    }

    fn layers(&self) -> impl Iterator<Item = &Definitions> {
        std::iter::successors(Some(self), |layer| layer.outer.as_deref())
    }

    /// Reports the names in the helper functions that nothing defines, used or not.
    pub fn check(&self, errors: &mut source::Diagnostics) {
        for definition in self.functions.values() {
            let parameters = definition.parameters.iter().map(|name| name.text.as_str());
            self.check_names(&definition.body, &parameters.collect::<Vec<_>>(), errors);
        }
    }

    /// Reports the names in `expr` that are neither `local` nor defined here.
    pub fn check_names(&self, expr: &Expr, local: &[&str], errors: &mut source::Diagnostics) {
        expr.walk(&mut |part| {
            let (name, span) = match (&part.kind, part.name()) {
                (ExprKind::Call(function, _), _) => (function.text.as_str(), function.span),
                (_, Some(name)) => (name, part.span),
                _ => return,
            };
            let defined = |layer: &Definitions| {
                layer.values.contains_key(name) || layer.functions.contains_key(name)
            };
            if !(local.contains(&name) || BUILT_IN.contains(&name) || self.layers().any(defined)) {
                let known = local.iter().copied().chain(self.names());
                errors.push(Diagnostic::unknown(span, "name", name, known));
            }
        });
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let defined =
            self.layers().flat_map(|layer| layer.values.keys().chain(layer.functions.keys()));
        defined.map(String::as_str).chain(BUILT_IN)
    }
}

/// The names bound inside one rule, instruction or function.
#[derive(Clone, Debug, Default)]
pub struct Locals<'a> {
    /// Names with a value. A later one hides an earlier one.
    pub values: Vec<(String, Value)>,
    /// Names bound by `for`, which stand for their expression wherever they are used.
    pub expressions: Vec<(&'a str, &'a Expr)>,
}

impl Locals<'_> {
    /// Gives `name` a value.
    pub fn bind(&mut self, name: &str, value: Value) {
        self.values.push((name.to_owned(), value));
    }

    /// The value given to `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().rev().find(|(bound, _)| bound == name).map(|(_, value)| value)
    }
}

/// Gives expressions their meaning.
#[derive(Clone, Copy)]
pub struct Elaborator<'a> {
    /// The names of the file.
    pub definitions: &'a Definitions,
    /// The width that `sext` and `zext` widen to, unless told.
    pub register_width: u32,
    /// The width of addresses.
    pub pointer_width: u32,
    /// The width that `low` cuts to, unless told.
    pub value_width: Option<u32>,
}

impl Elaborator<'_> {
    /// What `expr` stands for.
    pub fn value(&self, expr: &Expr, locals: &Locals) -> Result<Value> {
        self.evaluate(expr, locals, 0, &mut 0).map_err(|error| {
            let Span { file, start, end } = error.span();
            let inside = file == expr.span.file && expr.span.start <= start && end <= expr.span.end;
            if inside { error } else { error.also(expr.span, "used here") }
        })
    }

    /// `expr` as a compile-time number.
    pub fn int(&self, expr: &Expr, locals: &Locals) -> Result<Int> {
        self.to_int(self.value(expr, locals)?, expr.span)
    }

    /// `expr` as a number that depends on nothing.
    pub fn constant(&self, expr: &Expr, locals: &Locals) -> Result<I256> {
        self.to_constant(self.value(expr, locals)?, expr.span)
    }

    /// `expr` as exactly `width` bits.
    pub fn bits(&self, expr: &Expr, locals: &Locals, width: u32) -> Result<Bits> {
        self.to_bits(self.value(expr, locals)?, Some(width), expr.span)
    }

    /// `expr` as bits of its own width.
    pub fn any_bits(&self, expr: &Expr, locals: &Locals) -> Result<Bits> {
        self.to_bits(self.value(expr, locals)?, None, expr.span)
    }

    /// `expr` as one bit that says whether it is not 0.
    pub fn condition(&self, expr: &Expr, locals: &Locals) -> Result<Bits> {
        self.to_condition(self.value(expr, locals)?, expr.span)
    }

    fn evaluate(
        &self,
        expr: &Expr,
        locals: &Locals,
        depth: usize,
        steps: &mut usize,
    ) -> Result<Value> {
        *steps += 1;
        if depth > MAX_DEPTH || *steps > MAX_SIZE {
            return Err(too_large(expr.span));
        }
        let mut operand =
            |expr: &Expr| Ok((self.evaluate(expr, locals, depth + 1, steps)?, expr.span));
        match &expr.kind {
            ExprKind::Number(value) => Ok(Value::Int(Int::Literal(*value))),
            ExprKind::Text(text) => Ok(Value::Text(text.clone())),
            ExprKind::Name(name) => {
                if let Some(value) = locals.get(name) {
                    return Ok(value.clone());
                }
                // A type's properties, as in `T.bits`, are defined under the type's own name.
                if let Some((owner, property)) = name.split_once('.')
                    && let Value::Text(owner) =
                        operand(&Expr { kind: ExprKind::Name(owner.into()), span: expr.span })?.0
                {
                    return self.global(
                        &format!("{owner}.{property}"),
                        Vec::new(),
                        expr.span,
                        locals,
                        depth,
                        steps,
                    );
                }
                match locals.expressions.iter().find(|(bound, _)| bound == name) {
                    Some((_, expr)) => self.evaluate(expr, locals, depth + 1, steps),
                    None => self.global(name, Vec::new(), expr.span, locals, depth, steps),
                }
            }
            ExprKind::Unary(mark, inner) => self.unary(*mark, operand(inner)?),
            ExprKind::Binary(op, operands) => {
                self.binary(*op, operand(&operands[0])?, operand(&operands[1])?, expr.span)
            }
            ExprKind::Choose(operands) => match operand(&operands[0])? {
                // The other branch may not be well typed here, as in `bits(T) < 64 ? r[63:bits(T)] : 0`.
                (Value::Int(Int::Literal(known)), _) => {
                    Ok(operand(&operands[if known != 0 { 1 } else { 2 }])?.0)
                }
                condition => self.choose(condition, operand(&operands[1])?, operand(&operands[2])?),
            },
            ExprKind::Slice(inner, high, low) => self.slice(
                operand(inner)?,
                operand(high)?,
                low.as_deref().map(operand).transpose()?,
            ),
            ExprKind::Call(name, written) => {
                let arguments = written.iter().map(operand).collect::<Result<Vec<_>>>()?;
                if let ("sext", [(Value::Int(_), at), ..]) = (name.text.as_str(), &arguments[..])
                    && matches!(written[0].kind, ExprKind::Slice(..))
                {
                    return Err(Diagnostic::mistyped(
                        *at,
                        "bits of a compile-time number have no sign to extend",
                    )
                    .note("give the number a width, as in `sext(low(n, 8))`"));
                }
                if BUILT_IN.contains(&name.text.as_str()) {
                    return self.built_in(&name.text, arguments, expr.span);
                }
                let arguments = arguments.into_iter().map(|(value, _)| value).collect();
                self.global(&name.text, arguments, name.span, locals, depth, steps)
            }
        }
    }

    fn global(
        &self,
        name: &str,
        arguments: Vec<Value>,
        span: Span,
        locals: &Locals,
        depth: usize,
        steps: &mut usize,
    ) -> Result<Value> {
        for definitions in self.definitions.layers() {
            if let Some(function) = definitions.functions.get(name) {
                if function.parameters.len() != arguments.len() {
                    let message = format!(
                        "`{name}` takes {} arguments, not {}",
                        function.parameters.len(),
                        arguments.len()
                    );
                    return Err(Diagnostic::mistyped(span, message));
                }
                let names = function.parameters.iter().map(|parameter| parameter.text.clone());
                let inner =
                    Locals { values: names.zip(arguments).collect(), expressions: Vec::new() };
                let value = Elaborator { definitions, ..*self }.evaluate(
                    &function.body,
                    &inner,
                    depth + 1,
                    steps,
                )?;
                return bounded(value, span);
            }
            if let Some(value) = definitions.values.get(name).filter(|_| arguments.is_empty()) {
                return Ok(value.clone());
            }
        }
        let local = locals.values.iter().map(|(name, _)| name.as_str());
        let local = local.chain(locals.expressions.iter().map(|(name, _)| *name));
        Err(Diagnostic::unknown(span, "name", name, local.chain(self.definitions.names())))
    }

    /// What `expr` stands for, to be given a name and used many times.
    pub fn shared(&self, expr: &Expr, locals: &Locals) -> Result<Value> {
        bounded(self.value(expr, locals)?, expr.span)
    }
}

fn bounded(value: Value, span: Span) -> Result<Value> {
    let (size, depth) = value.extent();
    if size > MAX_SIZE || depth > MAX_DEPTH { Err(too_large(span)) } else { Ok(value) }
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::limit(
        span,
        format!("this expands to more than {MAX_SIZE} operators, or deeper than {MAX_DEPTH}"),
    )
    .note("does a definition use itself?")
}
