//! From a description's declarations to a [`Machine`].

use crate::model::Spelling;
use crate::statements::Scope;
use crate::syntax::{self, EffectSyntax, Item, RegisterSyntax, Spelled};
use crate::{MAX_REGISTERS, Machine, Register, RegisterSet};
use formula::{Definitions, Leaf, Locals, MAX_BITS, Name, Part, Result, Template, Value};
use ir::Layout;
use source::{Diagnostic, Diagnostics, FileId, Sources};
use std::sync::Arc;

const COUNTERS: [(&str, Leaf); 2] = [("pc", Leaf::Pc), ("next_pc", Leaf::NextPc)];

impl Machine {
    /// Reads the description in `file`.
    pub fn read(
        sources: &mut Sources,
        file: FileId,
        name: &str,
    ) -> std::result::Result<Machine, Vec<Diagnostic>> {
        let mut errors = Diagnostics::default();
        let items = formula::read_items(
            sources,
            file,
            crate::FILES,
            syntax::KEYWORDS,
            &mut errors,
            syntax::item,
        );
        let mut definitions = Definitions::default();
        for item in &items {
            if let Item::Let(definition) = item {
                errors.keep(definitions.define(definition.clone()));
            }
        }
        let mut machine = Machine::empty(name);
        machine.settle(&items, &definitions, &mut errors);
        for item in &items {
            errors.keep(machine.declare(item, &mut definitions));
        }
        let start = sources.whole(file).part(0..0);
        if !items.iter().any(|item| matches!(item, Item::Pointers(_))) {
            errors.push(Diagnostic::syntax(
                start,
                "the description does not give its `pointers` width",
            ));
        }
        if errors.keep(machine.find_general_registers(start)).is_none() {
            return Err(errors.into_sorted());
        }
        let pointer_width = machine.layout.pointer_width;
        for (name, leaf) in COUNTERS {
            definitions
                .values
                .insert(name.into(), Value::Bits(formula::Bits::leaf(leaf, pointer_width)));
        }
        definitions.check(&mut errors);
        if items.iter().any(|item| matches!(item, Item::UpperCase)) {
            machine.spellings.iter_mut().for_each(Spelling::accept_upper_case);
        }
        machine.index_words();
        let mut effects: Vec<&EffectSyntax> = Vec::new();
        for item in &items {
            let scope = Scope { elaborator: machine.elaborator(&definitions), effects: &effects };
            errors.keep(match item {
                Item::Operand(operand) => machine.add_operands(scope, operand),
                Item::Instruction(instruction) => machine.add_instruction(scope, instruction),
                Item::Never(first, second) => machine.add_conflict([first, second]),
                Item::Harness(lines) => machine.add_harness(scope, lines),
                Item::Effect(EffectSyntax { name, .. })
                    if effects.iter().any(|known| known.name.text == name.text) =>
                {
                    Err(Diagnostic::duplicate(name.span, "effect", &name.text))
                }
                Item::Effect(effect) => {
                    effects.push(effect);
                    Ok(())
                }
                _ => Ok(()),
            });
        }
        machine.definitions = Arc::new(definitions);
        errors.finish(machine)
    }

    fn empty(name: &str) -> Machine {
        Machine {
            name: name.to_owned(),
            layout: Layout { pointer_width: 64, big_endian: false },
            code_alignment: 1,
            instruction_bytes: 1,
            registers: Vec::new(),
            classes: Default::default(),
            allocatable: RegisterSet::default(),
            register_width: 64,
            platform: RegisterSet::default(),
            stack_pointers: RegisterSet::default(),
            definitions: Default::default(),
            comment: "#".into(),
            symbol_offset_width: 64,
            undescribed: Vec::new(),
            spellings: vec![Spelling::default()],
            words: Default::default(),
            forms: Vec::new(),
            operands: Vec::new(),
            mnemonics: Default::default(),
            distinctions: Vec::new(),
            conflicts: Vec::new(),
            marks: Default::default(),
            has_groups: false,
            harness: Vec::new(),
            harmless_warnings: Vec::new(),
        }
    }

