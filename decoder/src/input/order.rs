//! Puts the files of a folder or an archive in the order of time. Names do not give it: they repeat when the clocks go
//! back, and an archive lists them in any order.

use jfrkit_format_spec::wire::{HEADER_SIZE, Header};

use super::container::{self, Contents};
use super::framing;
use super::source::Source;

/// Sorts by the start of each file's first chunk. A file that states none, such as the open chunk of JDK 11 or one in
/// format 0.9, stays behind the file before it. `open` gives a file's bytes, inside `depth` containers.
pub(super) fn by_start_time<File>(files: Vec<File>, depth: usize, open: impl Fn(&File) -> Option<Source>) -> Vec<File> {
    if files.len() < 2 {
        return files;
    }
    let mut latest = i64::MIN;
    let mut timed = Vec::from_iter(files.into_iter().map(|file| {
        latest = open(&file).and_then(|source| start_nanos(source, depth)).unwrap_or(latest);
        (latest, file)
    }));
    timed.sort_by_key(|&(start, _)| start);
    timed.into_iter().map(|(_, file)| file).collect()
}

fn start_nanos(source: Source, depth: usize) -> Option<i64> {
    match container::unpack(source, depth).ok()? {
        Contents::Files(files) => start_nanos(files.into_iter().next()?.1, depth + 1),
        Contents::Chunks(mut source) => {
            let header = Header::parse(source.peek(HEADER_SIZE))?;
            framing::is_filled_in(&header).then_some(header.start_nanos)
        }
    }
}
