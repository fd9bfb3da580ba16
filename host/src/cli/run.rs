//! `unspool run`.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{RunArgs, StatsFormat};
use super::exit::Exit;
use super::interruption::Interruption;
use super::{files, logging, signals, stats};
use crate::{Error, LivePipeline, Outcome, Watcher};
use unspool_engine::output::{OutputFile, OutputFormat, OutputPlan, OutputSettings};

/// A run that is over sooner shows no progress bar.
const LONG_RUN: Duration = Duration::from_secs(1);

pub fn run(args: RunArgs) -> Result<(), Exit> {
    let (output_path, chosen) = (args.output.path(), args.output.settings());
    let plan_output = |manifest: &OutputSettings| OutputPlan::new(output_path, &chosen, manifest).map_err(Exit::usage);
    // Changing the format is a job by itself.
    let converts = chosen != OutputSettings::default()
        || plan_output(&OutputSettings::default()).is_ok_and(|plan| plan.format() != OutputFormat::Jsonl);
    let loader = if converts { args.pipeline.loader_of_any_length() } else { args.pipeline.loader()? };
    let watcher = args.watch.then(|| Watcher::start(loader.clone())).transpose()?;
    let pipeline = watcher
        .as_ref()
        .map_or_else(|| loader.load().map(LivePipeline::from), |watcher| Ok(watcher.pipeline().clone()))?;
    let output_plan = plan_output(pipeline.current().output())?;
    if output_plan.format() == OutputFormat::Parquet && output_path.is_none() && io::stdout().is_terminal() {
        return Err(Exit::usage("Parquet is not text; write it to a file with `-o`"));
    }
    let (files, inputs) = files::list(args.replay.as_ref().map_or(&args.files, std::slice::from_ref))?;

    let interruption = Arc::new(Interruption::default());
    let (signalled, may_hold) = (interruption.clone(), args.watch || pipeline.current().is_stateful());
    signals::handle(watcher, move |signal| signalled.raise(signal, may_hold))?;
    let replaces_input = output_path.map_or(Ok(false), |path| files.are_replaced_by(path)).map_err(Exit::usage)?;
    let replaced_input = output_path.filter(|_| replaces_input);
    if args.replay.is_some() && replaced_input.is_some() {
        return Err(Exit::usage("the output would replace the letters being replayed; write to another file"));
    }
    let threads = args.threads.map_or_else(thread::available_parallelism, Ok).unwrap_or(NonZeroUsize::MIN);
    let mut output = OutputFile::create(&output_plan, threads)
        .with_context(|| format!("cannot write {}", output_path.unwrap_or("the output".as_ref()).display()))?;
    if output.is_atomic() {
        interruption.temporary.get_or_init(|| output.temporary_path().map(Path::to_owned));
    }
    if files.are_written_by(&output) {
        return Err(Exit::usage("the output is redirected to an input; use `-o`, which replaces a file safely"));
    }
    let current = pipeline.current();
    let letter_path = current.dead_letter_file().map(Path::to_owned);
    // Held on to, the first pipeline would outlive every reload.
    drop(current);
    let mut letters = letter_path
        .as_deref()
        .map(|path| files.open_dead_letters(path, Some(&output), output_path))
        .transpose()
        .map_err(Exit::usage)?;

    let (read, started) = (AtomicU64::new(0), Instant::now());
    let mut run = pipeline.run(inputs).progress(&read).threads(threads);
    run = run.cancel_on(&interruption.cancels).end_input_on(&interruption.ends_input);
    if args.replay.is_some() {
        run = run.replay();
    }
    if let Some(letters) = &mut letters {
        run = run.dead_letters(letters);
    }
    // A bar would garble records that go to the same terminal.
    let shows_progress =
        !args.quiet && io::stderr().is_terminal() && (output_path.is_some() || !io::stdout().is_terminal());
    let Outcome { report, result } = with_progress(shows_progress, files.size(), &read, || run.write_file(&mut output));
    let result = result
        .and_then(|()| letters.as_mut().map_or(Ok(()), Write::flush).map_err(Error::DeadLetters))
        .and_then(|()| if interruption.is_raised() { Err(Error::Cancelled) } else { Ok(()) });
    let loss = replaced_input.zip(report.unmeant_loss());
    let result = match result {
        Ok(()) if loss.is_none() => output.commit().map_err(Error::Output),
        stopped => {
            drop(output);
            stopped
        }
    };

    if matches!(&result, Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe) {
        return Err(Exit::ClosedPipe);
    }
    match args.stats {
        Some(StatsFormat::Table) => logging::say(&stats::table(&report, started.elapsed())),
        Some(StatsFormat::Json) => logging::say(&stats::json(&report, started.elapsed(), result.as_ref().err())),
        None => {}
    }
    if !args.quiet
        && args.stats != Some(StatsFormat::Json)
        && let Some(line) = report.closing_line(letter_path.as_deref(), result.as_ref().err())
    {
        logging::say(&format!("unspool: {line}"));
    }
    if let (Ok(()), Some((input, loss))) = (&result, loss) {
        let remedy = "If that is as it should be, write to another file.";
        return Err(anyhow!("{} is left as it was: {loss}\n{remedy}", input.display()).into());
    }
    result.map_err(|error| match error {
        Error::Cancelled => interruption.exit(),
        Error::Stopped(failure) if !failure.fatal => {
            anyhow!("{failure}\nTo carry on past failed records, pass `--dead-letter FILE`, or set `on_error` to `dead-letter` or `discard`.").into()
        }
        other => anyhow!(other).into(),
    })
}

fn with_progress<T>(is_shown: bool, size: Option<u64>, read: &AtomicU64, work: impl FnOnce() -> T) -> T {
    if !is_shown {
        return work();
    }
    let (working, is_done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let goes_on = |time| is_done.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if !goes_on(LONG_RUN) {
                return;
            }
            let (bar, template) = match size {
                Some(size) => {
                    (ProgressBar::new(size), "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left")
                }
                None => (ProgressBar::no_length(), "{spinner} {bytes} read, {bytes_per_sec}"),
            };
            bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
            bar.set_position(read.load(Relaxed));
            bar.reset_eta();
            while goes_on(Duration::from_millis(100)) {
                bar.set_position(read.load(Relaxed));
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
