use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use jfrkit::rewrite::Disassemble;
use jfrkit::{Error, Result, terminal_safe_line};

use crate::context::Context;
use crate::output::write_to;

/// Split a recording into files of a few chunks each
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit disassemble --max-chunks 1 --output pieces recording.jfr
  jfrkit disassemble --max-size 50000000 recording.jfr")]
pub(crate) struct Args {
    /// The folder to write to
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    /// At most this many chunks to a file [default: 5, or no limit with --max-size]
    #[arg(long, value_name = "N")]
    max_chunks: Option<NonZeroUsize>,
    /// At most this many bytes to a file; a larger chunk gets a file of its own
    #[arg(long, value_name = "BYTES")]
    max_size: Option<NonZeroU64>,
    /// Remove the pieces that an earlier run left, even if they are of another recording
    #[arg(long)]
    force: bool,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let split = self.max_chunks.into_iter().fold(Disassemble::new(), |split, max| split.max_chunks(max.get()));
        let split = self.max_size.into_iter().fold(split, |split, max| split.max_size(max.get()));
        let split = if self.force { split.force() } else { split };
        let stem = if self.file == Path::new("-") { "recording".to_owned() } else { super::stem(&self.file) };
        let mut input = context.open(&self.file)?;
        if self.output.canonicalize().is_ok_and(|output| self.file.canonicalize().is_ok_and(|file| file == output)) {
            return Err(Error::in_file(&self.output, "this is also the input; name another folder with --output"));
        }
        let is_piece = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&format!("{stem}_")))
        };
        let present = self.output.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        present.filter(is_piece).try_for_each(|piece| context.protect_inputs(Some(&piece)))?;
        let files = split.write(&mut input, &self.output, &stem)?;
        context.report(&input);
        write_to(None, |out| {
            Ok(files.iter().try_for_each(|file| writeln!(out, "{}", terminal_safe_line(&file.to_string_lossy())))?)
        })
    }
}
