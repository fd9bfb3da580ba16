use std::path::PathBuf;

use unspool_engine::InputFiles;

use super::exit::Exit;
use crate::Input;

/// The files that a command line names; standard input if it names none.
pub fn list(paths: &[PathBuf]) -> Result<(InputFiles, Vec<Input<'static>>), Exit> {
    let (mut files, mut inputs, stdin) = (InputFiles::default(), Vec::new(), [PathBuf::from("-")]);
    for path in if paths.is_empty() { &stdin } else { paths } {
        inputs.extend(files.add(path).map_err(Exit::usage)?);
    }
    files.note_on_hidden().iter().for_each(|note| tracing::warn!("{note}"));
    Ok((files, inputs))
}
