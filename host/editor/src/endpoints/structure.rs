//! The fields of the records that reach a place in the pipeline, and the steps that would fit there.

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use unspool_engine::inspect::{Offer, Suggestion, TreeLine, tree};
use unspool_engine::manifest::document::{Document, Edit, Key, StepList, Value};

use crate::request::Cancel;
use crate::workspace::{Draft, Workspace};

const MAX_FIELDS: usize = 2000;

#[derive(Deserialize)]
pub struct StructureRequest {
    #[serde(flatten)]
    draft: Draft,
    /// The path of the step that is there, or that would be.
    place: Vec<Key>,
}

/// Only the steps before the place are run, so it answers while a later one is still being filled in.
pub fn structure(
    workspace: &Workspace,
    StructureRequest { draft, place }: StructureRequest,
    cancel: &Cancel,
) -> Result<Json> {
    let mut document = Document::parse(&draft.text).map_err(|error| anyhow!(error.message))?;
    let mut edits = Vec::new();
    end_at(&document.outline().steps, &place, &mut edits).context("that step is no longer there")?;
    edits.iter().try_for_each(|edit| document.apply(edit))?;
    let pipeline = workspace.loader(document.text()).log_to(std::sync::mpsc::channel().0).with_dead_letters().load();
    let pipeline = pipeline.map_err(|error| anyhow!("{}", error.diagnostics()[0].message))?;
    let found = pipeline.inspect(workspace.sample(&draft, cancel.with_time_limit())?.0);

    let is_in_branch = place.len() > 2;
    let line = |line: &TreeLine| {
        let offers = line
            .offers
            .iter()
            .cloned()
            .filter_map(|offer| if is_in_branch { offer.in_a_branch() } else { Some(offer) });
        let mut shown = json!(line);
        shown["offers"] = offers.map(|Offer { title, items, steps, .. }| offer(title, items, &[], steps)).collect();
        shown
    };
    let whole_job = |job: &Suggestion| offer(&job.title, job.items.clone(), &job.keep, job.step_values.clone());
    let jobs = found.suggestions.iter().filter(|job| !is_in_branch && (job.items.is_some() || !job.steps.is_empty()));
    let fields = &found.fields[..found.fields.len().min(MAX_FIELDS)];
    Ok(json!({
        "records": found.outcome.report.written,
        "is_abridged": found.is_abridged,
        "lacks_fields": found.lacks_paths || found.fields.len() > MAX_FIELDS,
        "fields": fields,
        "tree": Vec::from_iter(tree(fields).iter().map(line)),
        "jobs": Vec::from_iter(jobs.map(whole_job)),
    }))
}

fn offer(title: &str, items: Option<String>, keep: &[String], steps: Vec<Json>) -> Json {
    json!({ "title": title, "items": items, "keep": keep, "steps": Vec::from_iter(steps.into_iter().map(Value::from)) })
}

/// The edits after which only the records that reach `place` come out.
fn end_at(list: &StepList, place: &[Key], edits: &mut Vec<Edit>) -> Option<()> {
    let [Key::Index(position), further @ ..] = place.strip_prefix(&list.path[..])? else { return None };
    let later = list.steps.iter().skip(position + usize::from(!further.is_empty())).rev();
    edits.extend(later.map(|step| Edit::Set { path: step.path.clone(), value: None }));
    for branch in list.steps.get(*position).filter(|_| !further.is_empty()).map_or(&[][..], |step| &step.branches) {
        if end_at(branch, place, edits).is_none() {
            let value = Some(json!([{ "type": "drop", "condition": true }]).into());
            edits.push(Edit::Set { path: branch.path.clone(), value });
        }
    }
    Some(())
}
