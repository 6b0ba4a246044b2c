//! Reads the frames of a stored stack trace.

use jfrkit_decoder::{Array, FieldPath, Object};

use super::names;
use super::stacks::{Frame, Origin};

/// Makes the frame of a stored method, without a line.
pub(crate) struct MethodReader([FieldPath; 4]);

impl Default for MethodReader {
    fn default() -> Self {
        Self(["type.name", "name", "descriptor", "hidden"].map(FieldPath::new))
    }
}

impl MethodReader {
    pub(crate) fn frame(&mut self, method: Option<Object<'_>>) -> Frame {
        let [class, name, descriptor, hidden] = self.0.each_mut().map(|path| path.get(method?));
        let [class, name, descriptor] =
            [class, name, descriptor].map(|text| text.and_then(|text| text.as_str()).unwrap_or_default());
        let origin = match &*descriptor {
            names::KERNEL_DESCRIPTOR => Origin::Kernel,
            _ if names::is_native(&class, &descriptor) => Origin::Native,
            _ if hidden.and_then(|hidden| hidden.as_bool()) == Some(true) => Origin::Hidden,
            _ => Origin::Method,
        };
        Frame {
            name: names::without_closures(&names::qualified_name(&class, &name, &descriptor)).into(),
            line: 0,
            origin,
            overload: 0,
        }
    }
}

pub(crate) struct FrameReader {
    frames: FieldPath,
    method: FieldPath,
    line: FieldPath,
    kind: FieldPath,
    truncated: FieldPath,
}

impl Default for FrameReader {
    fn default() -> Self {
        Self::new()
    }
}

impl FrameReader {
    pub(crate) fn new() -> Self {
        let [frames, method, line, kind, truncated] =
            ["frames", "method", "lineNumber", "type", "truncated"].map(FieldPath::new);
        Self { frames, method, line, kind, truncated }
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
        self.frames_unless(stack, false)
    }

    /// As [`frames`](Self::frames), without those that the compiler inlined if `inlined` is set.
    pub(super) fn frames_unless<'a>(
        &mut self,
        stack: Object<'a>,
        inlined: bool,
    ) -> impl Iterator<Item = (Option<Object<'a>>, Option<i32>)> {
        self.stored(stack).into_iter().flatten().filter_map(move |frame| {
            let Some(frame) = frame.as_object() else { return Some((None, None)) };
            if inlined && self.kind.get(frame).and_then(|kind| kind.as_str()).as_deref() == Some("Inlined") {
                return None;
            }
            let line = self.line.get(frame).and_then(|line| line.as_i64()?.try_into().ok()).filter(|&line| line > 0);
            Some((self.method.get(frame).and_then(|method| method.as_object()), line))
        })
    }
}
