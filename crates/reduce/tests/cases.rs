//! Each file in `cases/` states its own results: a label that starts with `yes` is reachable, and
//! one that starts with `no_` is not.

mod support;

use backstop_reduce::{Options, Pass};
use remopla::Format;
use support::{check, parse, reached_labels, rewritten};

#[test]
fn every_checker_gives_each_label_its_stated_verdict() {
    let mut labels = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let model = parse(&std::fs::read_to_string(&path).unwrap(), Format::of(&path));
        let mut explicit = vec![reached_labels(&model)];
        for passes in [Vec::new(), Pass::ALL.to_vec()]
            .into_iter()
            .filter(|_| Format::of(&path) == Format::Remopla)
        {
            explicit.push(reached_labels(
                &rewritten(&model, &Options { passes, ..Options::default() }).0,
            ));
        }
        for (label, point) in
            model.labels().filter(|it| it.0.starts_with("yes") || it.0.starts_with("no_"))
        {
            let (wanted, place) =
                (label.starts_with("yes"), format!("{label} in {}", path.display()));
            assert!(explicit.iter().all(|reached| reached.contains(label) == wanted), "{place}");
            assert_eq!(check(&model, &[point], &[]), Ok(wanted), "{place}");
            assert_eq!(check(&model, &[point], &Pass::ALL), Ok(wanted), "{place}");
            labels += 1;
        }
    }
    assert!(labels > 50);
}
