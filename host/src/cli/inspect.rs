//! `unspool inspect`: the paths in some data as a tree, and commands to paste.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use serde_json::json;
use unspool_engine::{Printable, counted};

use super::args::InspectArgs;
use super::exit::Exit;
use super::files;
use super::logging;
use crate::Engine;
use crate::inspect::{Inspection, Suggestion, TreeLine, tree};
use crate::output::OutputFormat;

const MAX_LINES: usize = 300;
const MAX_NAME_WIDTH: usize = 44;

const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const FINDING: Style = AnsiColor::Yellow.on_default();

/// `given` is what `args` was read from.
pub fn inspect(args: &InspectArgs, given: &[OsString]) -> Result<(), Exit> {
    let read = if args.all { u64::MAX } else { args.read };
    let found = Engine::shared().inspect(&args.pipeline.loader_of_any_length(), files::list(&args.files)?.1, read)?;
    let (commands, mut out) = (Commands::new(&args.files, given), anstream::stdout().lock());
    if args.json {
        write_json(&mut out, &found, &commands)?;
    } else {
        write_text(&mut out, &found, &commands)?;
    }
    let (report, result) = (found.outcome.report, found.outcome.result);
    report.closing_line(None, result.as_ref().err()).iter().for_each(|line| logging::say(&format!("unspool: {line}")));
    match result {
        Ok(()) if report.written == 0 && report.failed() > 0 => {
            Err(anyhow::anyhow!("no record could be read; `unspool run` with the same arguments says where and why")
                .into())
        }
        result => Ok(result.map_err(anyhow::Error::from)?),
    }
}

/// What was not looked at.
fn limits(found: &Inspection) -> Vec<&'static str> {
    [
        (found.is_cut_short, "Only a part was read: `--all` reads every record."),
        (found.is_abridged, "Only a part was read: a record is over 4 MiB, so its long arrays, objects and strings were cut, and the lengths are too low."),
        (found.lacks_paths, "There are more paths than are listed."),
    ]
    .into_iter()
    .filter_map(|(applies, limit)| applies.then_some(limit))
    .collect()
}

fn write_json(out: &mut impl Write, found: &Inspection, commands: &Commands) -> io::Result<()> {
    let suggestion = |suggestion: &Suggestion| {
        let mut shown = json!(suggestion);
        shown["command"] = commands.run(suggestion).into();
        shown
    };
    let shown = json!({
        "records": found.outcome.report.written,
        "failed": found.outcome.report.failed(),
        "partial": !limits(found).is_empty(),
        "notes": limits(found),
        "fields": found.fields,
        "suggestions": Vec::from_iter(found.suggestions.iter().map(suggestion)),
    });
    writeln!(out, "{shown}")
}

fn write_text(out: &mut impl Write, found: &Inspection, commands: &Commands) -> io::Result<()> {
    writeln!(out, "{HEADING}{}{HEADING:#}", counted(found.outcome.report.written, "record"))?;
    limits(found).iter().try_for_each(|limit| writeln!(out, "{FINDING}{limit}{FINDING:#}"))?;
    let lines = tree(&found.fields);
    let shown = &lines[..lines.len().min(MAX_LINES)];
    let name = |line: &TreeLine| format!("{}{}", "  ".repeat(line.indent), Printable(&line.name));
    let name_width = shown.iter().map(|line| name(line).chars().count()).max().unwrap_or(0).min(MAX_NAME_WIDTH);
    let kinds_width = shown.iter().map(|line| line.kinds.len()).max().unwrap_or(0);
    for (at, line @ TreeLine { kinds, presence, holds, example, .. }) in shown.iter().enumerate() {
        let name = name(line);
        let mut text = format!("{name:name_width$}  {kinds:kinds_width$}  {presence:>4}");
        for (part, style) in [(holds, FINDING), (example, FAINT)] {
            text.extend(part.as_ref().map(|part| format!("  {style}{}{style:#}", Printable(part))));
        }
        writeln!(out, "{}{}", if at == 0 { "\n" } else { "" }, text.trim_end())?;
    }
    if lines.len() > shown.len() {
        writeln!(out, "... and {} more; `--json` has them all", lines.len() - shown.len())?;
    }
    for suggestion in &found.suggestions {
        writeln!(
            out,
            "\n{HEADING}{}:{HEADING:#}\n  {}",
            Printable(&suggestion.title),
            Printable(&commands.run(suggestion))
        )?;
        if suggestion.uncovers_json {
            writeln!(out, "To see what is inside:\n  {}", Printable(&commands.line("inspect", suggestion, &[])))?;
        }
    }
    Ok(())
}

/// Makes commands of this one's own arguments.
struct Commands {
    arguments: Vec<String>,
    output: String,
}

impl Commands {
    fn new(files: &[PathBuf], given: &[OsString]) -> Self {
        let mut given = given.iter().map(|argument| argument.to_string_lossy().into_owned());
        let mut arguments = Vec::new();
        while let Some(argument) = given.next() {
            match argument.split('=').next() {
                Some("--") => arguments
                    .extend(given.by_ref().map(|name| if name.starts_with('-') { format!("./{name}") } else { name })),
                Some("--read") if argument == "--read" => _ = given.next(),
                Some("--read" | "--all" | "--json") => {}
                _ => arguments.push(argument),
            }
        }
        let name = files.first().and_then(|path| path.file_name()?.to_str()?.split('.').next());
        let stem = name.filter(|stem| stem.starts_with(char::is_alphanumeric)).unwrap_or("rows");
        Self { arguments, output: OutputFormat::Csv.unused_file_name(stem) }
    }

    fn run(&self, suggestion: &Suggestion) -> String {
        self.line("run", suggestion, &["-o", &self.output])
    }

    fn line(&self, command: &str, Suggestion { items, keep, steps, .. }: &Suggestion, last: &[&str]) -> String {
        let input = [
            items.as_ref().map(|items| format!("--items={items}")),
            (!keep.is_empty()).then(|| format!("--keep={}", keep.join(","))),
        ];
        let steps = steps.iter().flat_map(|step| ["-e", step]);
        let words = self
            .arguments
            .iter()
            .chain(input.iter().flatten())
            .map(String::as_str)
            .chain(steps)
            .chain(last.iter().copied());
        words.fold(format!("unspool {command}"), |line, word| format!("{line} {}", quoted(word)))
    }
}

fn quoted(word: &str) -> String {
    if word.starts_with("--") && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_=.,/".contains(letter))
    {
        return word.to_owned();
    }
    shlex::Quoter::new().allow_nul(true).quote(word).map_or_else(|_| String::new(), Into::into)
}
