//! What a run is for, and what it leaves when it ends.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use unspool_engine::inspect::Inspection;
use unspool_engine::output::{ArrowSink, ArrowTable, OutputFile, OutputPlan, OutputSettings, TextLayout};
use unspool_engine::{Error, InputFiles, Outcome, Pipeline, RecordSink, Run};

use crate::manifest::Manifest;

/// As Python gives it.
#[derive(FromPyObject)]
pub enum Wanted<'py> {
    File { path: PathBuf, settings: Bound<'py, Manifest> },
    Inspection { read: u64 },
    Table { columns: Vec<String>, has_views: bool },
}

pub enum Goal {
    Records,
    File { file: OutputFile, path: PathBuf, replaces_input: bool },
    Inspection { read: u64 },
    Table { sink: ArrowSink, layout: TextLayout },
}

pub struct Ending {
    pub outcome: Outcome,
    pub product: Product,
}

pub enum Product {
    None,
    /// Whole, and not yet in its place.
    File(OutputFile),
    Inspection(serde_json::Value),
    Table(ArrowTable),
}

impl Goal {
    /// Fails now for a file that could not be written later.
    pub fn new(
        wanted: Option<Wanted>,
        pipeline: &Pipeline,
        inputs: &InputFiles,
        threads: NonZeroUsize,
    ) -> PyResult<Self> {
        Ok(match wanted {
            None => Self::Records,
            Some(Wanted::Inspection { read }) => Self::Inspection { read },
            Some(Wanted::Table { columns, has_views }) => {
                let chosen = OutputSettings { columns, ..OutputSettings::default() };
                Self::Table {
                    layout: if has_views { TextLayout::Views } else { TextLayout::Offsets },
                    sink: ArrowSink::new(&chosen, pipeline.output(), threads).map_err(PyValueError::new_err)?,
                }
            }
            Some(Wanted::File { path, settings }) => {
                let plan = OutputPlan::new(Some(&path), &settings.get().0.output, pipeline.output())
                    .map_err(PyValueError::new_err)?;
                let replaces_input = inputs.are_replaced_by(&path).map_err(PyValueError::new_err)?;
                let unwritable = |error: io::Error| {
                    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
                };
                Self::File { file: OutputFile::create(&plan, threads).map_err(unwritable)?, path, replaces_input }
            }
        })
    }

    pub fn file(&self) -> Option<(&OutputFile, &Path)> {
        if let Self::File { file, path, .. } = self { Some((file, path)) } else { None }
    }

    pub fn reach(self, run: Run, records: &mut dyn RecordSink) -> Ending {
        match self {
            Self::Records => Ending { outcome: run.write_records(records), product: Product::None },
            Self::Inspection { read } => {
                let found = run.first(read).inspect();
                Ending { product: Product::Inspection(describe(&found)), outcome: found.outcome }
            }
            Self::Table { mut sink, layout } => {
                let Outcome { mut report, result } = run.write_records(&mut sink);
                match result.and_then(|()| sink.finish(layout).map_err(Error::Output)) {
                    Ok((table, notes)) => {
                        report.output.notes = notes;
                        Ending { outcome: Outcome { report, result: Ok(()) }, product: Product::Table(table) }
                    }
                    Err(error) => Ending { outcome: Outcome { report, result: Err(error) }, product: Product::None },
                }
            }
            Self::File { mut file, path, replaces_input } => {
                let Outcome { report, mut result } = run.write_file(&mut file);
                if let Some(loss) = report.unmeant_loss().filter(|_| replaces_input && result.is_ok()) {
                    let message = format!(
                        "{} is left as it was: {loss}; if that is as it should be, write to another file",
                        path.display()
                    );
                    result = Err(Error::Output(io::Error::other(message)));
                }
                Ending {
                    product: if result.is_ok() { Product::File(file) } else { Product::None },
                    outcome: Outcome { report, result },
                }
            }
        }
    }
}

impl Ending {
    /// Dead letters go on disk before the output takes its place.
    pub fn flush(mut self, letters: &mut dyn Write) -> Self {
        if let Err(error) = letters.flush() {
            (self.outcome.result, self.product) =
                (self.outcome.result.and(Err(Error::DeadLetters(error))), Product::None);
        }
        self
    }
}

fn describe(found: &Inspection) -> serde_json::Value {
    let suggestions = found.suggestions.iter().map(
        |job| serde_json::json!({ "title": job.title, "items": job.items, "keep": job.keep, "steps": job.step_values }),
    );
    serde_json::json!({
        "is_partial": found.is_cut_short || found.is_abridged || found.lacks_paths,
        "fields": found.fields,
        "tree": unspool_engine::inspect::tree(&found.fields),
        "suggestions": Vec::from_iter(suggestions),
    })
}
