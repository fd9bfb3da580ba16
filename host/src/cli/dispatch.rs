//! Runs the command that was asked for, and gives its exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use super::args::PluginCommand;
use super::command::{Cli, Command};
use super::exit::Exit;
use super::{describe, inspect, logging, plugin_build, plugin_new, preview, run, snapshots};

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    match &cli.command {
        Command::Serve(command) => command.start_log(),
        other => logging::start(matches!(other, Command::Run(args) if args.quiet)),
    }
    let (error, status) = match dispatch(cli.command) {
        Ok(()) | Err(Exit::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Exit::Invalid) => return ExitCode::from(2),
        Err(Exit::Stopped(error)) => (error, 1),
        Err(Exit::Usage(error)) => (error, 2),
    };
    logging::report_error(&format!("{error:#}"));
    ExitCode::from(status)
}

fn dispatch(command: Command) -> Result<(), Exit> {
    match command {
        Command::Run(args) => run::run(args),
        Command::Check { pipeline, json: true, .. } => describe::check_as_json(&pipeline.loader()?),
        Command::Check { pipeline, print, .. } => describe::check(&pipeline.loader()?.load()?, print),
        Command::Inspect(args) => inspect::inspect(&args),
        #[cfg(feature = "editor")]
        Command::Edit(args) => super::edit::edit(args),
        Command::Preview(args) => preview::preview(args),
        Command::Test(args) => snapshots::test(&args),
        Command::Plugin(PluginCommand::List { json, catalog }) => describe::list(&catalog.loader(), json),
        Command::Plugin(PluginCommand::Show { name, json, catalog }) => {
            describe::show(&catalog.loader().step_type(&name)?, json)
        }
        Command::Plugin(PluginCommand::New { name, lang }) => plugin_new::create(&name, lang),
        Command::Plugin(PluginCommand::Build(args)) => plugin_build::build(&args),
        Command::Serve(command) => command.run(),
        Command::Schema(catalog) => describe::schema(&catalog.loader()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "unspool", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
