//! `unspool preview`: the first few records as they leave each step.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unspool_sdk::{Buffer, Value};

use super::args::PreviewArgs;
use super::exit::Exit;
use super::files;
use super::shorten::shortened;
use crate::{Engine, Error, Outcome, Preview, PreviewSettings, StepReport};
use unspool_engine::Printable;

/// A record of more characters is shortened, unless `--full` is given.
const WIDTH: usize = 400;

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default();
const KEY: Style = AnsiColor::Blue.on_default();
const STRING: Style = AnsiColor::Green.on_default();
const SCALAR: Style = AnsiColor::Magenta.on_default();

pub fn preview(args: PreviewArgs) -> Result<(), Exit> {
    let settings = PreviewSettings { read: args.read, samples: args.show, cancel_on: None };
    let Preview { pipeline, outcome: Outcome { report, result }, .. } =
        Engine::shared().preview(&args.pipeline.loader_of_any_length(), files::list(&args.files)?.1, settings)?;

    let mut out = anstream::stdout().lock();
    let limit =
        (report.steps[0].records_in >= args.read).then(|| format!("the first {}; `--read` takes more", args.read));
    let headings = [("input", "input", limit.as_deref())].into_iter().chain(pipeline.steps());
    for ((id, kind, comment), step) in headings.zip(&report.steps) {
        let kind = if id == kind { String::new() } else { format!(" ({})", Printable(kind)) };
        let comment =
            comment.map(|comment| format!("  {FAINT}# {}{FAINT:#}", Printable(comment.trim()))).unwrap_or_default();
        writeln!(
            out,
            "{HEADING}{}{HEADING:#}{kind}: {} in, {} out{comment}",
            Printable(id),
            step.records_in,
            step.records_out
        )?;
        show(&mut out, step, &args)?;
    }
    result.map_err(|error: Error| anyhow::Error::from(error).into())
}

fn show(out: &mut impl Write, step: &StepReport, args: &PreviewArgs) -> io::Result<()> {
    for record in step.samples.iter().take(args.show) {
        let is_long = !args.full && record.chars().nth(WIDTH).is_some();
        let short = Value::from_text(record, &mut Buffer::default())
            .ok()
            .filter(|_| is_long)
            .map(|record| shortened(record, 2 * WIDTH));
        write!(out, "  ")?;
        tokens(short.as_ref().unwrap_or(record))
            .try_for_each(|(token, style)| write!(out, "{style}{}{style:#}", Printable(token)))?;
        if short.is_some_and(|short| short != *record) {
            write!(out, "  {FAINT}{} in all{FAINT:#}", bytesize::ByteSize(record.len() as u64))?;
        }
        writeln!(out)?;
    }
    step.remarks().map_or(Ok(()), |remarks| writeln!(out, "  {WARNING}{remarks}{WARNING:#}"))
}

/// Splits compact JSON, which may be shortened, into pieces to colour.
fn tokens(mut json: &str) -> impl Iterator<Item = (&str, Style)> {
    const PUNCTUATION: [char; 6] = ['{', '}', '[', ']', ',', ':'];
    std::iter::from_fn(move || {
        let (len, style) = match json.chars().next()? {
            '"' => {
                let mut strings = serde_json::Deserializer::from_str(json).into_iter::<serde::de::IgnoredAny>();
                let len = strings.next()?.map_or(json.len(), |_| strings.byte_offset());
                (len, if json[len..].starts_with(':') { KEY } else { STRING })
            }
            first if PUNCTUATION.contains(&first) => (1, Style::new()),
            '…' => (json.find(PUNCTUATION).unwrap_or(json.len()), FAINT),
            _ => (json.find(PUNCTUATION).unwrap_or(json.len()), SCALAR),
        };
        let token;
        (token, json) = json.split_at(len);
        Some((token, style))
    })
}
