//! `--follow`, for the commands that can write events as they come.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use jfrkit::decoder::{ErrorKind, Recording};
use jfrkit::{Error, Input, Result};

use crate::context::{Context, warn};
use crate::options::EventOptions;
use crate::output::write_to;

/// After this long without a chunk, the folder may be the wrong one.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(crate) struct FollowOption {
    /// Follow the folder that a running JVM or jfrkit's recorder writes to, until the process ends or Ctrl-C
    #[arg(long, short, conflicts_with_all = ["output", "during"])]
    pub(crate) follow: bool,
}

pub(crate) fn run(
    events: &EventOptions,
    context: &mut Context,
    write: impl FnOnce(&mut Input, &mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let [folder] = &events.files[..] else { return Err(Error::new("--follow takes one folder")) };
    let has_begun = Arc::new(AtomicBool::new(false));
    let recording = Recording::follow(folder, should_stop(folder, has_begun.clone()))?;
    let input = context.set_up(Input::new(recording)).on_progress(move |_| has_begun.store(true, Ordering::Relaxed));
    let mut input = events.narrow(input.on_loss(|loss| warn(loss)))?;
    write_to(None, |out| write(&mut input, out))?;
    input.warnings().iter().for_each(warn);
    // A process that was killed has ended, and all that it wrote has been read.
    if input.losses().iter().any(|loss| loss.kind() != ErrorKind::Incomplete) {
        context.mark_incomplete();
    }
    Ok(())
}

fn should_stop(folder: &Path, has_begun: Arc<AtomicBool>) -> impl FnMut() -> bool + Send + use<> {
    crate::signals::end_gently();
    let (start, mut waiting) = (Instant::now(), Some(format!("still waiting for a recording in {}", folder.display())));
    move || {
        waiting
            .take_if(|_| start.elapsed() > PATIENCE && !has_begun.load(Ordering::Relaxed))
            .into_iter()
            .for_each(warn);
        crate::signals::is_interrupted()
    }
}
