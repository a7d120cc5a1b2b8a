//! The `backstop` command.

mod arguments;
mod assess;
mod check;
mod compile;
mod cover;
mod destination;
mod grammar;
mod help;
mod init;
mod json;
mod keep;
mod load;
mod machine_check;
mod machine_list;
mod merge;
mod model;
mod outcome;
mod output;
mod progress;
mod real;
mod report;
mod smt_scripts;
mod suite;
mod terminal;
mod through_c;
mod verify;

use arguments::{Arguments, Command, Common, MachineCommand};
use check::Stages;
use clap::Parser;
use outcome::{Refusal, Status};
use source::Sources;
use std::process::ExitCode;

/// Reading rules and running tests make many small values, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Room for the deepest expression that the readers let through, in any stage.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    if let Err(error) = process::handle_interrupts() {
        output::tell(&format!("error: cannot watch for Ctrl-C: {error}"));
        return ExitCode::from(Status::Unusable as u8);
    }
    if let Some(status) = cover::run_if_named_pict() {
        return status;
    }
    let Arguments { command, common } = Arguments::parse_from(cover::command_line());
    let mut sources = Sources::default();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(common.jobs.map_or(0, usize::from))
        .stack_size(STACK_BYTES)
        .build();
    let pool = pool.map_err(|error| Refusal::Usage(format!("cannot start threads: {error}")));
    let status = match pool.and_then(|pool| pool.install(|| run(&mut sources, &common, &command))) {
        Ok(status) => status,
        Err(refusal) => {
            output::refuse(&refusal, &sources, &common);
            Status::Unusable
        }
    };
    if status != Status::Unusable {
        output::warn_of_undecoded(&sources);
    }
    ExitCode::from(status as u8)
}

fn run(sources: &mut Sources, common: &Common, command: &Command) -> Result<Status, Refusal> {
    match command {
        Command::Assess(options) => assess::run(sources, common, options),
        Command::Compile(options) => compile::run(sources, common, options),
        Command::Verify(options) => verify::run(sources, common, options),
        Command::Cover(options) => cover::run(sources, common, options),
        Command::Grammar(options) => grammar::run(sources, common, options),
        Command::Model(command) => model::run(sources, common, command),
        Command::Suite(command) => suite::run(sources, common, command),
        Command::Machine(MachineCommand::Check(options)) => {
            machine_check::run(sources, common, options)
        }
        Command::Machine(MachineCommand::List) => machine_list::run(sources, common),
        Command::Init(options) => init::run(common, options),
        Command::Completions { .. } | Command::Man if common.json => {
            Err(Refusal::Usage("this command has no JSON; leave out `--json`".into()))
        }
        Command::Completions { shell } => help::completions(common, *shell),
        Command::Man => help::man(common),
        Command::Merge(options) => merge::run(sources, common, options),
        Command::Check { input, selection, proving, testing, files } => {
            check::run(sources, common, input, files, Stages::Check(selection, proving, testing))
        }
        Command::Lint { input, files } => check::run(sources, common, input, files, Stages::Lint),
        Command::Prove { input, selection, proving, files } => {
            check::run(sources, common, input, files, Stages::Prove(selection, proving))
        }
        Command::Test { input, selection, testing, files } => {
            check::run(sources, common, input, files, Stages::Test(selection, testing))
        }
    }
}
