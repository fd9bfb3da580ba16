//! What leaves the editor: a command, the sample's result, and a snapshot case.

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Result, anyhow, ensure};
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio_util::io::ReaderStream;
use unspool_engine::manifest::Manifest;
use unspool_engine::output::{OutputFile, OutputFormat, OutputPlan, OutputSettings};
use unspool_engine::trace::Focus;
use unspool_engine::{counted, snapshot};

use crate::data::Source;
use crate::request::Cancel;
use crate::workspace::{Draft, Workspace};

/// Beside the manifest.
const CASES: &str = "cases";

#[derive(Deserialize)]
pub struct CommandRequest {
    #[serde(flatten)]
    draft: Draft,
    /// The name of a dropped file.
    file: Option<PathBuf>,
}

/// For the folder that the editor was started in.
pub fn command(workspace: &Workspace, CommandRequest { draft, file }: CommandRequest, _: &Cancel) -> Result<String> {
    let argument = |path: &Path| {
        let name = path.to_string_lossy();
        if name.starts_with('-') && name != "-" { format!("./{name}") } else { name.into_owned() }
    };
    let files = if matches!(draft.source, Source::Samples) { &workspace.settings.samples } else { file.as_slice() };
    let mut words = ["unspool", "run", "-m", &argument(&workspace.manifest.path)].map(str::to_owned).to_vec();
    words.extend(workspace.settings.plugin_flags.iter().cloned().chain(files.iter().map(|file| argument(file))));
    let output = Manifest::parse("manifest", &draft.text)?.output;
    // These cannot go to a terminal as they are.
    if let Some(format) =
        output.table_format().filter(|&format| format == OutputFormat::Parquet || output.format.is_none())
    {
        words.extend(["-o".to_owned(), format.unused_file_name("rows")]);
    }
    Ok(shlex::try_join(words.iter().map(String::as_str))?)
}

#[derive(Deserialize)]
pub struct ResultRequest {
    #[serde(flatten)]
    draft: Draft,
    format: OutputFormat,
}

/// Runs the sample for [`download`], and gives what the closing line would say of its format.
pub fn write_result(
    workspace: &Workspace,
    ResultRequest { draft, format }: ResultRequest,
    cancel: &Cancel,
) -> Result<Json> {
    let pipeline = workspace.loader(&draft.text).log_to(mpsc::channel().0).load()?;
    let folder = tempfile::tempdir()?;
    let (path, chosen) =
        (folder.path().join("result"), OutputSettings { format: Some(format), ..OutputSettings::default() });
    let plan = OutputPlan::new(Some(&path), &chosen, pipeline.output()).map_err(|message| anyhow!(message))?;
    let (mut output, mut letters) = (OutputFile::create(&plan, NonZeroUsize::MIN)?, io::sink());
    let run = workspace.sample(&draft, cancel.with_time_limit())?.0.run(&pipeline);
    let report = run.dead_letters(&mut letters).write_file(&mut output).into_result()?;
    let mut notes = report.output.notes.clone();
    notes.extend(
        report
            .output
            .failed
            .ranked()
            .iter()
            .map(|(reason, count)| format!("{} left out, as {reason}", counted(*count, "record"))),
    );
    output.commit()?;
    *workspace.download.lock() = Some(File::open(path)?);
    Ok(json!({ "name": format!("result.{}", format.extension()), "written": report.written, "notes": notes }))
}

pub async fn download(State(workspace): State<Arc<Workspace>>) -> Response {
    let Some(file) = workspace.download.lock().take() else { return StatusCode::NOT_FOUND.into_response() };
    let headers = [(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")];
    (headers, Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file)))).into_response()
}

#[derive(Deserialize)]
pub struct CaseRequest {
    #[serde(flatten)]
    draft: Draft,
    name: String,
}

/// Gives the case's folder, and how many of the sample's entries were no records, and so are not in it.
pub fn save_case(workspace: &Workspace, CaseRequest { draft, name }: CaseRequest, cancel: &Cancel) -> Result<Json> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character));
    ensure!(is_plain, "a case's name starts with a letter or digit, and has only those, `-`, `_` and `.`");
    ensure!(!snapshot::is_never_searched(&name), "`unspool test` does not look in a folder called `{name}`");
    let (loader, folder) =
        (workspace.loader(&draft.text).log_to(mpsc::channel().0), workspace.folder().join(CASES).join(name));
    loader.load()?;
    let cancel_on = cancel.with_time_limit();
    let read =
        draft.without_steps()?.with_dead_letters().load()?.trace(workspace.sample(&draft, cancel_on)?.0, &Focus::Input);
    let unread = read.outcome.into_result()?.failed();
    ensure!(!read.kept.is_partial, "the sample is too large for a case");
    let manifest = Manifest::parse("manifest", &draft.text)?;
    snapshot::write_case(&folder, &loader, manifest, read.kept.input_records.records(), cancel_on)?;
    Ok(json!({ "folder": folder.to_string_lossy(), "unread": unread }))
}
