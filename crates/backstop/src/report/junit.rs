//! Results as JUnit XML, for any command that has a list of verdicts.

use super::finding::{Finding, Severity};
use super::visible;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// One thing that was judged.
#[derive(Default)]
pub struct Case {
    pub name: String,
    /// What CI servers group it under.
    pub class: String,
    pub time: Option<Duration>,
    /// Its file and line.
    pub place: Option<(String, usize)>,
    /// Nothing if it passed.
    pub fault: Option<Fault>,
}

/// Why a case did not pass.
pub struct Fault {
    /// Whether it is shown as skipped, and not as failed: it is undecided, or was expected.
    pub is_excused: bool,
    /// The verdict.
    pub kind: String,
    /// One line.
    pub message: String,
    pub details: String,
}

impl Case {
    /// A finding that is about no other case.
    pub fn of(finding: &Finding, class: &str) -> Case {
        let fault = Fault {
            is_excused: finding.severity != Severity::Error,
            kind: finding.kind.clone(),
            message: finding.message.clone(),
            details: finding.text().to_owned(),
        };
        Case {
            name: finding.message.clone(),
            class: class.to_owned(),
            time: None,
            place: finding.file.clone().zip(finding.line),
            fault: Some(fault),
        }
    }
}

/// The report `name`, with each group of cases as a test suite.
pub fn report(name: &str, groups: impl IntoIterator<Item = (String, Vec<Case>)>) -> String {
    let mut report = Report::new(visible(name));
    for (name, cases) in groups {
        let mut suite = TestSuite::new(visible(&name));
        suite.add_test_cases(cases.into_iter().map(test_case));
        report.add_test_suite(suite);
    }
    report.to_string().expect("text can be written to memory")
}

fn test_case(case: Case) -> TestCase {
    let status = case.fault.map_or_else(TestCaseStatus::success, |fault| {
        let mut status = match fault.is_excused {
            true => TestCaseStatus::skipped(),
            false => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        status.set_type(visible(&fault.kind)).set_message(visible(&fault.message));
        status.set_description(visible(&fault.details));
        status
    });
    let mut test_case = TestCase::new(visible(&case.name), status);
    test_case.set_classname(visible(&case.class));
    test_case.time = case.time;
    if let Some((file, line)) = case.place {
        test_case.extra.insert("file".into(), visible(&file).into());
        test_case.extra.insert("line".into(), line.to_string().into());
    }
    test_case
}
