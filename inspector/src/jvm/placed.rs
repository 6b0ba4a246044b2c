//! A chunk with its place in a run, and so with its settings.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::run::{Run, Runs};
use super::scaling::Scaling;
use super::settings::Settings;
use crate::input::Loaded;

pub(crate) struct Placed<'i> {
    loaded: Loaded<'i>,
    run: Run,
    scaling: OnceLock<Arc<Scaling>>,
}

impl<'i> Deref for Placed<'i> {
    type Target = Loaded<'i>;

    #[inline]
    fn deref(&self) -> &Loaded<'i> {
        &self.loaded
    }
}

impl<'i> Placed<'i> {
    pub(crate) fn new(loaded: Loaded<'i>, runs: &mut Runs) -> Self {
        let run = runs.place(loaded.original());
        runs.hand_on_settings(&run, &loaded);
        Self { loaded, run, scaling: OnceLock::new() }
    }

    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// The settings in force.
    pub(crate) fn settings(&self) -> &Settings {
        self.run.settings(self)
    }

    pub(crate) fn scaling(&self) -> &Arc<Scaling> {
        self.scaling.get_or_init(|| Arc::new(Scaling::of(self)))
    }
}
