//! Markup, quotes and formulas in names, comments and paths stay text in all that is written.
#![cfg(unix)]

mod common;
mod reports_support;
mod suite_support;

use common::{list, text};
use reports_support::*;
use serde_json::Value;
use suite_support::Site;

/// A specification with markup in its name, a comment and an instruction. Gives its name, quoted.
fn add_specification(site: &Site) -> String {
    let odd = "rule odd: Mult(a: reg, b: reg) -> d: reg  emit \"mul [a](b), {a}, {b}\"\n";
    site.write(&format!("{FILE_NAME}.burs"), faulty() + odd);
    quoted(&format!("{FILE_NAME}.burs"))
}

fn assert_inert(page: &str) {
    assert_eq!(page.matches("</script>").count(), 1);
    assert!(page.contains("&lt;/script&gt;") && !page.contains("<img") && !page.contains("<b id"));
    assert!(!page.contains(|it: char| it.is_control() && it != '\n' && it != '\t'));
}

/// All the text and the attributes of an XML document, which must be well formed.
fn xml_text(xml: &str) -> String {
    let document = roxmltree::Document::parse(xml).unwrap();
    let values = document.descendants().flat_map(|it| it.attributes()).map(|it| it.value());
    values.chain(document.descendants().filter_map(|node| node.text())).collect()
}

#[test]
fn in_the_reports_of_a_specification() {
    let site = Site::with(&[]);
    let name = add_specification(&site);
    let files = "--html r.html --junit r.xml --sarif r.sarif --json";
    let report = run(&site, &format!("check {name} --length 3 {files}")).output;
    let report: Value = serde_json::from_str(&report).unwrap();
    let rule = list(&report, "rules").iter().find(|rule| rule["name"] == "subtract").unwrap();
    assert!(text(rule, "source").contains(MARKUP) && text(rule, "file").starts_with(FILE_NAME));
    assert_inert(&site.read("r.html"));
    let xml = xml_text(&site.read("r.xml"));
    assert!(xml.contains(&pictured(MARKUP)) && xml.contains(&pictured(FILE_NAME)), "{xml}");

    let log: Value = serde_json::from_str(&site.read("r.sarif")).unwrap();
    let results = list(&log["runs"][0], "results");
    let odd = results.iter().find(|result| result["properties"]["rule"] == "odd").unwrap();
    let message = text(&odd["message"], "text");
    assert!(message.contains(r"\[a\](b)") && message.contains("{{0}}"), "{message}");
    let uri = text(&odd["locations"][0]["physicalLocation"]["artifactLocation"], "uri");
    assert!(uri.chars().all(|it| it.is_ascii_alphanumeric() || "%.-_~".contains(it)), "{uri}");
    let decoded = percent_encoding::percent_decode_str(uri).decode_utf8().unwrap();
    assert_eq!(decoded, format!("{FILE_NAME}.burs"));

    // A shell reads the command that shows it again as it was meant.
    let finding = list(&report, "findings").iter().find(|it| it["rule"] == "odd").unwrap();
    assert_eq!(shlex::split(text(finding, "command")).unwrap()[2], format!("{FILE_NAME}.burs"));
}

#[test]
fn in_smt_lib_and_in_c() {
    let site = Site::with(&[]);
    let name = add_specification(&site);
    run(&site, &format!("prove {name} --emit-smt smt"));
    let scripts = site.files("smt");
    assert!(scripts.len() > 10);
    for script in scripts.values() {
        let (comment, rest) = script.split_once('\n').unwrap();
        assert!(comment.starts_with(';') && !comment.contains(char::is_control), "{comment}");
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "()_-=# \n".contains(it);
        assert!(rest.chars().all(is_plain), "{rest}");
    }

    let line = format!("test {name} --rule subtract --length 3 --cc 'cc -w -trigraphs' -o kept");
    assert_eq!(run(&site, &line).status, 0);
    let programs = site.files("kept/tests");
    assert!(
        programs.len() > 1 && programs.values().all(|it| !it.contains("1+") && !it.contains("??"))
    );
}

#[test]
fn in_a_batch_of_c_tests() {
    let site = Site::with(&[]);
    let program = "int printf(const char *, ...);\n// </script> */ \"\n\
        int main(void) { printf(\"@OK@ */ \\\\\\n\"); return 0; }\n";
    for name in [FILE_NAME, "a\n#error", "b??", "c*"] {
        site.write(&format!("s/{name}/{name}.c"), program);
    }
    site.write("cc.sh", "echo >> \"${0%/*}/calls\"; exec cc -trigraphs \"$@\"");
    let (status, report) = site.json("run s --cc 'sh cc.sh' --batch");
    assert_eq!((status, list(&report, "tests").len()), (0, 4), "{report:#}");
    assert_eq!(site.read("calls").len(), 1, "the batch did not compile");
}

#[test]
fn in_the_reports_of_a_suite() {
    let site = Site::with(&[]);
    add_suite(&site);
    let report = run(&site, &format!("{RUN_SUITE} --html r.html --junit r.xml --json")).output;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert!(list(&report, "tests").iter().any(|test| test["name"] == format!("d1/{FILE_NAME}.c")));
    assert_inert(&site.read("r.html"));
    let xml = xml_text(&site.read("r.xml"));
    assert!(xml.contains(&pictured(MARKUP)) && xml.contains(&pictured(FILE_NAME)), "{xml}");
}

#[test]
fn in_an_array_which_reads_back_unchanged() {
    let single = "=A: =1+1, '=1+1, ' =1+1, \"x\", 'y, -\n";
    for (model, strength) in [(MODEL, 2), (single, 1)] {
        let site = Site::with(&[("model.txt", model)]);
        let cover =
            |more: &str| run(&site, &format!("cover model.txt --strength {strength} {more}"));
        let rows =
            |more: &str| serde_json::from_str::<Value>(&cover(more).output).unwrap()["rows"].take();
        let made = rows("--json");
        assert!(made.as_array().unwrap().iter().any(|row| row[0] == "=1+1"));
        for layout in ["csv", "table", "pict-json"] {
            cover(&format!("--format {layout} -o rows"));
            assert_eq!(cover("--verify rows").status, 0, "{layout}: {}", site.read("rows"));
            assert_eq!(rows("--seed-rows rows --json"), made, "{layout}");
        }
        for cell in cover("--format csv").output.split([',', '\n']) {
            let cell = cell.trim_start_matches('"');
            assert!(!cell.starts_with(['=', '+', '@', '＝']), "{cell}");
        }
    }
    let site = Site::with(&[(FILE_NAME, MODEL)]);
    run(&site, &format!("cover {} --html r.html", quoted(FILE_NAME)));
    assert_inert(&site.read("r.html"));
}
