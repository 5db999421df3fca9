//! The `fansim` command.

fn main() -> std::process::ExitCode {
    fansim::cli::main()
}
