//! The `unspool` command.

fn main() -> std::process::ExitCode {
    unspool::cli::main()
}
