//! The `fansim` command.

fn main() -> std::process::ExitCode {
    fansim::cli::main(&std::env::args_os().collect::<Vec<_>>())
}
