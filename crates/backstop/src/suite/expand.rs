//! `backstop suite expand`.

use super::Expand;
use crate::arguments::Common;
use crate::output::{tell, warn};
use crate::report::Finding;
use crate::terminal::count;
use crate::{Refusal, Status, destination, json, output};
use serde_json::json;
use source::Sources;
use suite::Config;

pub fn run(sources: &mut Sources, common: &Common, options: &Expand) -> Result<Status, Refusal> {
    let config = options.config.as_ref().map(|path| Config::read(sources, path));
    let config = config.transpose()?.unwrap_or_default();
    let root = common.output.as_ref().or(config.folder.as_ref()).ok_or_else(|| {
        Refusal::Usage(
            "name the output folder with `-o DIR`, or as `testdir` in the configuration".into(),
        )
    })?;
    destination::check_folder(root)?;
    let expansion = suite::expand(sources, &options.templates, &config, common.seed)?;
    warn(&expansion.warnings, sources);
    if expansion.folders.is_empty() {
        return Err(Refusal::Usage("the templates have no `@dir` or `@file`".into()));
    }
    let stored = suite::store(root, &expansion, &config)?;
    for path in &stored.left {
        let path = path.display();
        tell(&format!("warning: no template makes `{path}` now, but it was changed, so it stays"));
    }
    let folders = expansion.folders.len() as u64;
    let files = expansion.folders.values().map(|files| files.len() as u64).sum();
    let text = if common.json {
        let findings: Vec<_> =
            expansion.warnings.iter().map(|it| Finding::new(it, sources)).collect();
        json::text(
            json!({ "files": files, "folders": folders, "deleted": stored.deleted, "findings": findings }),
        )
    } else {
        let deleted = match stored.deleted {
            0 => String::new(),
            deleted => {
                format!("; deleted {} that no template makes now", count(deleted as u64, "file"))
            }
        };
        format!(
            "{} in {} under {}{deleted}\n",
            count(files, "file"),
            count(folders, "folder"),
            root.display()
        )
    };
    output::print(&text)?;
    Ok(Status::Well)
}
