//! Reads the frames of a stored stack trace.

use std::sync::Arc;

use jfrkit_decoder::raw::{Meaning, Stored};
use jfrkit_decoder::{Array, Chunk, FieldPath, Object};

use super::names::{self, Method};
use super::stacks::{Frame, Origin};

/// Makes the frame of a stored method, without a line.
pub(crate) struct MethodReader {
    texts: [FieldPath; 3],
    hidden: FieldPath,
}

impl Default for MethodReader {
    fn default() -> Self {
        Self { texts: Method::PATHS.map(FieldPath::new), hidden: FieldPath::new("hidden") }
    }
}

impl MethodReader {
    pub(crate) fn frame(&mut self, stored: Option<Object<'_>>, with_signature: bool) -> Frame {
        let method = Method::from_values(self.texts.each_mut().map(|path| path.get(stored?)));
        let origin = match method.descriptor.as_deref().unwrap_or_default() {
            names::KERNEL_DESCRIPTOR => Origin::Kernel,
            descriptor if names::is_native(method.class.as_deref().unwrap_or_default(), descriptor) => Origin::Native,
            _ if stored.and_then(|it| self.hidden.get(it)?.as_bool()) == Some(true) => Origin::Hidden,
            _ => Origin::Method,
        };
        let has_signature = with_signature && stored.is_some();
        Frame {
            name: names::without_closures(&method.qualified_name()).into(),
            line: 0,
            origin,
            signature: has_signature.then(|| Arc::new((method.signature().into(), method.overload()))),
        }
    }
}

pub(crate) struct FrameReader {
    frames: FieldPath,
    method: FieldPath,
    line: FieldPath,
    kind: FieldPath,
    truncated: FieldPath,
    /// The last schema and kind of frame, and the type of its method if it is stored as usual.
    usual: Option<((u64, Stored), Option<u32>)>,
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
        Self { frames, method, line, kind, truncated, usual: None }
    }

    /// Whether the writer left out the outermost frames.
    pub(crate) fn is_cut(&mut self, stack: Object<'_>) -> bool {
        self.truncated.get(stack).and_then(|truncated| truncated.as_bool()) == Some(true)
    }

    fn stored<'a>(&mut self, stack: Object<'a>) -> Option<Array<'a>> {
        self.frames.get(stack)?.as_array()
    }

    /// The quick way for frames that are stored as usual: the type of their methods, and the key of each one's method
    /// and its line, innermost first.
    #[inline]
    pub(crate) fn keys<'a>(
        &mut self,
        stack: Object<'a>,
    ) -> Option<(u32, impl ExactSizeIterator<Item = (u64, i32)> + use<'a>)> {
        let (element, count, mut cursor) = self.stored(stack)?.stored();
        let kind = (stack.chunk().layouts().identity, element);
        self.usual.take_if(|(known, _)| *known != kind);
        let (_, method_type) = *self.usual.get_or_insert_with(|| (kind, usual_method_type(stack.chunk(), element)));
        let frames = (0..count).map(move |_| {
            // Finding the next frame by a skip is faster than by reading, which branches on the length of each number.
            let mut frame = cursor;
            cursor.skip_varints(4);
            (frame.varint_of_any_length(), frame.varint_of_any_length() as i32)
        });
        Some((method_type?, frames))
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

/// The type of a frame's method, if frames are four varints that start with the method's key and the line.
fn usual_method_type(chunk: &Chunk, element: Stored) -> Option<u32> {
    let Stored::Inline(frame_type) = element else { return None };
    let slots = &chunk.layouts().types[frame_type as usize].slots;
    let [method, line, _, _] = chunk.schema().types()[frame_type as usize].fields() else { return None };
    let Stored::Pooled(method_type) = slots[0].stored else { return None };
    let varints = slots
        .iter()
        .all(|slot| !slot.array && matches!(slot.stored, Stored::Pooled(_) | Stored::Integer { bits: 32.., .. }));
    let has_plain_line = matches!(slots[1].stored, Stored::Integer { bits: 32, meaning: Meaning::Number, .. });
    (varints && has_plain_line && method.name() == "method" && line.name() == "lineNumber").then_some(method_type)
}
