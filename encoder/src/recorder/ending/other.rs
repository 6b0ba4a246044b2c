//! For systems that give no notice of the end.

#[derive(Clone, Copy)]
pub(in crate::recorder) struct Notices;

impl Notices {
    pub(in crate::recorder) fn new(_: Option<i32>) -> Self {
        Self
    }

    pub(super) fn begin(self) {}

    pub(in crate::recorder) fn renew(self) {}

    pub(super) fn end(self) {}
}

pub(super) fn is_aborting() -> bool {
    false
}

pub(super) fn die_if_signalled() {}

pub(in crate::recorder) fn without_ending_signals<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}
