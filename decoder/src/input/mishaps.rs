//! What happens to recordings on their way, known by the marks that it leaves.

use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, Header, MAGIC};

use crate::cursor::Cursor;
use crate::record::Records;

/// How much of a file is looked at.
pub(super) const SAMPLE_BYTES: usize = 64 << 10;
/// In binary data, this many line feeds are not each behind a carriage return by chance.
const TELLING_LINE_FEEDS: usize = 8;
/// About one pair of bytes in 65,536 is CR LF, so a chunk that lost more than one byte in this many was cut instead.
const BYTES_PER_LOST_RETURN: u64 = 500;
pub(super) const TEXT_SAMPLE_BYTES: usize = 512;

const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();
const RECODED: &str = "this recording was turned into text, as PowerShell's `>` does, and that cannot be undone; copy \
                       it again as a binary file";
const LINE_ENDS: &str = "the file's line ends were converted, as by Git or a transfer in text mode; copy it again as a \
                         binary file";

/// What a file is, if it starts as text does.
pub(super) fn instead_of_a_recording(start: &[u8]) -> Option<&'static str> {
    // The first bytes of a recording, or of gzip, zip, LZ4 and zstd, that are ASCII and so survive any code page.
    let was_binary = |text: &[u8]| {
        [&MAGIC[..], b"\x1f", b"PK\x03\x04", b"\x04\"M\x18"].iter().any(|mark| text.starts_with(mark))
            || (text.starts_with(b"(") && text.get(2) == Some(&b'/') && !text[1].is_ascii_graphic())
    };
    if let Some(wide) = start.strip_prefix(b"\xff\xfe").or_else(|| start.strip_prefix(b"\xfe\xff\0")) {
        let narrowed = Vec::from_iter(wide.iter().step_by(2).copied());
        return Some(if was_binary(&narrowed) { RECODED } else { kind_of_text(&narrowed) });
    }
    let unmarked = start.strip_prefix(UTF8_MARK);
    let lost_second_byte =
        matches!(unmarked.unwrap_or(start), [0x1f | b'(', rest @ ..] if rest.starts_with(REPLACEMENT));
    if unmarked.is_some_and(was_binary) || lost_second_byte {
        return Some(RECODED);
    }
    let is_text = start.starts_with(b"\xfe\xff") || start.iter().all(|byte| matches!(byte, 9..=13 | 27 | 32..));
    is_text.then(|| kind_of_text(unmarked.unwrap_or(start)))
}

fn kind_of_text(text: &[u8]) -> &'static str {
    let text = text.trim_ascii_start().to_ascii_lowercase();
    let has = |tag: &[u8]| memchr::memmem::find(&text, tag).is_some();
    if text.starts_with(b"version https://git-lfs.") {
        "this is a Git LFS pointer, not a flight recording; `git lfs pull` fetches the file"
    } else if text.starts_with(b"<") && [&b"<!doctype html"[..], b"<html", b"<head", b"<body"].into_iter().any(has) {
        "this is an HTML page, not a flight recording; a download may have led to a login or an error"
    } else {
        "this is a text file, not a flight recording"
    }
}

/// Why a binary file cannot be read, if it was treated as text. Ask only once reading has failed.
pub(super) fn treated_as_text(bytes: &[u8]) -> Option<&'static str> {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let count = |part: &[u8]| memchr::memmem::find_iter(sample, part).count();
    let is_utf8 = str::from_utf8(sample).map_or_else(|error| error.error_len().is_none(), |_| true);
    if is_utf8 && count(REPLACEMENT) > 0 {
        return Some(RECODED);
    }
    let line_feeds = count(b"\n");
    (line_feeds >= TELLING_LINE_FEEDS && line_feeds == count(b"\r\n")).then_some(LINE_ENDS)
}

/// As [`treated_as_text`], for the bytes from a chunk's header to the next chunk or the end.
pub(super) fn chunk_treated_as_text(bytes: &[u8]) -> Option<&'static str> {
    treated_as_text(bytes).or_else(|| {
        // A cut leaves the records in their places. Dropping each CR before an LF moves them.
        let header = Header::parse(bytes)?;
        let lost = header.size.checked_sub(bytes.len() as u64)?;
        let offsets = [header.metadata_offset, header.checkpoint_offset].map(|offset| offset as usize);
        let last = offsets.into_iter().filter(|offset| (1..bytes.len()).contains(offset)).max()?;
        let has_moved = || {
            let (mut records, mut cursor) = (Records::new(bytes), Cursor::new(bytes, last));
            while records.position() < last && records.next().is_some() {}
            let (size, type_id) = (cursor.varint(), cursor.varint());
            let is_a_record =
                cursor.failed() || (size > (cursor.position() - last) as u64 && type_id <= CHECKPOINT_TYPE_ID);
            records.position() != last || !is_a_record
        };
        let lost_returns = (1..=header.size / BYTES_PER_LOST_RETURN).contains(&lost);
        (lost_returns && memchr::memmem::find(bytes, b"\r\n").is_none() && has_moved()).then_some(LINE_ENDS)
    })
}