    fn declare(&mut self, item: &Item, definitions: &mut Definitions) -> Result<()> {
        match item {
            Item::Undescribed(words) => {
                if let Some(word) = words.iter().find(|word| word.text.matches('*').count() > 2) {
                    return Err(Diagnostic::limit(word.span, "a word has at most two `*`"));
                }
                self.undescribed.extend(words.iter().map(|word| word.text.clone()))
            }
            Item::Registers(name, width, registers) => {
                let width = self.setting(definitions, width, "from 1 to 128", |width| {
                    (1..=MAX_BITS).contains(&width)
                })?;
                let first = self.registers.len();
                for (number, register) in registers.iter().enumerate() {
                    self.add_register(register, width, number, definitions)?;
                }
                self.classes.define(name, (first..self.registers.len()).collect())?;
                let mut names = registers.iter().flat_map(|register| &register.names);
                if let Some(name) = names.clone().find(|name| definitions.is_constant(&name.text)) {
                    return Err(Diagnostic::duplicate(name.span, "name", &name.text)
                        .note("a `let` has it too"));
                }
                if let Some(name) = names.find(|name| COUNTERS.iter().any(|it| it.0 == name.text)) {
                    return Err(Diagnostic::syntax(
                        name.span,
                        "this is the address of an instruction, and no register",
                    )
                    .note("describe it as a form of an operand: `\"pc\" = pc + 8`"));
                }
            }
            Item::Class(class) => {
                self.classes.declare(class)?;
            }
            Item::Spelling(modifier, registers) => {
                if self.spelling(modifier).is_ok() {
                    return Err(Diagnostic::duplicate(modifier.span, "spelling", &modifier.text));
                }
                let mut spelling =
                    Spelling { modifier: modifier.text.clone(), ..Default::default() };
                for RegisterSyntax { names, spellings, .. } in registers {
                    let written: Vec<Name> = names[1..].iter().chain(spellings).cloned().collect();
                    spelling.add(self.classes.register(&names[0])?, &written)?;
                }
                self.distinctions.push(spelling.printed.keys().copied().collect());
                self.spellings.push(spelling);
            }
            Item::Harmless(warnings) => {
                self.harmless_warnings.extend(warnings.iter().map(|warning| warning.text.clone()))
            }
            _ => {}
        }
        Ok(())
    }

    fn index_words(&mut self) {
        for (word, &register) in self.spellings.iter().flat_map(|spelling| &spelling.accepted) {
            self.words.entry(word.to_ascii_lowercase()).or_default().extend([register]);
        }
        // Registers that share a word are bound to each other, as the halves of a pair are.
        let shared = self.words.values().filter(|registers| registers.len() > 1);
        let shared = shared.fold(RegisterSet::default(), |all, &registers| all | registers);
        self.distinctions.extend(shared.iter().map(RegisterSet::only));
        // A hole for one spelling takes only some registers as another prints them.
        for (index, own) in self.spellings.iter().enumerate() {
            for (_, other) in self.spellings.iter().enumerate().filter(|other| other.0 != index) {
                let taken =
                    own.printed.iter().filter(|(_, word)| other.accepted.contains_key(*word));
                let taken: RegisterSet = taken.map(|(&register, _)| register).collect();
                if !taken.is_empty() && !self.distinctions.contains(&taken) {
                    self.distinctions.push(taken);
                }
            }
        }
    }

