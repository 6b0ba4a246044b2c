//! Names code addresses from the files that are mapped.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_format_spec::native::{self, DebugFile};

use super::modules::{Module, Modules};
use crate::recorder::symbols::Frame;

const MAPPED_EXECUTABLE: &str = "/proc/self/exe";

pub(in crate::recorder) struct Namer {
    modules: Arc<Modules>,
    /// `None` for a file that cannot be read, such as the vDSO.
    files: HashMap<Module, Option<DebugFile>>,
}

impl Default for Namer {
    fn default() -> Self {
        Self { modules: Modules::current(), files: HashMap::default() }
    }
}

impl Namer {
    /// Takes out of `named` the addresses of a library that came or went.
    pub(in crate::recorder) fn refresh(&mut self, named: &mut HashMap<u64, Vec<Frame>>) {
        let (before, now) = (self.modules.clone(), Modules::current());
        if now.version != before.version {
            named.retain(|&address, _| before.ever_at(address) == now.ever_at(address));
        }
        self.files.retain(|module, _| now.loaded_at(module.code.start) == Some(module));
        self.modules = now;
    }

    pub(in crate::recorder) fn frames_at(&mut self, address: u64) -> Vec<Frame> {
        let module = self.modules.ever_at(address);
        let offset = address.wrapping_sub(module.map_or(0, |module| module.bias));
        let file = module.and_then(|module| self.files.entry(module.clone()).or_insert_with(|| open(module)).as_ref());
        let functions = file.map(|file| file.functions_at(offset)).unwrap_or_default();
        let name = module.map_or_else(|| "unknown".into(), |module| native::file_name(&module.path_on_disk()));
        if functions.is_empty() {
            let (start, build_id) =
                (self.modules.function_start(address), module.and_then(|it| it.build_id.as_deref()));
            return vec![Frame {
                frame: native::unnamed_frame(&name, build_id, start.unwrap_or(offset), offset),
                function: None,
            }];
        }
        functions.into_iter().map(|function| Frame::of(function, &name)).collect()
    }
}

impl Module {
    pub(super) fn path_on_disk(&self) -> PathBuf {
        if !self.path.as_os_str().is_empty() {
            return self.path.clone();
        }
        let path = std::env::current_exe().unwrap_or_default();
        path.to_str().and_then(|path| path.strip_suffix(DELETED)).map_or(path.clone(), PathBuf::from)
    }

    /// Whether the file that is mapped has been removed or replaced.
    fn is_unlinked(&self) -> bool {
        let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
        String::from_utf8_lossy(&maps).lines().filter(|line| line.ends_with(DELETED)).any(|line| {
            let mut ends = line.split([' ', '-']).map(|end| u64::from_str_radix(end, 16).unwrap_or(0));
            ends.next().zip(ends.next()).is_some_and(|(start, end)| (start..end).contains(&self.code.start))
        })
    }
}

/// What the kernel puts after the path of a file that is gone.
const DELETED: &str = " (deleted)";

/// The file at a module's path may be a newer build, whose names would be wrong. It is tried first all the same, since
/// separate debug files are found beside it.
fn open(module: &Module) -> Option<DebugFile> {
    let path = module.path_on_disk();
    let is_the_mapped_one = match &module.build_id {
        Some(mapped) => native::build_id_of(&path).as_ref() == Some(mapped),
        None => !module.is_unlinked(),
    };
    let executable = module.path.as_os_str().is_empty().then_some(Path::new(MAPPED_EXECUTABLE));
    DebugFile::open(if is_the_mapped_one { &path } else { executable? }).ok()
}
