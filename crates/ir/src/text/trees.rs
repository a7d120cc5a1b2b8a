//! Typing one statement. A type comes down from where a tree stands, or else up from its operands.

use super::declarations::{Meaning, Scope, fit};
use super::syntax::{File, Form, Name, Node};
use super::{At, Errors, Reading, Reported};
use crate::{Layout, Op, Procedure, Tree, Type};

pub(super) struct Typer<'t> {
    pub file: &'t File<'t>,
    pub symbols: &'t Scope<'t>,
    pub locals: &'t Scope<'t>,
    pub labels: &'t Scope<'t>,
    pub procedure: &'t mut Procedure,
    pub layout: Layout,
    pub errors: &'t mut Errors,
}

fn noun(op: Op) -> &'static str {
    match op {
        Op::Var => "variable",
        Op::ObjectAddr => "object",
        Op::FrameAddr => "frame object",
        Op::Label => "label",
        _ => "procedure",
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Typer<'_> {
    /// `next` is the block that follows the statement's.
    pub fn statement(&mut self, node: &Node, next: usize) -> Reading<Tree> {
        let (op, suffix, operands) = match &node.form {
            Form::Operator(op, suffix, operands) => (*op, *suffix, &operands[..]),
            _ => return self.call(node, None),
        };
        let tree = match (op, operands) {
            (Op::Assign, [target, source]) => self.assign(node.at, suffix, target, source)?,
            (Op::If, [condition, yes, no @ ..]) if no.len() < 2 => {
                let condition = self.condition(condition);
                let yes = self.label(yes);
                let no = match no {
                    [no] => self.label(no)?,
                    _ => Tree::leaf(Op::Label, Type::Ptr, next as i128),
                };
                Tree::node(op, Type::I32, [condition?, yes?, no])
            }
            (Op::Goto, [target]) => Tree::node(op, Type::Ptr, [self.label(target)?]),
            (Op::Return, _) => match (self.procedure.result, operands) {
                (Some(ty), [value]) => Tree::node(op, ty, [self.value(value, ty)?]),
                (None, []) => Tree::node(op, Type::Ptr, []),
                (result, _) => {
                    let name = &self.procedure.name;
                    let (what, hint) = match result {
                        Some(ty) => (format!("one `{ty}`"), "write `Return(value)`"),
                        None => ("nothing".into(), "a result is declared with `->` and its type"),
                    };
                    let message = format!("`{name}` returns {what}");
                    return Err(self.errors.mistyped(node.at, message, hint));
                }
            },
            (Op::BeginProcedure | Op::EndProcedure, _) => {
                let place = if op == Op::BeginProcedure { "first" } else { "last" };
                let message = format!("`{op}` comes {place}, with no operands");
                return Err(self.errors.syntax(node.at, message, "it can be left out"));
            }
            _ => return Err(self.miscounted(node.at, op, operands.len())),
        };
        self.agree(node.at, suffix, tree.ty)?;
        Ok(tree)
    }

    fn condition(&mut self, node: &Node) -> Reading<Tree> {
        let tree = self.expression(node, Type::I32)?;
        match tree.value_type() {
            Type::I32 => Ok(tree),
            found => {
                let message = format!("`If` takes an `i32`, and this is `{found}`");
                Err(self.errors.mistyped(node.at, message, "test it with `NotEqual(…, 0)`"))
            }
        }
    }

    fn miscounted(&mut self, at: At, op: Op, count: usize) -> Reported {
        let shape = match op {
            Op::If => "condition, yes, no",
            Op::Goto => "label",
            Op::Assign => "address, value",
            Op::Content => "address",
            Op::AddrPlus => "address, offset",
            _ if op.arity() == 1 => "a",
            _ => "a, b",
        };
        let message = format!("`{op}` takes {}, and has {count}", counted(op.arity(), "operand"));
        self.errors.mistyped(at, message, format!("write `{op}({shape})`"))
    }

    fn agree(&mut self, at: At, suffix: Option<Type>, ty: Type) -> Reading<()> {
        match suffix {
            Some(suffix) if suffix != ty => {
                let message = format!("the suffix is `{suffix}`, and the type here is `{ty}`");
                Err(self.errors.mistyped(at, message, "correct the suffix, or leave it out"))
            }
            _ => Ok(()),
        }
    }

    /// The index of what `op` refers to as `name`.
    fn find(&mut self, op: Op, name: Name) -> Reading<usize> {
        let (scope, hint) = match op {
            Op::Var => (self.locals, "declare it with `var`"),
            Op::FrameAddr => (self.locals, "declare it with `frame`"),
            Op::Label => (self.labels, "a label is a name and a `:`, in the same procedure"),
            Op::ObjectAddr => (self.symbols, "declare it with `object`"),
            _ => (self.symbols, "declare it with `procedure` or `external`"),
        };
        match scope.0.get(name.text).copied().or_else(|| self.bare(name)) {
            Some(Meaning { op: None, .. }) => Err(Reported),
            Some(Meaning { op: Some(found), index, .. }) if found == op => Ok(index),
            Some(Meaning { op: Some(found), .. }) => {
                let message = format!("`{}` is no {}", name.text, noun(op));
                let hint = match found {
                    Op::ObjectAddr | Op::FrameAddr if op == Op::Var => {
                        format!("it is in memory: store into it with `Assign({}, …)`", name.text)
                    }
                    _ => format!("it is the {} of that name", noun(found)),
                };
                Err(self.errors.mistyped(name.at, message, hint))
            }
            None => {
                let known = scope.0.iter().filter(|(_, meaning)| meaning.op == Some(op));
                Err(self.errors.unknown(noun(op), name, known.map(|(name, _)| *name), hint))
            }
        }
    }

    fn bare(&self, name: Name) -> Option<Meaning> {
        self.locals.0.get(name.text).or_else(|| self.symbols.0.get(name.text)).copied()
    }

    fn label(&mut self, node: &Node) -> Reading<Tree> {
        let (Form::Bare(name) | Form::Leaf(Op::Label, None | Some(Type::Ptr), name)) = node.form
        else {
            let hint = "branches go to labels by name, as in `Goto(done)`";
            return Err(self.errors.mistyped(node.at, "expected a label", hint));
        };
        Ok(Tree::leaf(Op::Label, Type::Ptr, self.find(Op::Label, name)? as i128))
    }

    /// The `Var` that `node` is, if it is one.
    fn variable(&mut self, node: &Node) -> Option<Reading<Tree>> {
        let Form::Leaf(Op::Var, suffix, name) = node.form else { return None };
        Some(self.find(Op::Var, name).and_then(|index| {
            let ty = self.procedure.variables[index];
            self.agree(node.at, suffix, ty)?;
            Ok(Tree::leaf(Op::Var, ty, index as i128))
        }))
    }

    fn assign(
        &mut self,
        at: At,
        suffix: Option<Type>,
        target: &Node,
        source: &Node,
    ) -> Reading<Tree> {
        if let Some(variable) = self.variable(target) {
            let variable = variable?;
            if matches!(source.form, Form::Call(..)) {
                return self.call(source, Some((variable, target.at)));
            }
            let value = self.value(source, variable.ty)?;
            return Ok(Tree::node(Op::Assign, variable.ty, [variable, value]));
        }
        let ty = suffix.map_or_else(|| self.evident(source), |ty| Ok(Some(ty)))?;
        if let Form::Bare(name) = target.form
            && let Some(Meaning { op: Some(Op::Var), index, .. }) = self.bare(name)
            && (self.procedure.variables[index] != Type::Ptr || ty.is_none_or(|ty| ty == Type::Ptr))
        {
            let name = name.text;
            let mut hint = format!("change the variable with `{name} = …`");
            if self.procedure.variables[index] == Type::Ptr {
                hint +=
                    &format!(", or store through it with `Assign.TYPE(Content(Var {name}), …)`");
            }
            let message = format!("`{name}` alone is the variable's value");
            return Err(self.errors.mistyped(target.at, message, hint));
        }
        let address = self.value(target, Type::Ptr);
        let ty = ty.ok_or_else(|| self.untyped(at, Op::Assign))?;
        let value = self.value(source, ty);
        Ok(Tree::node(Op::Assign, ty, [address?, value?]))
    }

    fn call(&mut self, node: &Node, mut result: Option<(Tree, At)>) -> Reading<Tree> {
        let Form::Call(suffix, name, operands) = &node.form else {
            unreachable!("the parser takes only operators and calls for statements");
        };
        let mut arguments = &operands[..];
        if let (None, [first, rest @ ..]) = (&result, arguments)
            && let Some(variable) = self.variable(first)
        {
            (result, arguments) = (Some((variable?, first.at)), rest);
        }
        let index = self.find(Op::Call, *name)?;
        let (callee, name) = (&self.file.procedures[index], name.text);
        let parameters = &callee.variables[..callee.parameters];
        if arguments.len() != parameters.len() {
            let types = Vec::from_iter(parameters.iter().map(|(_, ty)| ty.name())).join(", ");
            let wanted = counted(parameters.len(), "argument");
            let message = format!("`{name}` takes {wanted}, and has {}", arguments.len());
            return Err(self.errors.mistyped(node.at, message, format!("it is `{name}({types})`")));
        }
        let result = match (result, callee.result) {
            (None, None) => None,
            // A result that is not wanted still needs a variable.
            (None, Some(ty)) => {
                self.procedure.variables.push(ty);
                self.procedure.variable_names.push(String::new());
                Some(Ok(Tree::leaf(Op::Var, ty, self.procedure.variables.len() as i128 - 1)))
            }
            (Some((variable, _)), Some(ty)) if variable.ty == ty => Some(Ok(variable)),
            (Some((variable, at)), Some(ty)) => {
                let message = format!("`{name}` returns `{ty}`, and this holds `{}`", variable.ty);
                let hint = format!("take the result in a variable of `{ty}`, and `Convert` that");
                Some(Err(self.errors.mistyped(at, message, hint)))
            }
            (Some((_, at)), None) => {
                let hint = format!("write `Call {name}(…)` alone");
                Some(Err(self.errors.mistyped(at, format!("`{name}` returns nothing"), hint)))
            }
        };
        let values = arguments.iter().zip(parameters).map(|(node, &(_, ty))| self.value(node, ty));
        let operands = Vec::from_iter(result.into_iter().chain(values));
        let ty = callee.result.unwrap_or(Type::Ptr);
        self.agree(node.at, *suffix, ty)?;
        let operands = operands.into_iter().collect::<Reading<_>>()?;
        Ok(Tree { op: Op::Call, ty, number: index as i128, operands })
    }

    fn untyped(&mut self, at: At, op: Op) -> Reported {
        let hint = format!("give it a suffix, as in `{op}.i32`");
        self.errors.mistyped(at, format!("the type of this `{op}` is not plain"), hint)
    }

    /// The type that `node` has wherever it stands.
    fn evident(&mut self, node: &Node) -> Reading<Option<Type>> {
        Ok(match &node.form {
            Form::Operator(op, ..) if op.is_comparison() => Some(Type::I32),
            Form::Number(suffix, _) | Form::Operator(_, suffix @ Some(_), _) => *suffix,
            Form::Operator(Op::AddrPlus, ..) => Some(Type::Ptr),
            Form::Operator(Op::Content, _, operands) => {
                let variable = operands.first().and_then(|operand| self.variable(operand));
                variable.transpose()?.map(|variable| variable.ty)
            }
            Form::Operator(op, _, operands) if op.is_arithmetic() => {
                self.first_evident(operands)?
            }
            Form::Operator(Op::Convert, ..) => None,
            _ => Some(self.expression(node, Type::Ptr)?.ty),
        })
    }

    fn first_evident(&mut self, nodes: &[Node]) -> Reading<Option<Type>> {
        nodes.iter().find_map(|node| self.evident(node).transpose()).transpose()
    }

    /// The tree of `node`, which stands where a value of `wanted` must.
    fn value(&mut self, node: &Node, wanted: Type) -> Reading<Tree> {
        let tree = self.expression(node, wanted)?;
        let found = tree.value_type();
        if found == wanted {
            return Ok(tree);
        }
        let hint = match tree.op {
            Op::ObjectAddr | Op::FrameAddr => {
                format!("an object's name is its address: read it with `Content.{wanted}(…)`")
            }
            _ => format!("nothing is converted unasked: write `Convert.{wanted}(…)`"),
        };
        Err(self.errors.mistyped(
            node.at,
            format!("expected `{wanted}`, and found `{found}`"),
            hint,
        ))
    }

    /// The tree of `node`, at the type `wanted` if it has none of its own.
    fn expression(&mut self, node: &Node, wanted: Type) -> Reading<Tree> {
        let (message, hint) = match &node.form {
            &Form::Number(suffix, number) => {
                let ty = suffix.unwrap_or(wanted);
                let number = fit(number, ty, self.layout, node.at, self.errors)?;
                return Ok(Tree::leaf(Op::Const, ty, number));
            }
            &Form::Bare(name) => return self.named(name),
            &Form::Leaf(op @ (Op::ObjectAddr | Op::FrameAddr), suffix, name) => {
                self.agree(node.at, suffix, Type::Ptr)?;
                return Ok(Tree::leaf(op, Type::Ptr, self.find(op, name)? as i128));
            }
            Form::Operator(op, suffix, operands) if !op.is_statement() => {
                return self.operation(node.at, *op, *suffix, operands, wanted);
            }
            Form::Leaf(Op::Var, ..) => {
                ("a `Var` is not a value", "read it by its name alone, or with `Content(Var …)`")
            }
            Form::Leaf(..) => ("a label is not a value", "it stands only under `If` and `Goto`"),
            Form::Call(..) => {
                ("a call is a statement", "take its result in a variable: `x = Call f(…)`")
            }
            Form::Operator(..) => ("a statement is not a value", "is a `)` missing before it?"),
        };
        Err(self.errors.mistyped(node.at, message, hint))
    }

    fn named(&mut self, name: Name) -> Reading<Tree> {
        let Some(Meaning { op, index, .. }) = self.bare(name) else {
            let known = self.locals.0.keys().chain(self.symbols.0.keys()).copied();
            let hint = "declare it with `var`, `frame` or `object`";
            return Err(self.errors.unknown("name", name, known, hint));
        };
        match op.ok_or(Reported)? {
            Op::Var => {
                let ty = self.procedure.variables[index];
                Ok(Tree::node(Op::Content, ty, [Tree::leaf(Op::Var, ty, index as i128)]))
            }
            Op::Call => {
                let hint = format!("call it with `x = Call {}(…)`", name.text);
                Err(self.errors.mistyped(name.at, "a procedure is not a value", hint))
            }
            op => Ok(Tree::leaf(op, Type::Ptr, index as i128)),
        }
    }

    fn operation(
        &mut self,
        at: At,
        op: Op,
        suffix: Option<Type>,
        operands: &[Node],
        wanted: Type,
    ) -> Reading<Tree> {
        if operands.len() != op.arity() {
            return Err(self.miscounted(at, op, operands.len()));
        }
        let (first, mut ty) = (&operands[0], suffix.unwrap_or(wanted));
        let types = match op {
            Op::Content => match self.variable(first).transpose()? {
                Some(variable) => {
                    self.agree(at, suffix, variable.ty)?;
                    return Ok(Tree::node(op, variable.ty, [variable]));
                }
                None => [Type::Ptr; 2],
            },
            Op::Convert => {
                let inner = if let Form::Operator(op, ..) = first.form { op } else { Op::Const };
                [self.evident(first)?.ok_or_else(|| self.untyped(first.at, inner))?; 2]
            }
            Op::AddrPlus => {
                ty = Type::Ptr;
                self.agree(at, suffix, ty)?;
                [ty, Type::integer(self.layout.pointer_width, true).unwrap_or(Type::I64)]
            }
            _ if op.is_comparison() => {
                if suffix.is_none() {
                    ty = self.first_evident(operands)?.ok_or_else(|| self.untyped(at, op))?;
                }
                [ty; 2]
            }
            _ if ty == Type::Ptr => {
                let hint = "add to an address with `AddrPlus`, or `Convert` it to an integer";
                return Err(self.errors.mistyped(
                    at,
                    format!("`{op}` does not exist at `ptr`"),
                    hint,
                ));
            }
            _ => [ty; 2],
        };
        let first = self.value(first, types[0]);
        Ok(match operands.get(1).map(|second| self.value(second, types[1])) {
            Some(second) => Tree::node(op, ty, [first?, second?]),
            None => Tree::node(op, ty, [first?]),
        })
    }
}
