//! Collapsed stacks: `outer;inner 12`.

use std::io::{self, Write};

use super::shape::Shaped;
use crate::text::spell;

const BLOCK: usize = 256 << 10;

pub(super) fn write(shaped: &Shaped, out: &mut dyn Write) -> io::Result<()> {
    // The format has no escapes, so a semicolon or a line end in a name would start a frame or a stack.
    let spelled =
        |text: String| spell::terminal_safe_line(&text).replace(';', ":").replace(['\u{2028}', '\u{2029}'], " ") + ";";
    let names = shaped.stacks.frames.values().map(|frame| spelled(frame.text()));
    let mut block = Vec::with_capacity(2 * BLOCK);
    for sample in shaped.merged() {
        shaped.path(&sample).for_each(|frame| block.extend_from_slice(names[frame].as_bytes()));
        block.pop();
        block.push(b' ');
        spell::push_integer(&mut block, shaped.value(sample.amount));
        block.push(b'\n');
        if block.len() >= BLOCK {
            out.write_all(&block)?;
            block.clear();
        }
    }
    out.write_all(&block)
}
