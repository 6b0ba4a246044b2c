//! Reading events into generated and derived types.
