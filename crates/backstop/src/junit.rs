//! Results as JUnit XML, for any command that has a list of verdicts.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// One thing that was judged.
pub struct Case {
    pub name: String,
    /// What CI servers group it under.
    pub class: String,
    pub time: Option<Duration>,
    /// Nothing if it passed.
    pub fault: Option<Fault>,
}

/// Why a case did not pass.
pub struct Fault {
    /// Whether it is shown as skipped, and not as failed: it is undecided, or was expected.
    pub is_excused: bool,
    /// The verdict.
    pub kind: &'static str,
    /// One line.
    pub message: String,
    pub details: String,
}

/// The report `name`, with each group of cases as a test suite.
pub fn report(name: &str, groups: impl IntoIterator<Item = (String, Vec<Case>)>) -> String {
    let mut report = Report::new(allowed(name));
    for (name, cases) in groups {
        let mut suite = TestSuite::new(allowed(&name));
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
        status.set_type(fault.kind).set_message(allowed(&fault.message));
        status.set_description(allowed(&fault.details));
        status
    });
    let mut test_case = TestCase::new(allowed(&case.name), status);
    test_case.set_classname(allowed(&case.class));
    test_case.time = case.time;
    test_case
}

/// XML 1.0 has no way to write these two. The library drops the control characters.
fn allowed(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
