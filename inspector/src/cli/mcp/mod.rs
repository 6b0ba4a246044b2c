//! `jfrkit mcp`: the jobs that only read, as tools of the Model Context Protocol.

mod answer;
mod folders;
mod tools;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use jfrkit::{Error, Result};
use rmcp::ServiceExt;

use self::folders::Folders;
use self::tools::Server;

/// Serve coding agents with tools that read the recordings in some folders
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit mcp ~/recordings target/profiles

It speaks the Model Context Protocol on standard input and output, so an agent starts it.
The tools only read, and redact secrets. They never attach to a process or run a command.")]
pub(crate) struct Args {
    /// The folders that the tools may read, with all within them
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, jobs: Option<NonZeroUsize>) -> Result<()> {
        let server = Server::new(Folders::new(&self.folders)?, jobs);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(async {
            let running = server.serve(rmcp::transport::stdio()).await.map_err(Error::new)?;
            running.waiting().await.map(drop).map_err(Error::new)
        });
        // No one is left to wait for a job that still runs.
        runtime.shutdown_background();
        served
    }
}
