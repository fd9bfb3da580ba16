//! `unspool plugin bench`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::anyhow;
use bytesize::ByteSize;
use clap::Args;
use unspool_engine::bench::{Bench, BenchError};
use unspool_engine::snapshot::{INPUT, PIPELINE};
use unspool_engine::{Printable, counted};

use super::args::PipelineArgs;
use super::exit::Exit;
use super::files;
use super::snapshots::{find_cases, refuse_stale_builds};

const MAX_FUNCTIONS: usize = 10;

#[derive(Args)]
pub struct BenchArgs {
    /// The records to run; with no `-m` or `-e`, folders of snapshot cases [default: the cases below this folder]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How long to measure, and then to take samples
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = humantime::parse_duration)]
    time: Duration,
    #[command(flatten)]
    pipeline: PipelineArgs,
}

pub fn bench(BenchArgs { files, time, pipeline }: &BenchArgs) -> Result<(), Exit> {
    let measure = |loader, paths: &[PathBuf]| match Bench::run(loader, files::list(paths)?.1, *time) {
        Ok(bench) => Ok(print(&bench)?),
        Err(BenchError::Load(error)) => Err(Exit::from(error)),
        Err(other) => Err(anyhow!(other).into()),
    };
    if pipeline.is_given() || files.iter().any(|path| !path.is_dir()) {
        return measure(pipeline.loader()?, files);
    }
    let folders = files.iter().map(PathBuf::as_path).chain(files.is_empty().then_some(Path::new(".")));
    for case in folders.map(find_cases).collect::<Result<Vec<_>, _>>()?.concat() {
        writeln!(io::stdout(), "{}", Printable(&case.to_string_lossy()))?;
        let loader = pipeline.loader_of(&case.join(PIPELINE));
        refuse_stale_builds(&case, &loader)?;
        measure(loader, &[case.join(INPUT)])?;
    }
    Ok(())
}

fn print(Bench { report, bytes, time, functions, .. }: &Bench) -> io::Result<()> {
    let (mut out, rate) =
        (io::stdout().lock(), |count: u64, time: Duration| (count as f64 / time.as_secs_f64()) as u64);
    let (records, size) = (rate(report.steps[0].records_out, *time), ByteSize(rate(*bytes, *time)).display().si());
    writeln!(out, "{} a second, {size}/s, on one thread", counted(records, "record"))?;
    writeln!(out, "{:>12} {:>12} {:>7}  step, by its own time", "in/s", "out/s", "failed")?;
    for step in &report.steps[1..] {
        let (ins, outs) = (rate(step.records_in, step.time), rate(step.records_out, step.time));
        let failed = 100.0 * step.failed.total() as f64 / step.records_in.max(1) as f64;
        writeln!(out, "{ins:>12} {outs:>12} {failed:>6.1}%  {}", Printable(&step.id))?;
    }
    if !functions.is_empty() {
        writeln!(out, "Hottest functions:")?;
    }
    for function in functions.iter().take(MAX_FUNCTIONS) {
        let name = function
            .name
            .as_deref()
            .unwrap_or("(no names; for a Rust plugin, `unspool plugin build --debug` keeps them)");
        writeln!(
            out,
            "{:>6.1}%  {}: {:.200}",
            100.0 * function.share,
            Printable(&function.plugin),
            Printable(name).to_string()
        )?;
    }
    writeln!(out)
}
