use jfrkit::{Error, Result};

use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, _context: &mut Context) -> Result<()> {
        Err(Error::new("this command is not built yet"))
    }
}
