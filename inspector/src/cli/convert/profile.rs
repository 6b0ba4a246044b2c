use std::io::Write;

use jfrkit::{Error, Input, Result};

use super::Format;

#[derive(clap::Args)]
pub(super) struct Options {}

impl Options {
    pub(super) fn write(&self, _kind: Format, _input: &mut Input, _out: &mut (dyn Write + Send)) -> Result<()> {
        Err(Error::new("this format is not built yet"))
    }
}
