//! Holds the encoded rows of many tables until their widths are known: in memory at first, then in a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::error::{Error, Result};

const IN_MEMORY: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Spool {
    tables: Vec<Held>,
    in_memory: usize,
    file: Option<File>,
}

/// Rows, each after its length.
#[derive(Default)]
struct Held {
    /// The offset and length of each run in the file.
    spilled: Vec<(u64, usize)>,
    latest: Vec<u8>,
}

/// Appends what `write` appends, after its length.
pub(crate) fn frame(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    let start = out.len();
    out.extend_from_slice(&[0; 4]);
    write(out)?;
    let length = u32::try_from(out.len() - start - 4).map_err(|_| Error::new("a row is larger than 4 GiB"))?;
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

pub(crate) fn frames(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let frame;
        (frame, bytes) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(frame)
    })
}

fn failed(error: io::Error) -> Error {
    Error::cannot("hold the rows in a temporary file", &std::env::temp_dir(), error)
}

impl Spool {
    pub(super) fn push(&mut self, table: usize, row: &[u8]) -> Result<()> {
        if table >= self.tables.len() {
            self.tables.resize_with(table + 1, Held::default);
        }
        frame(&mut self.tables[table].latest, |out| Ok(out.write_all(row)?))?;
        self.in_memory += row.len() + 4;
        if self.in_memory > IN_MEMORY { self.spill().map_err(failed) } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        for table in self.tables.iter_mut().filter(|table| !table.latest.is_empty()) {
            table.spilled.push((file.seek(SeekFrom::End(0))?, table.latest.len()));
            file.write_all(&std::mem::take(&mut table.latest))?;
        }
        self.in_memory = 0;
        Ok(())
    }

    pub(super) fn rows(&self, table: usize, each: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Some(table) = self.tables.get(table) else { return Ok(()) };
        let mut run = Vec::new();
        for (&(offset, length), mut file) in table.spilled.iter().zip(self.file.iter().cycle()) {
            run.resize(length, 0);
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut run)).map_err(failed)?;
            frames(&run).try_for_each(&mut *each)?;
        }
        frames(&table.latest).try_for_each(each)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_in_order_from_the_file() {
        let row = |number: usize| vec![number as u8; 100_000 + number];
        let mut spool = Spool::default();
        (0..400).for_each(|number| spool.push(number % 2 * 2, &row(number)).unwrap());
        assert_eq!(spool.tables[2].spilled.len(), 2);
        let mut expected = (1..400).step_by(2);
        let mut check = |found: &[u8]| {
            assert!(found == row(expected.next().unwrap()));
            Ok(())
        };
        spool.rows(2, &mut check).unwrap();
        assert_eq!(expected.next(), None);
    }
}
