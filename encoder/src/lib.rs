//! Writes Java Flight Recorder files.
