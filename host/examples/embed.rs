//! Embeds a pipeline: `cargo run --example embed -- 'split-record key=items' orders.jsonl`.

use std::error::Error;
use std::io;

use unspool::{Input, Loader};

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let step = args.next().ok_or("give a step, and then files")?;
    let pipeline = Loader::default().step(&step).with_dead_letters().load()?;

    let mut dead_letters = Vec::new();
    let run = pipeline.run(args.map(Input::path)).dead_letters(&mut dead_letters);
    let report = run.write_to(&mut io::stdout()).into_result()?;

    eprintln!("{} written, {} failed", report.written, report.failed());
    eprint!("{}", String::from_utf8(dead_letters)?);
    Ok(())
}
