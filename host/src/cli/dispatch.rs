//! Runs the command that was asked for, and gives its exit status.

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, Parser};

use super::command::{Cli, Command};
use super::exit::Exit;
use super::plugin_command::PluginCommand;
use super::{
    describe, inspect, logging, plugin_bench, plugin_build, plugin_new, plugin_pin, plugin_push, plugin_upgrade,
    preview, run, snapshots,
};

/// Runs a command line, which starts with the program's name, and returns its exit status.
pub fn main(arguments: &[OsString]) -> u8 {
    let cli = Cli::parse_from(arguments);
    match &cli.command {
        Command::Serve(command) => command.start_log(),
        other => logging::start(matches!(other, Command::Run(args) if args.quiet)),
    }
    let (error, status) = match dispatch(cli.command, arguments) {
        Ok(()) | Err(Exit::ClosedPipe) => return 0,
        Err(Exit::Invalid) => return 2,
        Err(Exit::Stopped(error)) => (error, 1),
        Err(Exit::Usage(error)) => (error, 2),
    };
    logging::report_error(&format!("{error:#}"));
    status
}

fn dispatch(command: Command, arguments: &[OsString]) -> Result<(), Exit> {
    match command {
        Command::Run(args) => run::run(args),
        Command::Check { pipeline, json: true, .. } => describe::check_as_json(&pipeline.loader()?),
        Command::Check { pipeline, print, .. } => describe::check(&pipeline.loader()?.load()?, print),
        Command::Inspect(args) => inspect::inspect(&args, &arguments[2..]),
        #[cfg(feature = "editor")]
        Command::Edit(args) => super::edit::edit(args),
        Command::Preview(args) => preview::preview(args),
        Command::Test(args) => snapshots::test(&args),
        Command::Plugin(PluginCommand::List { json, catalog }) => describe::list(&catalog.loader(), json),
        Command::Plugin(PluginCommand::Show { name, json, catalog }) => {
            describe::show(&plugin_pin::find(&catalog.loader(), &name)?, json)
        }
        Command::Plugin(PluginCommand::New { name, lang }) => plugin_new::create(&name, lang),
        Command::Plugin(PluginCommand::Build(args)) => plugin_build::build(&args),
        Command::Plugin(PluginCommand::Bench(args)) => plugin_bench::bench(&args),
        Command::Plugin(PluginCommand::Upgrade { dir }) => plugin_upgrade::upgrade(&dir),
        Command::Plugin(PluginCommand::Push(args)) => plugin_push::push(&args),
        Command::Plugin(PluginCommand::Add(args)) => plugin_pin::add(&args),
        Command::Plugin(PluginCommand::Update(args)) => plugin_pin::update(&args),
        Command::Serve(command) => command.run(),
        Command::Schema(catalog) => describe::schema(&catalog.loader()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "unspool", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
