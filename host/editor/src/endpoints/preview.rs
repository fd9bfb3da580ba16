//! Checks the draft and runs its sample.

use std::sync::{Arc, mpsc};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use unspool_engine::manifest::document::{Document, Key};
use unspool_engine::trace::{Focus, Trace};
use unspool_engine::{Diagnostic, Error, Pipeline, Span, StepReport};

use crate::request::{Cancel, TIME_LIMIT};
use crate::workspace::{Draft, Preview, Workspace};

#[derive(Deserialize)]
pub struct PreviewRequest {
    #[serde(flatten)]
    draft: Draft,
    chosen: Chosen,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Chosen {
    Input,
    Step { path: Vec<Key> },
    Output,
}

/// Gives either problems or a result, and the log of both loading and running.
pub fn preview(workspace: &Workspace, request: PreviewRequest, cancel: &Cancel) -> Result<Json> {
    let ((sink, log), document) = (mpsc::channel(), Document::parse(&request.draft.text).ok());
    let (problems, result) = match workspace.loader(&request.draft.text).log_to(sink).load() {
        Ok(pipeline) => (Vec::new(), run(workspace, &pipeline, &request, document.as_ref(), cancel)?),
        Err(error) => (error.diagnostics().iter().map(|error| problem(error, document.as_ref())).collect(), Json::Null),
    };
    Ok(json!({ "problems": problems, "result": result, "log": Vec::from_iter(log.try_iter()) }))
}

fn path_of(span: Option<&Span>, document: Option<&Document>) -> Vec<Key> {
    span.zip(document).map(|(span, document)| document.path_at(span)).unwrap_or_default()
}

fn problem(error: &Diagnostic, document: Option<&Document>) -> Json {
    let mut problem = json!(error);
    problem["path"] = json!(path_of(error.span.as_ref(), document));
    problem["missing_key"] = json!(error.missing_key);
    problem
}

fn run(
    workspace: &Workspace,
    pipeline: &Pipeline,
    PreviewRequest { draft, chosen }: &PreviewRequest,
    document: Option<&Document>,
    cancel: &Cancel,
) -> Result<Json> {
    let (focus, columns) = match chosen {
        Chosen::Input => (Focus::Input, Vec::new()),
        Chosen::Step { path } => {
            (Focus::Step(document.and_then(|document| document.range(path)).unwrap_or_default()), Vec::new())
        }
        Chosen::Output => (Focus::Whole, pipeline.output().columns.clone()),
    };
    let (input, sample) = workspace.sample(draft, cancel.with_time_limit())?;
    let trace = pipeline.trace(input, &focus);
    let (report, kept) = (&trace.outcome.report, &trace.kept);
    let steps = report.steps[1..].iter().zip(&trace.steps).map(|(counts, step)| {
        json!({ "written_at": path_of(step.span.as_ref(), document), "is_in_focus": step.is_in_focus, "counts": self::counts(counts) })
    });
    let mut result = json!({
        "sample": sample,
        "input": counts(&report.steps[0]),
        "steps": Vec::from_iter(steps),
        "written": report.written,
        "output": report.output,
        "stop": clash(workspace, pipeline).or_else(|| stop(&trace)),
        "joins_records": trace.steps.iter().any(|step| step.is_in_focus && step.is_stateful),
        "is_partial": kept.is_partial,
    });
    result["id"] = workspace.previews.add(Arc::new(Preview { trace, columns })).into();
    Ok(result)
}

fn counts(step: &StepReport) -> Json {
    let mut counts = json!(step);
    counts["unmatched"] = step.unmatched.iter().map(ToString::to_string).collect();
    counts
}

/// Why `run` would not start, though the manifest is sound. No file is made.
fn clash(workspace: &Workspace, pipeline: &Pipeline) -> Option<Json> {
    let message = workspace.settings.sample_files.open_dead_letters(pipeline.dead_letter_file()?, None, None).err()?;
    Some(json!({ "kind": "error", "message": message }))
}

/// Why the run ended early, and whether another policy would let it go on.
fn stop(trace: &Trace) -> Option<Json> {
    let error = trace.outcome.result.as_ref().err()?;
    let slowest = trace.outcome.report.steps.iter().max_by_key(|step| step.time)?;
    Some(match error {
        Error::Cancelled => {
            let message = format!("it took over {} s, most of it in `{}`", TIME_LIMIT.as_secs(), slowest.id);
            json!({ "kind": "time", "message": message })
        }
        Error::Stopped(failure) if !failure.fatal => {
            json!({ "kind": "policy", "step": failure.step, "message": error.to_string() })
        }
        _ => json!({ "kind": "error", "message": error.to_string() }),
    })
}
