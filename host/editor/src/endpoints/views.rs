//! A preview's records, a page at a time, so that the size of a reply depends on neither the sample nor its fan-out.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use unspool_engine::trace::{Kept, Remark, Table};
use unspool_sdk::{Buffer, Value};

use crate::display::{Mark, Room, shortened, show, show_text};
use crate::request::Cancel;
use crate::workspace::{Preview, Workspace};

const MAX_PAGE: usize = 100;
const MAX_COLUMNS: usize = 200;
const MAX_CELL: usize = 200;

#[derive(Clone, Copy, Deserialize)]
pub struct Page {
    start: usize,
    count: usize,
}

impl Page {
    fn of(self, total: usize) -> Range<usize> {
        self.start.min(total)..self.start.saturating_add(self.count.min(MAX_PAGE)).min(total)
    }
}

#[derive(Deserialize)]
pub struct ViewRequest {
    preview: u64,
    page: Page,
    #[serde(default)]
    is_full: bool,
}

impl ViewRequest {
    fn preview(&self, workspace: &Workspace) -> Result<Arc<Preview>> {
        workspace.previews.get(self.preview).context("this result is no longer kept; any change makes a new one")
    }
}

#[derive(Deserialize)]
pub struct RecordsRequest {
    #[serde(flatten)]
    view: ViewRequest,
    /// Of each input's outputs.
    outputs: Page,
}

/// Each input beside what it became.
pub fn records(workspace: &Workspace, RecordsRequest { view, outputs }: RecordsRequest, _: &Cancel) -> Result<Json> {
    let (preview, room) = (view.preview(workspace)?, Room::new(view.is_full));
    let kept = &preview.trace.kept;
    let group = |position: usize| {
        let (input, record) = (&kept.inputs[position], kept.input_records.records().get(position));
        let made = input.outputs[outputs.of(input.outputs.len())].iter();
        let made = Vec::from_iter(made.map(|&output| kept.outputs.records().get(output as usize)));
        json!({
            "position": position,
            "file": input.file,
            "line": input.line,
            "record": show(record, &made, Mark::Removed, room),
            "outputs": Vec::from_iter(made.iter().map(|&output| show(output, &[record], Mark::Added, room))),
            "route": input.route,
            "outputs_made": input.output_count,
            "outputs_kept": input.outputs.len(),
            "remarks": Vec::from_iter(input.remarks.iter().take(MAX_PAGE).map(|&remark| said(&kept.remarks[remark]))),
        })
    };
    Ok(json!({ "total": kept.inputs.len(), "groups": Vec::from_iter(view.page.of(kept.inputs.len()).map(group)) }))
}

fn said(Remark { step, kind, reason, file, line, .. }: &Remark) -> Json {
    json!({ "step": step, "kind": kind, "reason": reason, "file": file, "line": line })
}

/// The records that failed, made no output or drew a note, in that order.
pub fn remarks(workspace: &Workspace, view: ViewRequest, _: &Cancel) -> Result<Json> {
    let (preview, room) = (view.preview(workspace)?, Room::new(view.is_full));
    let mut all = Vec::from_iter(&preview.trace.kept.remarks);
    all.sort_by_key(|remark| remark.kind as u8);
    let with_record = |remark: &&Remark| {
        let mut said = said(remark);
        said["record"] = json!(match Value::from_text(&remark.text, &mut Buffer::default()) {
            Ok(record) => show(record, &[], Mark::Added, room),
            Err(_) => show_text(&remark.text, room),
        });
        said
    };
    Ok(json!({ "total": all.len(), "remarks": Vec::from_iter(all[view.page.of(all.len())].iter().map(with_record)) }))
}

/// The outputs, in the columns that CSV would give them.
pub fn table(workspace: &Workspace, view: ViewRequest, _: &Cancel) -> Result<Json> {
    let preview = view.preview(workspace)?;
    let Kept { outputs, .. } = &preview.trace.kept;
    let (records, table) = (outputs.records(), Table::of(outputs.records(), &preview.columns)?);
    let cell = |value: Value| {
        let (text, note) = shortened(value.json(), MAX_CELL);
        format!("{text}{}", if note.is_some() { "…" } else { "" })
    };
    let row = |position| match table.row(records.get(position), cell) {
        Ok(cells) => json!({ "cells": Vec::from_iter(cells.into_iter().filter(|(column, _)| *column < MAX_COLUMNS)) }),
        Err(reason) => json!({ "cells": [], "error": reason }),
    };
    Ok(json!({
        "total": records.len(),
        "columns": Vec::from_iter(table.names().take(MAX_COLUMNS).map(|name| shortened(name, MAX_CELL).0)),
        "column_count": table.names().count(),
        "rows": Vec::from_iter(view.page.of(records.len()).map(row)),
    }))
}
