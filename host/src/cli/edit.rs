//! `unspool edit`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use unspool_editor::{Editor, Settings};

use super::args::PluginArgs;
use super::exit::Exit;
use super::files;
use super::input_args::InputArgs;
use super::logging;
use crate::Loader;

#[derive(Args)]
pub struct EditArgs {
    /// Files and folders to try the pipeline on; `-` is standard input
    #[arg(value_name = "SAMPLE")]
    samples: Vec<PathBuf>,
    /// The manifest to edit; it is made when you first save
    #[arg(short, long, value_name = "FILE", default_value = "pipeline.yaml")]
    manifest: PathBuf,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// A loopback address; port 0 takes any that is free
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// A file that the page may give to a step, besides those that the manifest names
    #[arg(long = "side-file", value_name = "FILE")]
    side_files: Vec<PathBuf>,
    #[command(flatten)]
    plugins: PluginArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn edit(EditArgs { samples, manifest, no_open, listen, side_files, plugins, input }: EditArgs) -> Result<(), Exit> {
    let settings = Settings {
        sample_files: if samples.is_empty() { Default::default() } else { files::list(&samples)?.0 },
        samples,
        manifest,
        side_files,
        input: input.settings(),
        loader: plugins.apply(Loader::default()),
        plugin_flags: plugins.flags(),
    };
    let editor = Editor::start(listen, settings).map_err(Exit::Usage)?;
    logging::say(&format!("unspool: the editor is at {} until you press Ctrl-C", editor.url()));
    if !no_open && open::that_detached(editor.single_use_url()).is_err() {
        logging::say("unspool: found no browser to open it in");
    }
    Ok(editor.run()?)
}
