//! Who holds and who waits for each lock.
