//! Cursors over space that has been reserved already.

use crate::wire::varint;

pub trait Output {
    fn byte(&mut self, byte: u8);

    fn bytes(&mut self, bytes: &[u8]);

    #[inline(always)]
    fn varint(&mut self, value: u64) {
        varint::emit(value, |byte| self.byte(byte));
    }
}

/// For records that always fit a one-byte header. A `u8` cannot index past 256 bytes, so no write is checked.
pub struct SmallOutput<'a> {
    pub buffer: &'a mut [u8; 256],
    pub at: u8,
}

impl Output for SmallOutput<'_> {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.buffer[usize::from(self.at)] = byte;
        self.at += 1;
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.buffer[usize::from(self.at)..][..bytes.len()].copy_from_slice(bytes);
        self.at += bytes.len() as u8;
    }
}

pub struct SliceOutput<'a> {
    pub buffer: &'a mut [u8],
    pub at: usize,
}

impl Output for SliceOutput<'_> {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.buffer[self.at] = byte;
        self.at += 1;
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.buffer[self.at..][..bytes.len()].copy_from_slice(bytes);
        self.at += bytes.len();
    }
}

impl Output for Vec<u8> {
    fn byte(&mut self, byte: u8) {
        self.push(byte);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}
