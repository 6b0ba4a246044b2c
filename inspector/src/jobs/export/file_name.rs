//! Names from a recording as names of files.

use std::fs;
use std::path::Path;

use crate::error::{Error, Result};

/// Leaves room for endings within the 255 bytes that file systems allow.
const MAX_LEN: usize = 150;

/// One path component that stands for `name`, with `%XX` for each byte that could mean something to a file system, a
/// shell pattern or a data tool.
pub(super) fn escape(name: &str) -> String {
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    let is_device =
        matches!(stem.trim_end_matches(|c: char| c.is_ascii_digit()), "con" | "prn" | "aux" | "nul" | "com" | "lpt");
    let is_taken = is_device || name.eq_ignore_ascii_case("stacks");
    let mut escaped = String::new();
    for (index, byte) in name.bytes().enumerate() {
        let plain = match byte {
            // Data tools pass over names that start with a dot or an underscore.
            _ if index == 0 => byte.is_ascii_alphanumeric() && !is_taken,
            b'.' => index + 1 < name.len(),
            _ => byte.is_ascii_alphanumeric() || b"_-$".contains(&byte),
        };
        if plain { escaped.push(byte.into()) } else { escaped += &format!("%{byte:02X}") }
    }
    if escaped.is_empty() || escaped.len() > MAX_LEN {
        escaped.truncate(MAX_LEN);
        escaped += &format!("%-{:016x}", twox_hash::XxHash3_64::oneshot(name.as_bytes()));
    }
    escaped
}

pub(super) fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| Error::cannot("make this folder", folder, error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_one_plain_component() {
        let names = ["jdk.CPULoad", "a.B$C", "../x", "/etc", "..", "a\\b=*", "_x", "Stacks", "nul.x", "é"].map(escape);
        let expected = [
            "jdk.CPULoad",
            "a.B$C",
            "%2E.%2Fx",
            "%2Fetc",
            "%2E%2E",
            "a%5Cb%3D%2A",
            "%5Fx",
            "%53tacks",
            "%6Eul.x",
            "%C3%A9",
        ];
        assert_eq!(names, expected);
        let [empty, long, longer] = [0, 500, 501].map(|len| escape(&"x".repeat(len)));
        assert!(!empty.is_empty() && long.len() < 200 && long != longer);
    }
}