    fn add_conflict(&mut self, sides: [&[Spelled]; 2]) -> Result<()> {
        let mut conflict = crate::model::Conflict::default();
        for (side, words) in sides.into_iter().zip(&mut conflict) {
            for (class, modifier) in side {
                let class = self.classes.find(class)?;
                let only = modifier.as_ref().map(|name| self.spelling(name)).transpose()?;
                let spellings = self.spellings.iter().enumerate();
                let written = spellings
                    .filter(|(index, _)| only.is_none_or(|only| only == *index))
                    .flat_map(|(_, spelling)| &spelling.accepted)
                    .filter(|(_, register)| class.contains(**register));
                words.extend(written.map(|(word, _)| word.clone()));
                self.distinctions.push(class);
            }
        }
        self.conflicts.push(conflict);
        Ok(())
    }

    fn add_harness(&mut self, scope: Scope, lines: &[Template]) -> Result<()> {
        for line in lines {
            let text = line.parts.iter().map(|part| match part {
                Part::Text(text) => Ok(text.clone()),
                Part::Hole(expr, _) => scope.text(expr, &Locals::default()),
            });
            self.harness.push(text.collect::<Result<_>>()?);
        }
        Ok(())
    }

    fn add_register(
        &mut self,
        syntax: &RegisterSyntax,
        width: u32,
        number: usize,
        definitions: &mut Definitions,
    ) -> Result<()> {
        let index = self.registers.len();
        if index == MAX_REGISTERS {
            return Err(Diagnostic::limit(
                syntax.names[0].span,
                format!("a machine has at most {MAX_REGISTERS} registers"),
            ));
        }
        let fixed = syntax
            .fixed
            .as_ref()
            .map(|fixed| self.elaborator(definitions).constant(fixed, &Locals::default()));
        let fixed = fixed.transpose()?.map(|value| formula::low_bits(value.as_u128(), width));
        self.registers.push(Register { name: syntax.names[0].text.clone(), width, number, fixed });
        for name in &syntax.names {
            self.classes.define(name, RegisterSet::only(index))?;
            definitions
                .values
                .insert(name.text.clone(), Value::Register(Leaf::Register(index), width));
        }
        if fixed.is_some() {
            self.distinctions.push(RegisterSet::only(index));
        }
        self.spellings[0]
            .add(index, if syntax.spellings.is_empty() { &syntax.names } else { &syntax.spellings })
    }

    fn find_general_registers(&mut self, start: source::Span) -> Result<()> {
        let error = |message| Diagnostic::mistyped(start, message);
        self.allocatable = self
            .classes
            .get("register")
            .ok_or_else(|| error("the description has no class `register`"))?;
        self.register_width = self
            .class_width(self.allocatable)
            .ok_or_else(|| error("the class `register` mixes widths"))?;
        if self.allocatable.iter().any(|register| self.registers[register].fixed.is_some()) {
            return Err(error("the class `register` holds a register with a fixed value"));
        }
        [self.platform, self.stack_pointers] =
            ["platform", "stack_pointer"].map(|name| self.classes.get(name).unwrap_or_default());
        if !((self.platform | self.stack_pointers) & self.allocatable).is_empty() {
            return Err(error("the class `register` holds one of `platform` or `stack_pointer`"));
        }
        self.distinctions.extend([self.platform, self.stack_pointers]);
        Ok(())
    }

    /// The width of the registers in `class`, if they all have one.
    pub fn class_width(&self, class: RegisterSet) -> Option<u32> {
        let width = self.registers[class.first()?].width;
        class.iter().all(|register| self.registers[register].width == width).then_some(width)
    }
}

impl Spelling {
    fn accept_upper_case(&mut self) {
        for (word, register) in self.accepted.clone() {
            self.accepted.entry(word.to_ascii_uppercase()).or_insert(register);
        }
    }

    fn add(&mut self, register: usize, written: &[Name]) -> Result<()> {
        for name in written {
            if !crate::tokens::is_one_word(&name.text) {
                return Err(Diagnostic::syntax(name.span, "a register is written as one word"));
            }
            self.printed.entry(register).or_insert_with(|| name.text.clone());
            if self.accepted.insert(name.text.clone(), register).is_some() {
                return Err(Diagnostic::duplicate(name.span, "spelling", &name.text));
            }
        }
        Ok(())
    }
}
