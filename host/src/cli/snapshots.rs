//! `unspool test`: runs each case's pipeline, and compares what it gives with what is expected.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anstyle::AnsiColor;
use anyhow::{Context, anyhow, bail};
use similar::TextDiff;
use unspool_sdk::{Buffer, Value};
use walkdir::{DirEntry, WalkDir};

use super::args::TestArgs;
use super::exit::Exit;
use super::plugin_build::stamp;
use crate::Loader;
use unspool_engine::snapshot::{
    CLOCK, Case, EXPECTED, EXPECTED_ERRORS, INPUT, PIPELINE, Snapshot, Variants, is_never_searched,
};
use unspool_engine::{Printable, counted};

const MAX_DIFF_LINES: usize = 60;

pub fn test(args: &TestArgs) -> Result<(), Exit> {
    let mut out = anstream::stdout();
    let (mut passed, mut failed) = (0, 0);
    for dir in &args.dirs {
        for case in find_cases(dir)? {
            let name = case
                .strip_prefix(".")
                .ok()
                .filter(|name| !name.as_os_str().is_empty())
                .unwrap_or(&case)
                .to_string_lossy();
            match run_case(&case, args) {
                Ok((verdict, note)) => {
                    passed += 1;
                    writeln!(out, "{verdict:7} {}{note}", Printable(&name))?;
                }
                Err(error) => {
                    failed += 1;
                    writeln!(out, "FAILED  {}\n{error:#}\n", Printable(&name))?;
                }
            }
        }
    }
    writeln!(out, "{passed} passed, {failed} failed")?;
    if failed > 0 {
        let remedy = if args.update { "" } else { "; where the new output is right, `--update` accepts it" };
        return Err(anyhow!("not every case passed{remedy}").into());
    }
    Ok(())
}

/// A folder with any of a case's data files is a case, so that one with a file missing fails.
pub fn find_cases(dir: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let is_searched = |entry: &DirEntry| {
        entry.depth() == 0 || entry.file_type().is_dir() && !is_never_searched(&entry.file_name().to_string_lossy())
    };
    let has = |folder: &Path, name: &str| folder.join(name).exists();
    let mut cases = Vec::new();
    for entry in WalkDir::new(dir).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_searched) {
        let folder = entry?.into_path();
        if has(&folder, EXPECTED) || has(&folder, EXPECTED_ERRORS) || has(&folder, PIPELINE) && has(&folder, INPUT) {
            cases.push(folder);
        }
    }
    if cases.is_empty() {
        bail!("no case found in {}: a case is a folder with {PIPELINE}, {INPUT} and {EXPECTED}", dir.display());
    }
    Ok(cases)
}

/// Returns a verdict, and a note to put after the case's name.
fn run_case(folder: &Path, args: &TestArgs) -> anyhow::Result<(&'static str, &'static str)> {
    let input = fs::read(folder.join(INPUT)).with_context(|| format!("cannot read {INPUT}"))?;
    let (loader, never) = (args.plugins.apply(Loader::from_file(folder.join(PIPELINE))), AtomicBool::new(false));
    refuse_stale_builds(folder, &loader)?;
    let case = Case::new(loader, &input, &never);
    let case = match fs::File::open(folder.join(CLOCK)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => case,
        file => case.with_clock(file.with_context(|| format!("cannot read {CLOCK}"))?)?,
    };
    let first = case.take()?;
    let note = match case.vary(&first)? {
        Variants::Agree => "",
        Variants::Random => " (its output is random, so other batchings were not compared)",
        Variants::Differ { how, snapshot } => {
            let changes = files(&first).into_iter().zip(files(&snapshot)).filter(|(first, other)| first != other);
            let changes: String =
                changes.map(|((name, first), (_, other))| diff([name, &how], &first, &other)).collect();
            bail!(
                "the result depends on how records are batched; a plugin that keeps state must declare it\n{}",
                changes.trim_end()
            );
        }
    };
    Ok((compare(folder, &first, args.update)?, note))
}

/// A plugin's sources are beside it, or in a folder above the case.
pub fn refuse_stale_builds(case: &Path, loader: &Loader) -> anyhow::Result<()> {
    let case = case.canonicalize()?;
    for (_, file) in loader.plugin_files() {
        // Loading says what is wrong with a file that cannot be read.
        let Ok((file, plugin)) = file.canonicalize().and_then(|file| fs::read(&file).map(|bytes| (file, bytes))) else {
            continue;
        };
        for folder in file.parent().into_iter().chain(case.ancestors()) {
            if stamp::is_stale(&plugin, folder)? {
                bail!(
                    "{} is stale: its sources have changed; run `unspool plugin build` in {}",
                    file.display(),
                    folder.display()
                );
            }
        }
    }
    Ok(())
}

fn files(snapshot: &Snapshot) -> [(&'static str, Cow<'_, str>); 2] {
    [(EXPECTED, &snapshot.output), (EXPECTED_ERRORS, &snapshot.errors)]
        .map(|(name, bytes)| (name, String::from_utf8_lossy(bytes)))
}

fn compare(case: &Path, snapshot: &Snapshot, updates: bool) -> anyhow::Result<&'static str> {
    let mut differences = String::new();
    for (name, actual) in files(snapshot) {
        let (path, is_optional) = (case.join(name), name == EXPECTED_ERRORS);
        let expected = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => is_optional.then(String::new),
            read => Some(compacted(&read.with_context(|| format!("cannot read {name}"))?)),
        };
        if expected.as_deref() == Some(&actual) {
            continue;
        }
        differences +=
            &expected.map_or(format!("{name} is missing\n"), |expected| diff([name, "now"], &expected, &actual));
        if updates {
            if is_optional && actual.is_empty() { fs::remove_file(&path) } else { fs::write(&path, &*actual) }?;
        }
    }
    match (differences.is_empty(), updates) {
        (true, _) => Ok("ok"),
        (false, true) => Ok("updated"),
        (false, false) => bail!("{}", differences.trim_end()),
    }
}

/// The lines as unspool would write them, however an editor has spaced them. Tokens stay as they are.
fn compacted(text: &str) -> String {
    let mut buffer = Buffer::default();
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| Value::from_text(line, &mut buffer).map_or(line, Value::json).to_owned() + "\n").collect()
}

fn diff([before, after]: [&str; 2], expected: &str, actual: &str) -> String {
    let changes = TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(expected, actual);
    let counts = |text: &str| counted(text.lines().count() as u64, "record");
    let (before, after) = (format!("{before}, {}", counts(expected)), format!("{after}, {}", counts(actual)));
    let unified = changes.unified_diff().context_radius(2).header(&before, &after).to_string();
    let coloured = |line: &str| {
        let style = match line.as_bytes().first() {
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            _ => anstyle::Style::new(),
        };
        format!("{style}{}{style:#}\n", Printable(line))
    };
    let more = unified
        .lines()
        .count()
        .checked_sub(MAX_DIFF_LINES + 1)
        .map(|more| format!("... and {} more lines\n", more + 1));
    unified.lines().take(MAX_DIFF_LINES).map(coloured).chain(more).collect()
}
