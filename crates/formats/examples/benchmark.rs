//! Measures the engine on public models, beside PICT and the best known sizes.
//!
//! Every array goes through the checker, outside the measured time. Times are CPU seconds and
//! include reading the model; they and the memory come from `/proc`, so this needs Linux.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use backstop_formats::{Strength, acts, casa, dimacs, pict};
use cover::{Method, Problem, Settings, coverage_curve, solve, verify};
use itertools::Itertools;
use process::Command;
use source::Sources;

const USAGE: &str = "\
usage: benchmark SUITE FOLDER [--pict BINARY] [--strength T] [--time SECONDS] [--method NAME]
                              [--seed N] [--only NAME,...]
SUITE is casa (with ibm), uniform, dimacs or priorities, and FOLDER the one that has sizes.tsv;
or it is acts, and FOLDER has folders of ACTS models.";

/// The unit of the times in `/proc/self/stat`.
const TICKS_PER_SECOND: f64 = 100.0;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Run {
    folder: PathBuf,
    pict: Option<PathBuf>,
    strength: usize,
    time: Option<Duration>,
    method: Method,
    seed: u64,
    only: Vec<String>,
}

fn main() -> ExitCode {
    let outcome = benchmark().inspect_err(|error| eprintln!("{error}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn benchmark() -> Outcome<()> {
    let arguments = std::env::args().skip(1).collect_vec();
    let [suite, folder, flags @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let mut run = Run { folder: folder.into(), strength: 2, ..Run::default() };
    for flag in flags.chunks(2) {
        match (flag[0].as_str(), flag.get(1).ok_or(USAGE)?) {
            ("--pict", value) => run.pict = Some(value.into()),
            ("--strength", value) => run.strength = value.parse()?,
            ("--time", value) => run.time = Some(Duration::try_from_secs_f64(value.parse()?)?),
            ("--method", value) => run.method = value.parse()?,
            ("--seed", value) => run.seed = value.parse()?,
            ("--only", value) => run.only = value.split(',').map(str::to_owned).collect(),
            _ => return Err(USAGE.into()),
        }
    }
    let models = |folder: &str, extension| files(&run.folder.join(folder), extension);
    let paths = match suite.as_str() {
        "casa" => [models("casa", "model")?, models("ibm", "model")?].concat(),
        "uniform" => models("pict", "txt")?
            .into_iter()
            .filter(|it| name(it).starts_with("uniform"))
            .collect(),
        "dimacs" => models("dimacs", "cnf")?,
        "acts" => {
            let folders = files(&run.folder, "")?.into_iter().map(|it| files(&it, "txt"));
            folders.flatten_ok().filter_ok(|it| !name(it).ends_with("_pict")).try_collect()?
        }
        "priorities" => return run.priorities(),
        _ => return Err(USAGE.into()),
    };
    run.sizes(suite, &paths)
}

fn files(folder: &Path, extension: &str) -> Outcome<Vec<PathBuf>> {
    let paths: Vec<PathBuf> = fs::read_dir(folder)?.map_ok(|it| it.path()).try_collect()?;
    Ok(paths
        .into_iter()
        .filter(|it| it.extension().unwrap_or_default() == extension)
        .sorted()
        .collect())
}

fn name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The CPU time of this process and of the children that it has waited for.
fn cpu_seconds() -> Outcome<f64> {
    let status = fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks = fields.skip(11).take(4).map(str::parse::<f64>).sum::<Result<f64, _>>()?;
    Ok(ticks / TICKS_PER_SECOND)
}

fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let start = cpu_seconds()?;
    Ok((work()?, cpu_seconds()? - start))
}

/// The most memory that this process has had so far.
fn peak_megabytes() -> Outcome<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:")).ok_or("no peak memory")?;
    Ok(line.trim_end_matches("kB").trim().parse::<u64>()? / 1024)
}

fn check(problem: &Problem, rows: &[Vec<usize>]) -> Outcome<u64> {
    let verdict = verify(problem, rows);
    let (invalid, missing) = (verdict.invalid.len(), verdict.required - verdict.covered);
    let failure = || format!("{invalid} invalid rows and {missing} missing tuples").into();
    verdict.passes().then_some(verdict.required).ok_or_else(failure)
}

impl Run {
    fn settings(&self) -> Settings<'static> {
        let deadline = self.time.map(|time| Instant::now() + time);
        Settings { method: self.method, seed: self.seed, deadline, ..Settings::default() }
    }

    fn read(&self, suite: &str, path: &Path) -> Outcome<Problem> {
        let mut sources = Sources::default();
        let file = sources.read(path)?;
        let model = match suite {
            "casa" => {
                let clauses = sources.read(&path.with_extension("constraints"))?;
                casa::read(&sources, file, Some(clauses))
            }
            "dimacs" => dimacs::read(&sources, file),
            "acts" => acts::read(&sources, file),
            _ => pict::read(&sources, file, &pict::Dialect::default()),
        };
        let model =
            model.map_err(|it| it.errors.iter().map(|it| it.render(&sources, false)).join(""))?;
        let problem =
            model.strength(Strength::Exactly(self.strength)).and_then(|it| model.problem(it));
        Ok(problem.map_err(|it| it.render(&sources, false))?)
    }

    fn best_known(&self) -> HashMap<String, usize> {
        let table = fs::read_to_string(self.folder.join("sizes.tsv")).unwrap_or_default();
        let entry = |line: &str| {
            let (model, strength, best) = line.split('\t').next_tuple()?;
            (strength.parse() == Ok(self.strength))
                .then_some((model.to_owned(), best.parse().ok()?))
        };
        table.lines().filter_map(entry).collect()
    }

    /// PICT's rows for its copy of a model, whose values are their own numbers.
    fn pict_rows(&self, binary: &Path, model: &str) -> Outcome<Vec<Vec<usize>>> {
        let path = self.folder.join("pict").join(format!("{model}.txt"));
        let pict = Command::new(binary.to_string_lossy()).arg(path);
        let done = pict.arg(format!("/o:{}", self.strength)).execute(Duration::MAX)?;
        Ok(done
            .output
            .lines()
            .skip(1)
            .map(|it| it.split('\t').map(str::parse).collect())
            .try_collect()?)
    }

    fn sizes(&self, suite: &str, paths: &[PathBuf]) -> Outcome<()> {
        let best_known = self.best_known();
        let (mut rows, mut seconds, mut pict_rows, mut pict_seconds) = (0, 0.0, 0, 0.0);
        println!("model\trows\tseconds\tpeak MB\ttuples\tbound\tbest\tPICT\tseconds");
        for path in paths.iter().filter(|it| self.only.is_empty() || self.only.contains(&name(it)))
        {
            let (model, settings) = (name(path), self.settings());
            let attempt = timed(|| {
                let problem = self.read(suite, path)?;
                Ok((solve(&problem, &settings)?, problem))
            });
            let Ok(((solution, problem), time)) =
                attempt.inspect_err(|it| println!("{model}\t{it}"))
            else {
                continue;
            };
            let (size, peak, tuples) = (solution.rows.len(), peak_megabytes()?, solution.required);
            if check(&problem, &solution.rows)? != tuples {
                return Err(format!("{model}: the checker counts other tuples").into());
            }
            let best = best_known.get(&model).map_or("-".to_owned(), usize::to_string);
            print!(
                "{model}\t{size}\t{time:.2}\t{peak}\t{tuples}\t{}\t{best}",
                solution.lower_bound
            );
            (rows, seconds) = (rows + size, seconds + time);
            if let Some(binary) = &self.pict {
                let (theirs, time) = timed(|| self.pict_rows(binary, &model))?;
                let fault = check(&problem, &theirs).err().map(|it| format!("\t{it}"));
                print!("\t{}\t{time:.2}{}", theirs.len(), fault.unwrap_or_default());
                (pict_rows, pict_seconds) = (pict_rows + theirs.len(), pict_seconds + time);
            }
            println!();
        }
        let theirs =
            self.pict.as_ref().map(|_| format!("\t\t\t\t\t{pict_rows}\t{pict_seconds:.2}"));
        println!("total\t{rows}\t{seconds:.2}{}", theirs.unwrap_or_default());
        Ok(())
    }

    /// The thesis' Table 6.4: the rows that reach shares of the weight, summed over S1 to S8.
    fn priorities(&self) -> Outcome<()> {
        let shapes: [&[(usize, usize)]; 8] = [
            &[(3, 4)],
            &[(10, 20)],
            &[(3, 100)],
            &[(10, 1), (9, 1), (8, 1), (7, 1), (6, 1), (5, 1), (4, 1), (3, 1), (2, 1)],
            &[(8, 2), (7, 2), (6, 2), (2, 4)],
            &[(15, 1), (10, 5), (5, 1), (4, 1)],
            &[(3, 50), (2, 50)],
            &[(20, 2), (10, 2), (3, 100)],
        ];
        type Weight = fn(usize, usize) -> f64;
        let distributions: [(&str, Weight); 4] = [
            ("all 1", |_, _| 1.0),
            ("0.9 for the smaller half", |value, size| if value < size / 2 { 0.9 } else { 0.1 }),
            ("0.9 for the larger half", |value, size| if 2 * value < size { 0.9 } else { 0.1 }),
            ("inverse square", |_, size| 1.0 / (size * size) as f64),
        ];
        println!("weights\tto 50%\tto 75%\tto 100%\tseconds\teach model");
        for (label, weight) in distributions {
            let (mut counts, mut seconds) = (Vec::new(), 0.0);
            for shape in shapes {
                let sizes = shape.iter().flat_map(|&(size, count)| vec![size; count]).collect_vec();
                let weights =
                    sizes.iter().map(|&size| (0..size).map(|it| weight(it, size)).collect());
                let problem = Problem { weights: weights.collect(), ..Problem::new(sizes, 2) };
                let (solution, time) = timed(|| Ok(solve(&problem, &self.settings())?))?;
                check(&problem, &solution.rows)?;
                let curve = coverage_curve(&problem, &solution.rows)?;
                let total = curve.last().map_or(0.0, |it| it.weight);
                let rows_to =
                    |share: f64| 1 + curve.partition_point(|it| it.weight < share * total);
                counts.push([rows_to(0.5), rows_to(0.75), curve.len()]);
                seconds += time;
            }
            let sums = (0..3).map(|at| counts.iter().map(|it| it[at]).sum::<usize>()).join("\t");
            let each = counts.iter().map(|it| format!("{}/{}", it[0], it[1])).join(" ");
            println!("{label}\t{sums}\t{seconds:.2}\t{each}");
        }
        Ok(())
    }
}
