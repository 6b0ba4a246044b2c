//! Reads Java Flight Recorder files.
