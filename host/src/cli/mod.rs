//! The command line. Records go to standard output; what is said about them goes to standard error.

mod args;
mod command;
mod describe;
mod files;
mod logging;
mod plugin_build;
mod plugin_new;
mod preview;
mod run;
#[cfg(feature = "http")]
mod serve;
mod signals;
mod snapshots;
mod summary;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::PluginCommand;
use command::{Cli, Command};

/// Why a command failed, which decides its exit status.
enum Exit {
    /// Something was wrong before any data was read.
    Usage(anyhow::Error),
    /// A record, a plugin or I/O stopped it.
    Stopped(anyhow::Error),
    /// The reader of its output has gone, which is no fault.
    ClosedPipe,
}

impl Exit {
    fn usage(message: impl std::fmt::Display) -> Self {
        Self::Usage(anyhow::anyhow!("{message}"))
    }
}

impl From<crate::LoadError> for Exit {
    fn from(error: crate::LoadError) -> Self {
        Self::Usage(error.into())
    }
}

impl From<anyhow::Error> for Exit {
    fn from(error: anyhow::Error) -> Self {
        Self::Stopped(error)
    }
}

impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::Stopped(error.into()) }
    }
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start(&cli.command);
    let (error, status) = match dispatch(cli.command) {
        Ok(()) | Err(Exit::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Exit::Stopped(error)) => (error, 1),
        Err(Exit::Usage(error)) => (error, 2),
    };
    logging::last_words(&format!("{error:#}"));
    ExitCode::from(status)
}

fn dispatch(command: Command) -> Result<(), Exit> {
    match command {
        Command::Run(args) => run::run(args),
        Command::Check { pipeline, print } => describe::check(&pipeline.loader()?.load()?, print),
        Command::Preview(args) => preview::preview(args),
        Command::Test(args) => snapshots::test(&args),
        Command::Plugin(PluginCommand::List(catalog)) => describe::list(&catalog.loader()),
        Command::Plugin(PluginCommand::Show { name, catalog }) => describe::show(&catalog.loader().step_type(&name)?),
        Command::Plugin(PluginCommand::New { name, lang }) => plugin_new::create(&name, lang),
        Command::Plugin(PluginCommand::Build(args)) => plugin_build::build(&args),
        #[cfg(feature = "http")]
        Command::Serve(args) => serve::serve(*args),
        Command::Schema(catalog) => describe::schema(&catalog.loader()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "unspool", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
