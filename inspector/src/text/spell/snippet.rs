/// A short text that is appended very often, such as a key with its punctuation.
///
/// A copy of a fixed size is a few instructions, where one of a varying size is a call. So this copies more than it
/// needs, and takes the rest back.
#[derive(Clone)]
pub(crate) enum Snippet {
    Short { padded: [u8; 32], len: u8 },
    Long(Box<[u8]>),
}

impl Snippet {
    pub(crate) fn new(parts: &[&[u8]]) -> Self {
        let (mut padded, mut len) = ([0; 32], 0);
        for part in parts {
            let Some(room) = padded.get_mut(len..len + part.len()) else { return Self::Long(parts.concat().into()) };
            room.copy_from_slice(part);
            len += part.len();
        }
        Self::Short { padded, len: len as u8 }
    }

    #[inline(always)]
    pub(crate) fn push(&self, out: &mut Vec<u8>) {
        match self {
            Self::Short { padded, len } => push_start(out, padded, usize::from(*len)),
            Self::Long(text) => out.extend_from_slice(text),
        }
    }
}

/// Appends the first `len` of `bytes`.
#[inline(always)]
pub(super) fn push_start<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}
