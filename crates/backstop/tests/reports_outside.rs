//! The pages, in Chromium, and shards that run for real.
//!
//! With `SCREENSHOTS=FOLDER`, a picture of each section is kept there.
#![cfg(unix)]

#[path = "reports_support/browser.rs"]
mod browser;
mod common;
mod reports_support;
mod suite_support;

use browser::Browser;
use reports_support::*;
use serde_json::json;
use std::path::Path;
use suite_support::Site;

/// 300 rules. Of those that are added to the faulty specification, every seventh is wrong.
fn large() -> String {
    let rule = |number: usize| {
        let (operator, mnemonic) = [("Plus", "addi"), ("And", "andi"), ("Or", "ori")][number % 3];
        format!(
            "rule {mnemonic}_of_a_register_and_{number}: {operator}(a: reg, c: Const) -> d: reg\n  \
             when c == {number}\n  emit \"{mnemonic} {{d}}, {{a}}, {}\"\n",
            number + usize::from(number.is_multiple_of(7))
        )
    };
    faulty() + &(1..=285).map(rule).collect::<String>()
}

/// The elements whose text has less contrast to its background than WCAG 2 asks for.
const FAINT: &str = "{
    const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const linear = (part) => (part /= 255) <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
    const light = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => sum + weight * linear(parts(colour)[at]), 0.05);
    const behind = (it) => parts(getComputedStyle(it).backgroundColor)[3] === 0 ? behind(it.parentElement) : getComputedStyle(it).backgroundColor;
    const hasText = (it) => it instanceof HTMLElement && [...it.childNodes].some((node) => node.nodeType === 3);
    const isFaint = (it) => Math.abs(Math.log(light(getComputedStyle(it).color) / light(behind(it)))) < Math.log(4.5);
    [...document.querySelectorAll('body *')].filter(hasText).filter(isFaint).slice(0, 3).map((it) => it.outerHTML)
}";

/// Checks what must hold of every page, and that it shows `texts` as they are.
fn inspect(browser: &mut Browser, page: &Path, texts: &[&str]) {
    for (width, scheme) in [(1280, "light"), (360, "dark"), (1280, "dark"), (320, "light")] {
        browser.open(page, width, scheme);
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            let parts = browser
                .evaluate("['', ...[...document.querySelectorAll('section')].map((it) => it.id)]");
            for part in parts.as_array().unwrap().iter().filter_map(|part| part.as_str()) {
                browser.evaluate(&format!("document.getElementById('{part}')?.scrollIntoView()"));
                let name =
                    format!("{}-{width}-{scheme}-{part}.png", page.file_stem().unwrap().display());
                browser.screenshot(&Path::new(&folder).join(name));
            }
        }
        browser.evaluate("document.querySelectorAll('details').forEach((it) => it.open = true)");
        let overflow =
            "document.documentElement.scrollWidth - document.documentElement.clientWidth";
        assert_eq!(browser.evaluate(overflow), 0, "{} at {width}", page.display());
        assert_eq!(browser.evaluate(FAINT), json!([]));
        let is_dark = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 64";
        assert_eq!(browser.evaluate(is_dark), scheme == "dark");
        assert_eq!(browser.complaints(), [""; 0]);
    }
    assert_eq!(browser.evaluate("document.querySelectorAll('img, #x, script').length"), 1);
    let shown = browser.evaluate("document.body.innerText");
    for text in texts {
        assert!(shown.as_str().unwrap().contains(&pictured(text)), "{text}");
    }
}

const SHOWN: &str =
    "[...document.querySelectorAll('.filtered li')].filter((it) => it.offsetHeight).length";

#[test]
fn the_page_of_300_rules() {
    let (site, name) = (Site::with(&[]), format!("{FILE_NAME}.burs"));
    site.write(&name, large());
    assert_eq!(
        run(&site, &format!("check {} --length 3 --html check.html", quoted(&name))).status,
        1
    );
    let (browser, page) = (&mut Browser::start(), &site.path("check.html"));
    inspect(browser, page, &[MARKUP, FILE_NAME]);

    browser.open(page, 1280, "light");
    assert_eq!(browser.evaluate(SHOWN), 300);
    browser.click(".filter button[value=refuted]");
    assert_eq!(browser.evaluate(SHOWN), 43);
    browser.click(".filter input");
    browser.call("Input.insertText", json!({ "text": "TEMP minus" }));
    assert_eq!(browser.evaluate(SHOWN), 1);
    browser.click(".filtered li:not([hidden]) summary");
    browser.evaluate(
        "document.querySelectorAll('.findings details').forEach((it) => it.open = false)",
    );
    browser.click(".filtered li:not([hidden]) a");
    let opened = browser.evaluate("document.querySelector('.findings [open]').innerText");
    assert!(opened.as_str().unwrap().contains("subtract is wrong"), "{opened}");
    browser.click(".overview");
    let readout = browser.evaluate("document.querySelector('.readout').innerText");
    assert!(readout.as_str().unwrap().contains(" with "), "{readout}");
    assert_eq!(browser.complaints(), [""; 0]);

    browser.call("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
    browser.open(page, 1280, "light");
    assert_eq!(browser.evaluate(SHOWN), 300);
    assert_eq!(browser.evaluate("document.querySelector('.filter').offsetHeight"), 0);
    browser.click("#names");
    assert_eq!(
        browser.evaluate("document.querySelector('.map').getBoundingClientRect().width > 4000"),
        true
    );
}

#[test]
fn the_other_pages() {
    let site = Site::with(&[("model.txt", MODEL), ("broken.burs", &format!("rule ( # {MARKUP}"))]);
    add_suite(&site);
    site.write("faulty.burs", faulty());
    let flags = quoted(common::case("lint/flags.burs").to_str().unwrap());
    let pages = [
        ("suite", format!("{RUN_SUITE} --expected-failures known.txt"), &[MARKUP, FILE_NAME][..]),
        ("cover", "cover model.txt".into(), &["<img src=x>", "</script>", "100% after"]),
        (
            "flags",
            format!("test {flags} --length 9"),
            &["while an earlier operand relies on it", "at fault"],
        ),
        ("assess", "assess faulty.burs --length 4".into(), &[MARKUP, "near-miss", "Reusability"]),
        ("broken", "check broken.burs".into(), &[MARKUP]),
    ];
    let browser = &mut Browser::start();
    for (name, line, texts) in pages {
        run(&site, &format!("{line} --html {name}.html"));
        inspect(browser, &site.path(&format!("{name}.html")), texts);
    }
    browser.open(&site.path("suite.html"), 1280, "light");
    browser.click(".filter button[value=failed]");
    assert_eq!(browser.evaluate(SHOWN), 2);
}

/// No one shard can tell that none of a rule's tests ran for real.
#[test]
fn four_shards_for_real_are_the_whole_run() {
    let rules = r#"machine x86_64
        nonterminal reg: register for i64
        nonterminal zero: flags  shape holds (value == 1) == ZF
        variables in reg
        rule read: Content(v: Var) -> reg(v)
        rule assign: Assign(v: Var, s: reg)  emit "movq {s}, {v}"
        rule negate: Neg(a: reg) -> d: reg  tie d a  clobbers flags  emit "negq {d}"
        rule equal: Equal(a: reg, b: reg) -> zero  clobbers flags  emit "cmpq {b}, {a}""#;
    let site = Site::with(&[("rules.burs", rules)]);
    let whole = assert_equal(&site, "test rules.burs --length 3 --run qemu-x86_64", ALL, 3);
    assert_eq!(whole["findings"][0]["rule"], "equal");
}
