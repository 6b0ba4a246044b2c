//! The counters that a JVM keeps in `hsperfdata_USER/PID`, unless it is told not to.

use std::collections::BTreeMap;
use std::io::Read;

use crate::jvm::options::Options;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
/// The JVM allows no larger file.
const MOST_BYTES: u64 = 2 << 20;
// Offsets in the file's header, and then in an entry's.
const FIRST_ENTRY: usize = 24;
const NAME: usize = 4;
const ELEMENTS: usize = 8;
const VALUE: usize = 16;

/// Each as its bytes.
pub(super) struct Counters(BTreeMap<String, Vec<u8>>);

impl Counters {
    /// The file is of this machine, so its numbers are in our byte order.
    pub(super) fn read(file: impl Read) -> Option<Self> {
        let mut bytes = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut bytes).ok().filter(|_| bytes.starts_with(&MAGIC))?;
        let number = |bytes: &[u8], at: usize| Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let (mut rest, mut counters) = (bytes.get(number(&bytes, FIRST_ENTRY)?..)?, BTreeMap::new());
        while let Some((entry, later)) =
            number(rest, 0).filter(|&size| size > 0).and_then(|it| rest.split_at_checked(it))
        {
            let value = entry.get(number(entry, VALUE)?..)?;
            let value = if number(entry, ELEMENTS)? > 0 { until_nul(value) } else { value };
            counters
                .insert(String::from_utf8_lossy(until_nul(entry.get(number(entry, NAME)?..)?)).into(), value.to_vec());
            rest = later;
        }
        Some(Self(counters))
    }

    fn text(&self, name: &str) -> String {
        self.0.get(name).map(|bytes| String::from_utf8_lossy(bytes).into_owned()).unwrap_or_default()
    }

    pub(super) fn number(&self, name: &str) -> i64 {
        self.0.get(name).and_then(|bytes| bytes.first_chunk()).map_or(0, |&bytes| i64::from_ne_bytes(bytes))
    }

    pub(super) fn has_started(&self) -> bool {
        self.number("sun.rt.vmInitDoneTime") > 0
    }

    pub(super) fn command(&self) -> String {
        self.text("sun.rt.javaCommand")
    }

    /// With those from files and variables.
    pub(super) fn options(&self) -> Options {
        // The list of options is cut at 1,024 characters, and this is not.
        let refuses = self.text("sun.rt.jvmCapabilities").starts_with('0');
        Options(self.text("java.rt.vmArgs") + if refuses { " -XX:+DisableAttachMechanism" } else { "" })
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
