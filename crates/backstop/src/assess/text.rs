//! An assessment as text for people.

use super::criteria::criteria;
use super::report::{Method, Mutant, Report, Setting};
use crate::Status;
use crate::report::Severity;
use crate::terminal::{count, percentage, table};
use indicatif::HumanCount;
use itertools::Itertools;
use prove::Verdict;

pub fn report(report: &Report) -> String {
    let findings = report.findings.iter().flat_map(|finding| &finding.rendered);
    let criteria = criteria(report).map(|it| {
        format!("{:15}proving: {}\n{:15}testing: {}\n", it.name, it.proving, "", it.testing)
    });
    let undecided = report.mutants.iter().filter(|mutant| mutant.is_undecided());
    let parts = [
        kinds(report).text(),
        methods(report).text() + &untried(report).map(|line| line + "\n").join(""),
        list("Faulty, and missed by default tests", report.survivors()),
        list("Neither proved nor caught", undecided),
        criteria.concat(),
        summary(report).join("\n") + "\n",
    ];
    findings.format("").to_string() + &parts.iter().filter(|part| !part.is_empty()).join("\n")
}

fn number(number: usize) -> String {
    HumanCount(number as u64).to_string()
}

/// Rows of cells, the first of each to the left and the others to the right.
pub struct Table<const N: usize> {
    pub heads: [&'static str; N],
    pub rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    fn text(self) -> String {
        let rows = [self.heads.map(String::from)].into_iter().chain(self.rows).collect_vec();
        table(&rows, N - 1)
    }
}

pub fn kinds(report: &Report) -> Table<5> {
    let row = |(kind, mutants): (&str, Vec<&Mutant>)| {
        let count =
            |is: &dyn Fn(&Mutant) -> bool| number(mutants.iter().filter(|it| is(it)).count());
        [
            kind.to_owned(),
            number(mutants.len()),
            count(&Mutant::is_faulty),
            count(&|it| it.is(Verdict::Refuted)),
            count(&|it| it.caught_by_tests),
        ]
    };
    let kinds = report.mutants.iter().into_group_map_by(|mutant| &mutant.kind[..]);
    let kinds = kinds.into_iter().sorted_by_key(|(kind, _)| *kind);
    let all = ("all", report.mutants.iter().collect());
    let heads = ["Kind", "Mutants", "Faulty", "Refuted", "Default tests"];
    Table { heads, rows: kinds.chain([all]).map(row).collect() }
}

/// The methods, with each random one after the covering one that it is as large as.
pub fn in_pairs(report: &Report) -> impl Iterator<Item = &Method> {
    report.methods.iter().sorted_by_key(|method| match method.setting {
        Setting::Proof | Setting::Alone => (0, 0),
        Setting::Covering { strength, length } | Setting::Random { strength, length } => {
            (strength, length)
        }
    })
}

pub fn methods(report: &Report) -> Table<7> {
    let row = |method: &Method| {
        let [caught, with_rules_alone] = report.caught(method.setting).map(number);
        let has_statements = !matches!(method.setting, Setting::Proof | Setting::Alone);
        let of_statements = |cell: String| if has_statements { cell } else { String::new() };
        [
            match method.setting {
                Setting::Proof => "proving".into(),
                Setting::Alone => "each rule alone".into(),
                Setting::Covering { strength, length } => {
                    format!("strength {strength}, length {length}")
                }
                Setting::Random { .. } => "  as many at random".into(),
            },
            of_statements(number(method.statements)),
            if method.setting == Setting::Proof { String::new() } else { number(method.runs) },
            caught,
            of_statements(with_rules_alone),
            of_statements(format!("{:.2} s", method.choosing_seconds)),
            format!("{:.2} s", method.seconds),
        ]
    };
    let heads =
        ["Method", "Statements", "Runs", "Caught", "With rules alone", "Choosing", "Judging"];
    Table { heads, rows: in_pairs(report).map(row).collect() }
}

pub fn untried(report: &Report) -> impl Iterator<Item = String> {
    report.untried.iter().map(|it| {
        let hint = if it.wanted {
            String::new()
        } else {
            format!("; `--length {}` asks for it", it.length)
        };
        format!(
            "strength {}, from length {}, is not tried: {}{hint}",
            it.strength, it.length, it.reason
        )
    })
}

fn list<'a>(title: &str, mutants: impl Iterator<Item = &'a Mutant>) -> String {
    let line = |it: &Mutant| {
        format!("  {}:{}: `{}`, {}: {}\n", it.file, it.line, it.rule, it.verdict, it.change)
    };
    let lines: String = mutants.map(line).collect();
    if lines.is_empty() { lines } else { format!("{title}:\n{lines}") }
}

/// Its last line is the verdict.
pub fn summary(report: &Report) -> Vec<String> {
    let (figures, faulty) = (&report.specification, report.faulty().count());
    let mut lines = vec![format!(
        "{} of {}: {} faulty",
        count(report.mutants.len() as u64, "mutant"),
        count(figures.proved as u64, "proved rule"),
        number(faulty)
    )];
    let refused = report.faulty().filter(|mutant| mutant.refused).count();
    if refused > 0 {
        lines[0] += &format!(", of which the assembler refuses {} in some uses", number(refused));
    }
    if faulty > 0 {
        let caught = faulty - report.survivors().count();
        let share = percentage(caught as f64, faulty as f64);
        lines.push(format!("default tests catch {} of those, or {share}", number(caught)));
        lines.push(match report.cheapest() {
            Some(Setting::Covering { strength, length }) => format!(
                "the cheapest tests that catch them all are `--strength {strength} --length {length}`"
            ),
            Some(_) => "the cheapest tests that catch them all are each rule's alone, `--max 0`".into(),
            None => "no setting of the tests that was tried catches them all".into(),
        });
    }
    if report.late > 0 {
        lines.push(format!("time ran out before {}", count(report.late as u64, "more mutant")));
    }
    lines.push(match report.status() {
        Status::Well => "ok: no proved mutant fails a test".into(),
        Status::Undecided => "undecided".into(),
        Status::Errors | Status::Unusable => {
            let errors = report.findings.iter().filter(|it| it.severity == Severity::Error);
            format!("failed: {}", count(errors.count() as u64, "error"))
        }
    });
    lines
}
