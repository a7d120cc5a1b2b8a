//! Results as JSON.

use crate::Refusal;
use crate::report::Finding;
use serde::Serialize;
use serde_json::json;
use source::Sources;

pub fn text(object: impl Serialize) -> String {
    serde_json::to_string_pretty(&object).expect("results are plain data") + "\n"
}

pub fn refusal(refusal: &Refusal, sources: &Sources) -> String {
    let findings = match refusal {
        Refusal::Input(errors) => errors.iter().map(|error| Finding::new(error, sources)).collect(),
        Refusal::Usage(message) => vec![Finding::usage(message)],
    };
    text(json!({ "rules": [], "findings": findings }))
}
