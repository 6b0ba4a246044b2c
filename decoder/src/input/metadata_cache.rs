//! The last few schemas. They are told apart by their bytes, since metadata ids are not unique.

use std::sync::{Arc, Mutex, PoisonError};

use jfrkit_format_spec::wire::{Header, METADATA_TYPE_ID};

use crate::error::Result;
use crate::layout::Layouts;
use crate::record::Record;

const KEPT: usize = 4;
/// A JVM's metadata takes about 100 KB. A much larger one is not kept once its recording is gone.
const SHARED_BYTES: usize = 256 << 10;

/// The files of a fleet mostly have the same metadata, and parsing it is most of the cost of a small one.
static OF_ALL_RECORDINGS: Mutex<MetadataCache> = Mutex::new(MetadataCache(Vec::new()));

type Entry = (Arc<[u8]>, Arc<Layouts>);

#[derive(Default)]
pub(super) struct MetadataCache(Vec<Entry>);

impl MetadataCache {
    pub(super) fn layouts(&mut self, chunk: &[u8], header: &Header) -> Result<Arc<Layouts>> {
        let record = Record::expect(chunk, header.metadata_offset, METADATA_TYPE_ID);
        let body = record.map_or(&[][..], |record| record.metadata_body(chunk));
        if let Some((_, layouts)) = self.find(body) {
            return Ok(layouts);
        }
        let shared = || OF_ALL_RECORDINGS.lock().unwrap_or_else(PoisonError::into_inner);
        let known = shared().find(body);
        let entry = match known {
            Some(entry) => entry,
            None => {
                let layouts = Layouts::parse(body)?;
                let entry: Entry = (body.into(), layouts.into());
                if body.len() <= SHARED_BYTES {
                    shared().keep(entry.clone());
                }
                entry
            }
        };
        self.keep(entry.clone());
        Ok(entry.1)
    }

    fn find(&self, body: &[u8]) -> Option<Entry> {
        self.0.iter().find(|(known, _)| **known == *body).cloned()
    }

    fn keep(&mut self, entry: Entry) {
        self.0.truncate(KEPT - 1);
        self.0.insert(0, entry);
    }
}
