//! The `webtest` command.
//!
//! Each of [`commands`] is a module with an `Args` and a `run`. [`suite`] finds the tests,
//! [`runner`] judges them, and [`report`] tells the results.

mod commands;
mod device;
mod exit;
mod files;
mod host;
mod interrupt;
mod jobs;
mod options;
mod performance;
mod remote;
mod report;
mod runner;
mod suite;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{
    commands::*,
    device::agent,
    exit::{Failure, Status},
};

/// Freeze web pages, replay them offline, and find what moved.
#[derive(Parser)]
#[command(name = "webtest", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Declares the commands, in the order in which `--help` lists them.
macro_rules! commands {
    ($($name:ident => $module:ident,)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($name(Box<$module::Args>),)*
        }

        impl Command {
            async fn run(self) -> Result<Status, Failure> {
                match self {
                    $(Self::$name(args) => $module::run(*args).await,)*
                }
            }
        }
    };
}

commands! {
    Freeze => freeze,
    Run => run,
    Open => open,
    Inspect => inspect,
    Accept => accept,
    Bisect => bisect,
    Merge => merge,
    Export => export,
    Import => import,
    Serve => serve,
    Ab => ab,
    Summarize => summarize,
    Setup => setup,
    Extension => extension,
    Completions => completions,
    Agent => agent,
}

fn main() -> ExitCode {
    let ending = match host::is_wanted() {
        true => interrupt::run_until_interrupted(host::serve()),
        false => interrupt::run_until_interrupted(Cli::parse().command.run()),
    };
    ending.unwrap_or_else(Failure::report).into()
}
