//! `backstop completions` and `backstop man`: help for the shell, made from the command line's
//! own description.

use crate::arguments::{Arguments, Common};
use crate::{Refusal, Status, destination, output};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use std::path::Path;

pub fn completions(common: &Common, shell: Shell) -> Result<Status, Refusal> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "backstop", &mut script);
    output::write(common, &String::from_utf8_lossy(&script)).map(|()| Status::Well)
}

pub fn man(common: &Common) -> Result<Status, Refusal> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    match &common.output {
        Some(folder) => {
            destination::make_folder(folder)?;
            write_pages(&command, folder)
        }
        None => output::write(common, &page(&command).1),
    }
    .map(|()| Status::Well)
}

fn write_pages(command: &Command, folder: &Path) -> Result<(), Refusal> {
    let (name, text) = page(command);
    output::write_file(&folder.join(name), &text)?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}

/// The file name and the text of a command's page.
fn page(command: &Command) -> (String, String) {
    let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
    page.render(&mut text).expect("memory takes any write");
    (page.get_filename(), String::from_utf8_lossy(&text).into_owned())
}
