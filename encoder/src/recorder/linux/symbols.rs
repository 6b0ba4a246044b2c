//! From code addresses to named frames. Only the writer thread does this, once for each distinct address.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use addr2line::{Loader, demangle_auto};
use foldhash::HashMap;
use jfrkit_format_spec::{FrameType, Method, StackFrame, StackTrace};

use super::modules::{Module, Modules};
use super::names;
use super::stack::{FROM_COMMIT, TRUNCATED};

/// The cache starts afresh at this many addresses.
const MAX_CACHED: usize = 1 << 15;
/// `ACC_NATIVE`
const NATIVE_MODIFIER: i32 = 0x100;

struct Frame {
    frame: StackFrame,
    /// Whether it is this crate's.
    is_ours: bool,
}

pub(in crate::recorder) struct Symbols {
    modules: Arc<Modules>,
    /// `None` for a file that cannot be read, such as the vDSO.
    loaders: HashMap<Module, Option<Loader>>,
    /// For each address, the functions that were inlined there and then the one that holds them.
    frames: HashMap<u64, Vec<Frame>>,
    native: Arc<FrameType>,
    inlined: Arc<FrameType>,
}

impl Default for Symbols {
    fn default() -> Self {
        let (loaders, frames) = Default::default();
        Self {
            modules: Modules::current(),
            loaders,
            frames,
            native: FrameType::new("Native"),
            inlined: FrameType::new("Inlined"),
        }
    }
}

/// A function as the debug information or the symbol table has it.
#[derive(Default)]
struct Found {
    name: Option<String>,
    file: Option<String>,
    line: Option<u32>,
}

impl Symbols {
    /// Forgets what a library that came or went has made wrong.
    pub(in crate::recorder) fn refresh(&mut self) {
        let (before, now) = (self.modules.clone(), Modules::current());
        if now.version != before.version {
            self.frames.retain(|&address, _| before.ever_at(address) == now.ever_at(address));
        }
        self.loaders.retain(|module, _| now.loaded_at(module.code.start) == Some(module));
        self.modules = now;
    }

    pub(in crate::recorder) fn resolve(&mut self, stack: &[u64]) -> StackTrace {
        let mut trace = StackTrace::default();
        let Some((flags, addresses)) = stack.split_first() else { return trace };
        if self.frames.len() > MAX_CACHED {
            self.frames.clear();
        }
        for &address in addresses {
            if !self.frames.contains_key(&address) {
                let frames = self.frames_at(address);
                self.frames.insert(address, frames);
            }
        }
        let frames = || addresses.iter().flat_map(|address| &self.frames[address]);
        // Frames of the standard library lie between ours, so all up to the outermost of ours are left out.
        let ours = frames().enumerate().filter(|(_, frame)| frame.is_ours && flags & FROM_COMMIT != 0);
        let hidden = ours.last().map_or(0, |(index, _)| index + 1);
        trace.frames = frames().skip(hidden).map(|frame| frame.frame.clone()).collect();
        trace.truncated = flags & TRUNCATED != 0;
        trace
    }

    fn frames_at(&mut self, address: u64) -> Vec<Frame> {
        let module = self.modules.ever_at(address);
        let offset = address.wrapping_sub(module.map_or(0, |module| module.bias));
        let loader = module.and_then(|module| {
            let path = if module.path.as_os_str().is_empty() { Path::new("/proc/self/exe") } else { &module.path };
            self.loaders.entry(module.clone()).or_insert_with(|| Loader::new(path).ok()).as_ref()
        });
        let functions = loader.map_or_else(|| vec![Found::default()], |loader| functions_at(loader, offset));
        let last = functions.len() - 1;
        let frame = |(index, found): (usize, Found)| {
            // Samples in a function without a name still add up to one method.
            let start = || self.modules.function_start(address).unwrap_or(offset);
            let name = found.name.unwrap_or_else(|| format!("{:#x}", start()));
            let holder = || match &found.file {
                Some(file) if index < last => file_name(Path::new(file)),
                _ => module.map_or_else(|| "unknown".into(), module_name),
            };
            let mut method = match names::split(&name) {
                Some((class, method)) => Method::new(class, method),
                None => Method::new(holder(), &name),
            };
            Arc::make_mut(&mut method).modifiers = NATIVE_MODIFIER;
            let mut frame = StackFrame::new(method, found.line);
            frame.frame_type = Some(if index < last { &self.inlined } else { &self.native }.clone());
            // With line tables only, an inlined function has no module in its name.
            let our_sources =
                file!().strip_suffix("recorder/linux/symbols.rs").filter(|folder| folder.len() > "src/".len());
            let in_our_sources = found.file.zip(our_sources).is_some_and(|(file, folder)| file.contains(folder));
            Frame { frame, is_ours: names::is_ours(&name) || in_our_sources }
        };
        functions.into_iter().enumerate().map(frame).collect()
    }
}

/// Innermost first, and never empty.
fn functions_at(loader: &Loader, offset: u64) -> Vec<Found> {
    let mut functions = Vec::new();
    if let Ok(mut frames) = loader.find_frames(offset) {
        while let Ok(Some(frame)) = frames.next() {
            functions.push(Found {
                name: frame.function.and_then(|function| function.demangle().ok().map(Cow::into_owned)),
                file: frame.location.as_ref().and_then(|location| location.file).map(str::to_owned),
                line: frame.location.and_then(|location| location.line),
            });
        }
    }
    // The symbol table has the full name even where the debug information has only its last part.
    let mut outermost = functions.pop().unwrap_or_default();
    let symbol = loader.find_symbol(offset).map(|symbol| demangle_auto(symbol.into(), None).into_owned());
    outermost.name = symbol.or(outermost.name);
    functions.push(outermost);
    functions
}

fn module_name(module: &Module) -> String {
    let executable = module.path.as_os_str().is_empty().then(|| std::env::current_exe().unwrap_or_default());
    file_name(executable.as_deref().unwrap_or(&module.path))
}

fn file_name(path: &Path) -> String {
    path.file_name().map_or_else(|| "unknown".into(), |name| name.to_string_lossy().into_owned())
}
