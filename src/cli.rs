//! The commands: the only part of fansim that touches files and the terminal.

mod backtest;
mod check;
mod completions;
mod estimate;
mod fit;
mod folder;
mod forecast;
mod init;
mod input;
mod logs;
mod merge;
mod plan;
mod prices;
mod replay;
mod run;
mod schema;
mod sensitivity;
mod shard;
mod solve;
mod sweep;
mod terminal;
mod trace;

use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

/// Bad usage, bad input, or a file that cannot be written.
const BAD_INPUT: u8 = 2;

/// Simulates LLM agent fan-outs under a budget: what the caps do to the bill, the overshoot and the refusals.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  fansim sweep scenario.toml")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Estimate(estimate::Args),
    Init(init::Args),
    Run(run::Args),
    Sweep(sweep::Args),
    Solve(solve::Args),
    Check(check::Args),
    Sensitivity(sensitivity::Args),
    Trace(trace::Args),
    Fit(fit::Args),
    Backtest(backtest::Args),
    Forecast(forecast::Args),
    Plan(plan::Args),
    Prices(prices::Args),
    Merge(merge::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => {
            if error.use_stderr() {
                fail_as_json(error.to_string().trim_start_matches("error: ").trim_end());
            }
            error.exit()
        }
    };
    let done = match command {
        Command::Init(args) => init::main(&args),
        Command::Completions(args) => completions::main(&args, Cli::command()),
        Command::Schema(_) => schema::main(),
        Command::Prices(args) => prices::main(&args),
        Command::Merge(args) => merge::main(&args),
        Command::Run(args) => run::main(&args),
        Command::Sweep(args) => sweep::main(&args),
        Command::Solve(args) => solve::main(&args),
        Command::Check(args) => check::main(&args),
        Command::Estimate(args) => estimate::main(&args),
        Command::Sensitivity(args) => sensitivity::main(&args),
        Command::Trace(args) => trace::main(&args),
        Command::Fit(args) => fit::main(&args),
        Command::Forecast(args) => forecast::main(&args),
        Command::Backtest(args) => backtest::main(&args),
        Command::Plan(args) => plan::main(&args),
    };
    done.unwrap_or_else(|error| {
        terminal::complain("error", &format!("{error:#}"));
        fail_as_json(&format!("{error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}

/// Under `--json`, gives a program that reads standard output the error too. The flag is looked for in the
/// words themselves, since they may not parse.
fn fail_as_json(message: &str) {
    if std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json") {
        // The error is on standard error in any case.
        let _ = terminal::say_json(&serde_json::json!({ "error": message }));
    }
}
