//! The commands that tell of pipelines and plugins: `check`, `plugin list`, `plugin show` and `schema`.

use std::io::{self, Write};

use serde_json::json;

use super::exit::Exit;
use crate::{Engine, Loader, Pipeline, Property, StateScope, StepType};
use unspool_engine::{Printable, counted};

pub fn check(pipeline: &Pipeline, print: bool) -> Result<(), Exit> {
    let mut out = io::stdout().lock();
    if print {
        return Ok(out.write_all(pipeline.to_yaml().as_bytes())?);
    }
    writeln!(out, "ok: {}", counted(pipeline.steps().count() as u64, "step"))?;
    for (id, kind, comment) in pipeline.steps() {
        writeln!(out, "  {}", heading(id, kind, comment))?;
    }
    Ok(())
}

pub fn check_as_json(loader: &Loader) -> Result<(), Exit> {
    let errors = Engine::shared().check(loader);
    // The status must tell of errors even if no one reads them.
    errors.iter().try_for_each(|error| writeln!(io::stdout(), "{}", json!(error))).ok();
    if errors.is_empty() { Ok(()) } else { Err(Exit::Invalid) }
}

fn heading(id: &str, kind: &str, comment: Option<&str>) -> String {
    let kind = if id == kind { String::new() } else { format!(" ({kind})") };
    Printable(&format!("{id}{kind}{}", comment.map(|comment| format!("  # {}", comment.trim())).unwrap_or_default()))
        .to_string()
}

/// The step types that load. One that does not is reported, and hides no other.
fn step_types(loader: &Loader) -> Result<Vec<StepType>, Exit> {
    let loaded = loader.step_types()?.into_iter();
    Ok(loaded
        .filter_map(|kind| kind.inspect_err(|error| tracing::warn!("{}", Printable(&error.summary()))).ok())
        .collect())
}

/// Its reference or its file, unless it is built in.
fn source(kind: &StepType) -> Option<String> {
    kind.reference.clone().or_else(|| Some(kind.path.as_ref()?.display().to_string()))
}

pub fn list(loader: &Loader, as_json: bool) -> Result<(), Exit> {
    let types = step_types(loader)?;
    if as_json {
        return types.iter().try_for_each(|kind| show(kind, true));
    }
    let width = types.iter().map(|kind| kind.name.chars().count()).max().unwrap_or(0);
    for kind in types {
        let file = source(&kind).map(|source| format!(" ({source})")).unwrap_or_default();
        writeln!(io::stdout(), "{}", Printable(&format!("{:width$}  {}{file}", kind.name, kind.summary)))?;
    }
    Ok(())
}

pub fn show(kind: &StepType, as_json: bool) -> Result<(), Exit> {
    if as_json {
        let (version, sha256) = kind.build.clone().unzip();
        let shown = json!({
            "name": kind.name,
            "summary": kind.summary,
            "version": version,
            "sha256": sha256,
            "path": kind.path.as_ref().map(|path| path.to_string_lossy()),
            "oci": kind.reference,
            "every_record": kind.every_record,
            "state": kind.state,
            "schema": kind.schema,
        });
        return Ok(writeln!(io::stdout(), "{shown}")?);
    }
    let mut lines = vec![format!("{}: {}", kind.name, kind.summary)];
    lines.push(match (&kind.build, source(kind)) {
        (Some((version, sha256)), Some(source)) => format!("version {version}, {source}, sha256 {sha256}"),
        (Some((version, sha256)), None) => format!("version {version}, built in, sha256 {sha256}"),
        (None, _) => "runs in the host".to_owned(),
    });
    lines.extend(needs(kind).map(str::to_owned));
    for option in kind.options() {
        lines.extend([String::new(), format!("  {}", signature(&option))]);
        lines.extend((!option.meaning.is_empty()).then(|| format!("      {}", option.meaning)));
    }
    Ok(lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", Printable(line)))?)
}

/// What it asks of the place where it runs.
pub fn needs(kind: &StepType) -> impl Iterator<Item = &'static str> {
    let state = kind.state.map(|scope| match scope {
        StateScope::Message => "Any state that it keeps may start anew with each request or message.",
        StateScope::Stream => {
            "Its state must span the whole stream, so it cannot run for each request or message apart."
        }
    });
    let every_record = "It runs on every record: it takes no `filter`, and cannot sit in an `if`.";
    kind.every_record.then_some(every_record).into_iter().chain(state)
}

/// Its names, what it takes, and its default.
pub fn signature(option: &Property) -> String {
    let default = match option.default.as_str() {
        "" => String::new(),
        "required" => "; required".to_owned(),
        value => format!("; default {value}"),
    };
    format!("{} ({}{default})", option.names.join(", "), option.takes)
}

pub fn schema(loader: &Loader) -> Result<(), Exit> {
    Ok(writeln!(io::stdout(), "{:#}", StepType::manifest_schema(&step_types(loader)?))?)
}
