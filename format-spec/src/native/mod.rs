//! From addresses in native code to frames. The recorder does this as it writes, and `jfrkit symbolize` afterwards.
//!
//! A frame without a name carries all that is needed to name it later:
//!
//! | Field | Holds |
//! |---|---|
//! | The class's name | The file's name |
//! | The method's name | Where the function starts in the file, such as `0x88ef0` |
//! | `bytecodeIndex` | The address, from that start |
//! | The version of the class's module | The file's build id |

mod debug_file;
mod names;

use std::path::Path;
use std::sync::Arc;

pub use self::debug_file::{DebugFile, Function, build_id_of, spell_build_id};
use crate::{Class, FrameType, Method, Module, Package, StackFrame, Symbol};

/// `ACC_NATIVE`
const NATIVE_MODIFIER: i32 = 0x100;

pub fn file_name(path: &Path) -> String {
    path.file_name().map_or_else(|| "unknown".into(), |name| name.to_string_lossy().into_owned())
}

fn native(mut method: Arc<Method>, line: Option<u32>) -> StackFrame {
    Arc::make_mut(&mut method).modifiers = NATIVE_MODIFIER;
    StackFrame::new(method, line)
}

impl Function {
    /// A function without a module in its name is put in its source file if it was inlined, and else in `file`.
    pub fn frame(&self, file: &str) -> StackFrame {
        let method = match (names::split(&self.name), &self.source) {
            (Some((class, method)), _) => Method::new(class, method),
            (None, Some(source)) if self.is_inlined => Method::new(file_name(Path::new(source)), &self.name),
            (None, _) => Method::new(file, &self.name),
        };
        let mut frame = native(method, self.line);
        if self.is_inlined {
            frame.frame_type = Some(FrameType::new("Inlined"));
        }
        frame
    }

    fn is_of_crate(&self, name: &str) -> bool {
        self.name.trim_start_matches('<').strip_prefix(name).is_some_and(|rest| rest.starts_with("::"))
    }

    /// With line tables only, an inlined function has no module in its name, so its source decides.
    pub fn is_the_recorders(&self) -> bool {
        let in_folder = |source: &String| source.contains("/jfrkit-encoder-") || source.contains("encoder/src/");
        let has_module = names::split(&self.name).is_some();
        self.is_of_crate("jfrkit_encoder")
            || self.is_of_crate("backtrace")
            || (!has_module && self.source.as_ref().is_some_and(in_folder))
    }

    fn is_the_standard_librarys(&self) -> bool {
        ["core", "alloc", "std"].into_iter().any(|name| self.is_of_crate(name))
            || self.source.as_ref().is_some_and(|source| source.starts_with("/rustc/") || source.contains("/rustlib/"))
    }
}

/// How many of a stack's innermost functions are the recorder's own, with the standard library's between them. `None`
/// stands for a frame without a name.
pub fn recorders_frames<'a>(functions: impl Iterator<Item = Option<&'a Function>>) -> usize {
    let leading = functions.map_while(|it| it.filter(|it| it.is_the_recorders() || it.is_the_standard_librarys()));
    leading.enumerate().filter(|(_, function)| function.is_the_recorders()).last().map_or(0, |(last, _)| last + 1)
}

/// Samples in a function without a name still add up to one method.
pub fn unnamed_frame(file: &str, build_id: Option<&str>, start: u64, offset: u64) -> StackFrame {
    let mut method = Method::new(file, format!("{start:#x}"));
    if let Some(build_id) = build_id {
        let name = Some(Symbol::new(file));
        let module = Module { name: name.clone(), version: Some(Symbol::new(build_id)), ..Module::default() };
        // An empty name would stop async-profiler's converter.
        let package = Package { name: None, module: Some(module.into()), exported: false };
        Arc::make_mut(&mut method).class =
            Some(Class { name, package: Some(package.into()), ..Class::default() }.into());
    }
    StackFrame { bytecode_index: offset.wrapping_sub(start).try_into().unwrap_or(0), ..native(method, None) }
}

/// The place in its file of an [`unnamed_frame`] with this method's name and `bytecodeIndex`.
pub fn offset_of(method: &str, bytecode_index: u64) -> Option<u64> {
    u64::from_str_radix(method.strip_prefix("0x")?, 16).ok()?.checked_add(bytecode_index)
}
