//! The names and lines that a program's file, or the debug file beside it, has for its code.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};

use addr2line::{Loader, demangle_auto};
use object::{Object, ReadCache};

/// A function as the debug information or the symbol table has it.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub source: Option<String>,
    pub line: Option<u32>,
    pub is_inlined: bool,
}

pub struct DebugFile(Loader);

pub fn spell_build_id(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn inspect<T>(
    path: &Path,
    look: impl for<'a> FnOnce(&object::File<'a, &'a ReadCache<File>>) -> Option<T>,
) -> Option<T> {
    let cache = ReadCache::new(File::open(path).ok()?);
    look(&object::File::parse(&cache).ok()?)
}

pub fn build_id_of(path: &Path) -> Option<String> {
    inspect(path, |file| file.build_id().ok()?.map(spell_build_id))
}

/// The file that `.gnu_debuglink` names, in the places where GDB looks for it, if it is of the same build.
fn linked_from(path: &Path) -> Option<PathBuf> {
    let name = inspect(path, |file| Some(String::from_utf8_lossy(file.gnu_debuglink().ok()??.0).into_owned()))?;
    let (real, name) = (path.canonicalize().ok()?, Path::new(&name).file_name()?.to_owned());
    let folder = real.parent()?;
    let folders =
        [folder.to_owned(), folder.join(".debug"), Path::new("/usr/lib/debug").join(folder.strip_prefix("/").ok()?)];
    let mut candidates = folders.into_iter().map(|folder| folder.join(&name));
    candidates
        .find(|candidate| *candidate != real && candidate.is_file() && build_id_of(candidate) == build_id_of(path))
}

impl DebugFile {
    /// Packed split debug information is read from the `.dwp` file beside the one that is opened.
    pub fn open(path: &Path) -> Result<Self, String> {
        Loader::new(linked_from(path).as_deref().unwrap_or(path)).map(Self).map_err(|error| error.to_string())
    }

    /// The functions that were inlined at `offset`, and then the one that holds them. Empty if that has no name.
    pub fn functions_at(&self, offset: u64) -> Vec<Function> {
        let mut functions = Vec::new();
        if let Ok(mut frames) = self.0.find_frames(offset) {
            while let Ok(Some(frame)) = frames.next() {
                functions.push(Function {
                    name: frame.function.and_then(|it| it.demangle().ok().map(Cow::into_owned)).unwrap_or_default(),
                    source: frame.location.as_ref().and_then(|location| location.file).map(str::to_owned),
                    line: frame.location.and_then(|location| location.line),
                    is_inlined: true,
                });
            }
        }
        // The symbol table has the full name even where the debug information has only its last part.
        let outermost = functions.pop().unwrap_or_default();
        let symbol = self.0.find_symbol(offset).map(|symbol| demangle_auto(symbol.into(), None).into_owned());
        let Some(name) = symbol.or(Some(outermost.name.clone())).filter(|name| !name.is_empty()) else {
            return Vec::new();
        };
        functions.retain(|function| !function.name.is_empty());
        functions.push(Function { name, is_inlined: false, ..outermost });
        functions
    }
}
