//! What a recording is called in the field `recording`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jfrkit_decoder::Chunk;
use jfrkit_decoder::raw::holds_several_recordings;

#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    /// As it was given. `None` for bytes and streams.
    pub(super) path: Option<PathBuf>,
    /// Whether it is a folder of different recordings, which each go by their own path.
    pub(super) is_several: bool,
}

impl Origin {
    pub(super) fn at(path: &Path) -> Self {
        Self { path: Some(path.to_owned()), is_several: holds_several_recordings(path) }
    }

    pub(super) fn name_for(&self, chunk: &Chunk) -> Arc<str> {
        let given = self.path.as_ref().filter(|_| !self.is_several).map(|path| path.to_string_lossy());
        given.as_deref().or(chunk.file_name()).unwrap_or_default().into()
    }
}
