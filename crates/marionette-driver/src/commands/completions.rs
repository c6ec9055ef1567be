//! `webtest completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    Cli,
    exit::{Failure, Status},
    terminal::say,
};

/// Print the completion script for a shell
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub async fn run(args: Args) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "webtest", &mut script);
    say(String::from_utf8_lossy(&script));
    Ok(Status::Success)
}
