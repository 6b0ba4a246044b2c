//! Reads the frames of a stored stack trace.

use jfrkit_decoder::{Array, FieldPath, Object};

pub(crate) struct FrameReader {
    frames: FieldPath,
    method: FieldPath,
    line: FieldPath,
    truncated: FieldPath,
}

impl FrameReader {
    pub(crate) fn new() -> Self {
        let [frames, method, line, truncated] = ["frames", "method", "lineNumber", "truncated"].map(FieldPath::new);
        Self { frames, method, line, truncated }
    }

    /// Whether the writer left out the outermost frames.
    pub(crate) fn is_cut(&mut self, stack: Object<'_>) -> bool {
        self.truncated.get(stack).and_then(|truncated| truncated.as_bool()) == Some(true)
    }

    pub(super) fn stored<'a>(&mut self, stack: Object<'a>) -> Option<Array<'a>> {
        self.frames.get(stack)?.as_array()
    }

    /// The method of each frame that has one, innermost first.
    pub(crate) fn methods<'a>(&mut self, stack: Object<'a>) -> impl Iterator<Item = Object<'a>> {
        self.stored(stack).into_iter().flatten().filter_map(|frame| self.method.get(frame.as_object()?)?.as_object())
    }

    /// The method and the line of each frame, innermost first.
    pub(crate) fn frames<'a>(&mut self, stack: Object<'a>) -> impl Iterator<Item = (Option<Object<'a>>, Option<i32>)> {
        self.stored(stack).into_iter().flatten().map(|frame| {
            let Some(frame) = frame.as_object() else { return (None, None) };
            let line = self.line.get(frame).and_then(|line| line.as_i64()?.try_into().ok()).filter(|&line| line > 0);
            (self.method.get(frame).and_then(|method| method.as_object()), line)
        })
    }
}
