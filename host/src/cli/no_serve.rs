//! Stands in for `serve.rs` in a build without the server.

use super::exit::Exit;

#[derive(clap::Subcommand)]
pub enum ServeCommand {}

impl ServeCommand {
    pub fn start_log(&self) {
        match *self {}
    }

    pub fn run(self) -> Result<(), Exit> {
        match self {}
    }
}
