//! The file that a recording on disk becomes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::files::{Durability, behind_links, is_special};
use super::session::Session;
use super::store::Store;
use crate::error::{Error, Result};
use crate::sync::unpoisoned;

pub(super) struct Output {
    destination: PathBuf,
    pub(super) repository: PathBuf,
    store: Arc<Mutex<Store>>,
    /// Held while the file is written, since the program may stop the recorder just as the process ends.
    state: Mutex<State>,
}

#[derive(PartialEq)]
enum State {
    Unwritten,
    /// The file is a copy of the chunks, with this size and time.
    Copied(u64, SystemTime),
    Final,
}

fn copied_to(path: &Path) -> Option<State> {
    let metadata = path.metadata().ok()?;
    Some(State::Copied(metadata.len(), metadata.modified().ok()?))
}

impl Output {
    pub(super) fn new(destination: PathBuf, repository: PathBuf, store: Arc<Mutex<Store>>) -> Self {
        Self { destination, repository, store, state: Mutex::new(State::Unwritten) }
    }

    /// Makes the file of the chunks that have been saved, and removes the repository. Only the first call does anything.
    pub(super) fn write_for_good(&self, session: &Session, durability: Durability) -> Result<()> {
        let mut state = unpoisoned(&self.state);
        if std::mem::replace(&mut *state, State::Final) == State::Final {
            return Ok(());
        }
        let snapshot = unpoisoned(&self.store).give_up_repository();
        // With no chunk saved, a file would not be a recording.
        if !snapshot.is_empty() {
            let note = format!("the chunks are still in {}", self.repository.display());
            snapshot.save_for_good(&self.destination, durability).map_err(|error| error.with_note(&note))?;
        }
        if let Err(error) = fs::remove_dir_all(&self.repository) {
            session.fail(Error::io(format_args!("remove {}", self.repository.display()), error));
        }
        Ok(())
    }

    /// Makes the file a copy of the chunks that have been saved. A pipe gets none, since it could not be replaced.
    pub(super) fn write_copy(&self) -> Result<()> {
        let Ok(mut state) = self.state.try_lock() else { return Ok(()) };
        let snapshot = unpoisoned(&self.store).snapshot();
        if *state != State::Final && !snapshot.is_empty() && !is_special(&self.destination) {
            snapshot.save_by_way_of(&self.repository, &self.destination)?;
            *state = copied_to(&self.destination).unwrap_or(State::Unwritten);
        }
        Ok(())
    }

    /// Removes the copy, unless a dump has taken its place.
    pub(super) fn withdraw_copy(&self) -> Result<()> {
        match self.state.try_lock() {
            Ok(state) if copied_to(&self.destination).is_some_and(|copy| copy == *state) => {
                fs::remove_file(behind_links(&self.destination))
                    .map_err(|error| Error::io(format_args!("remove {}", self.destination.display()), error))
            }
            _ => Ok(()),
        }
    }
}
