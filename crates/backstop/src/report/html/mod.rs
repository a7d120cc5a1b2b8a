//! What all pages share. A page is one file that loads nothing, and that reads well without its
//! script. Text reaches it only through `maud`, which escapes it.

mod finding;

pub use finding::{finding, findings, quoted, section_of_findings, summary};

use super::{Run, visible};
use base64::prelude::*;
use indicatif::HumanCount;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

const STYLE: &str = concat!(include_str!("page.css"), include_str!("figures.css"));
const SCRIPT: &str = include_str!("page.js");

/// A list with a longer word than this gives its words a wider column.
const SHORT_WORD: usize = 9;

/// How something came out, gravest first. Each has a colour and a sign.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Grade {
    Failed,
    Undecided,
    Remark,
    Passed,
}

impl Grade {
    pub fn class(self) -> &'static str {
        ["failed", "undecided", "remark", "passed"][self as usize]
    }

    fn sign(self) -> Markup {
        html! { span.sign aria-hidden="true" { (["✕", "?", "!", "✓"][self as usize]) } }
    }

    pub fn badge(self, word: &str) -> Markup {
        html! { span.badge.(self.class()) { (self.sign()) (word) } }
    }
}

impl From<crate::Status> for Grade {
    fn from(status: crate::Status) -> Grade {
        match status {
            crate::Status::Well => Grade::Passed,
            crate::Status::Undecided => Grade::Undecided,
            crate::Status::Errors | crate::Status::Unusable => Grade::Failed,
        }
    }
}

pub struct Page<'a> {
    pub command: &'a str,
    pub input: &'a str,
    pub grade: Grade,
    pub verdict: String,
    pub run: Option<&'a Run>,
}

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub count: Option<usize>,
    pub body: Markup,
}

impl Page<'_> {
    /// `summary` follows the verdict.
    pub fn render(
        &self,
        summary: Markup,
        sections: impl IntoIterator<Item = Option<Section>>,
    ) -> String {
        let sections = sections.into_iter().flatten().collect_vec();
        let shard = self.run.and_then(|run| run.shard);
        let title = |section: &Section| {
            html! {
                (section.title)
                @if let Some(count) = section.count { " " span.count { (number(count as u64)) } }
            }
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy());
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.verdict) " · backstop " (self.command) " " (self.input) }
                    link rel="icon" href="data:,";
                    style { (PreEscaped(visible(STYLE))) }
                }
                body {
                    header.(self.grade.class()) {
                        p.command { "backstop " (self.command) " " b { (self.input) } }
                        h1 { (self.grade.sign()) span { (self.verdict) } }
                        @if let Some(shard) = shard {
                            p { "This is only shard " (shard.index) " of " (shard.count) "." }
                        }
                        (summary)
                    }
                    @if sections.len() > 1 {
                        nav aria-label="Sections" {
                            @for section in &sections { a href={ "#" (section.id) } { (title(section)) } }
                        }
                    }
                    main {
                        @for section in &sections {
                            section id=(section.id) { h2 { (title(section)) } (section.body) }
                        }
                    }
                    footer {
                        "Backstop " (self.run.map_or(env!("CARGO_PKG_VERSION"), |run| &run.version))
                        @if let Some(run) = self.run {
                            " · " code { (run.options.keys().filter_map(|name| run.typed(name)).join(" ")) }
                        }
                    }
                    script { (PreEscaped(visible(SCRIPT))) }
                }
            }
        };
        visible(&page.into_string()) + "\n"
    }
}

/// Allows the page's own style and script, and nothing else.
fn policy() -> String {
    let hash = |text| BASE64_STANDARD.encode(Sha256::digest(visible(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; img-src data:; \
         base-uri 'none'; form-action 'none'",
        hash(STYLE),
        hash(SCRIPT)
    )
}

pub fn number(number: u64) -> String {
    HumanCount(number).to_string()
}

/// A message, with what stands between backticks as code.
pub fn prose(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Names, each with its lines.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! {
        dl.facts {
            @for (name, lines) in facts {
                dt { (name) }
                dd { @for line in lines.lines() { div { (line) } } }
            }
        }
    }
}

/// Something that may be wider than the screen, and then scrolls by itself.
pub fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scroll role="group" aria-label=(label) tabindex="0" { (content) } }
}

/// A command to copy.
pub fn again(command: &str) -> Markup {
    html! { p.again { span { "To see it again" } code { (command) } } }
}

/// How many things came out in each way.
pub struct Tally<'a>(Vec<((Grade, &'a str), usize)>);

impl<'a> Tally<'a> {
    pub fn new(all: impl Iterator<Item = (Grade, &'a str)>) -> Self {
        Tally(all.counts().into_iter().sorted().collect())
    }

    /// A bar of the shares, with their numbers. However few, they get a part that can be seen.
    pub fn bar(&self) -> Markup {
        let total: usize = self.0.iter().map(|(_, count)| count).sum();
        let widths = self.0.iter().map(|(_, count)| (*count as f64).max(total as f64 / 80.0));
        let (whole, mut start) = (widths.clone().sum::<f64>(), 0.0);
        let parts = widths.map(|width| {
            start += width;
            [start - width, width].map(|part| format!("{:.2}%", 100.0 * part / whole))
        });
        html! {
            @if total > 0 {
                svg.bar aria-hidden="true" {
                    @for (((grade, _), _), [x, width]) in self.0.iter().zip(parts) {
                        rect.(grade.class()) x=(x) width=(width) height="100%" {}
                    }
                }
                p.shares {
                    @for ((grade, word), count) in &self.0 {
                        (grade.badge(&format!("{} {word}", number(*count as u64)))) " "
                    }
                }
            }
        }
    }

    /// A list of `things` that can be filtered. Each of its `items` has one of the words counted,
    /// as `data-word`.
    pub fn list(&self, things: &str, items: Markup) -> Markup {
        html! {
            div.filtered {
                div.filter role="search" aria-label={ "Filter the " (things) } hidden {
                    input type="search" placeholder={ "Search the " (things) }
                        aria-label={ "Search the " (things) };
                    @for ((grade, word), count) in &self.0 {
                        button.(grade.class()) type="button" value=(word) aria-pressed="false" {
                            (grade.sign()) (word) " " span.count { (number(*count as u64)) }
                        }
                    }
                    output aria-live="polite" {}
                }
                ul.rows.wide[self.0.iter().any(|((_, word), _)| word.len() > SHORT_WORD)] { (items) }
            }
        }
    }
}

/// An item of a [`Tally::list`], which opens if it has a `body`.
pub fn row(
    (grade, word): (Grade, &str),
    name: Markup,
    aside: Markup,
    body: Option<Markup>,
) -> Markup {
    let line = html! { (grade.badge(word)) " " span.name { (name) } " " span.aside { (aside) } };
    html! {
        li data-word=(word) {
            @match body {
                Some(body) => details { summary.line { (line) } div.body { (body) } },
                None => div.line { (line) },
            }
        }
    }
}
