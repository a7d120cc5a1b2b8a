//! Moped's verdicts, from ../shared/remopla, for all three checkers.

mod support;

use backstop_reduce::{Options, Pass};
use remopla::{Format, Size};
use std::path::Path;
use support::{check, explicit, parse, rewritten};

fn read(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/remopla");
    std::fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn the_three_phases_shrink_the_slides_example_as_the_slides_do() {
    let model = parse(&read("slides.rem"), Format::Remopla);
    let options = Options { passes: vec![Pass::Replace, Pass::Remove], ..Options::default() };
    let heads = [&model, &rewritten(&model, &options).0].map(|model| Size::of(model).heads());
    assert_eq!(heads, [11 << 64, (6u128 << 32) + 5].map(|heads| heads.to_string()));
}

#[test]
fn every_line_of_the_verdicts_holds() {
    let verdicts = read("verdicts.tsv");
    for line in verdicts.lines().skip(1) {
        let [file, label, verdict] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (format, wanted) = (Format::of(file.as_ref()), verdict == "yes");
        let text = read(file);
        let mut models = vec![parse(&text, format)];
        if format == Format::Remopla {
            let goals = Some(models[0].locate(label));
            for options in [Options::default(), Options { goals, ..Options::default() }] {
                models.push(rewritten(&models[0], &options).0);
            }
        }
        for mut model in models {
            let goals = model.locate(label);
            assert!(!goals.is_empty(), "{line}");
            assert_eq!(check(&model, &goals, &[]), Ok(wanted), "{line}");
            assert_eq!(check(&model, &goals, &Pass::ALL), Ok(wanted), "{line}");
        }
        // The states of the slides' example, quicksort and heapify are listed at fewer bits.
        let fewer = [("(32)", "(4)"), ("define N 3", "define N 2"), ("define D 2", "define D 1")];
        let mut small =
            parse(&fewer.iter().fold(text, |text, (old, new)| text.replace(old, new)), format);
        let (goals, reached) = (small.locate(label), explicit::reachable(&small));
        assert_eq!(goals.iter().any(|goal| reached.contains(goal)), wanted, "{line}");
    }
    assert!(verdicts.lines().count() > 30);
}
