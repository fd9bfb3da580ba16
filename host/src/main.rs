//! The `unspool` command.

fn main() -> std::process::ExitCode {
    unspool::cli::main(&Vec::from_iter(std::env::args_os())).into()
}
