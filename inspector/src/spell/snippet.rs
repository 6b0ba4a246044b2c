/// A short text that is appended very often, such as a key with its punctuation.
///
/// A copy of a fixed size is a few instructions, where one of a varying size is a call. So this copies more than it
/// needs, and takes the rest back.
#[derive(Clone)]
pub(crate) struct Snippet {
    padded: [u8; 32],
    text: Box<[u8]>,
}

impl Snippet {
    pub(crate) fn new(parts: &[&[u8]]) -> Self {
        let text = parts.concat();
        Self { padded: std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)), text: text.into() }
    }

    #[inline(always)]
    pub(crate) fn push(&self, out: &mut Vec<u8>) {
        if self.text.len() <= self.padded.len() {
            push_start(out, &self.padded, self.text.len())
        } else {
            out.extend_from_slice(&self.text)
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
