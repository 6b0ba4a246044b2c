//! The executable and the loaded libraries, with their unwind tables.
//!
//! A [`Modules`] never changes, and holds copies of the libraries' tables, so it stays safe to use after `dlclose`.

#![allow(unsafe_code)]

use std::any::Any;
use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use framehop::{ExplicitModuleSectionInfo, MustNotAllocateDuringUnwind, Unwinder, UnwinderNative};
use jfrkit_format_spec::native::spell_build_id;

use crate::sync::unpoisoned;

/// Stacks are named up to a flush after they were taken, by when their library may be gone.
const UNLOADED_KEPT: usize = 64;

type Bytes = Cow<'static, [u8]>;
type Tables = framehop::Module<Bytes>;

static CURRENT: Mutex<Option<Arc<Modules>>> = Mutex::new(None);
static CURRENT_VERSION: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Module {
    /// Empty for the executable.
    pub(super) path: PathBuf,
    /// What was added to the file's addresses when it was loaded.
    pub(super) bias: u64,
    pub(super) code: Range<u64>,
    pub(super) build_id: Option<String>,
}

#[derive(Clone)]
struct Loaded {
    module: Module,
    tables: Tables,
    /// The address of `.eh_frame_hdr` in the file, and its bytes.
    index: Option<(u64, Arc<Bytes>)>,
}

pub(super) struct Modules {
    /// How often the loader had added or removed a library.
    pub(super) version: u64,
    /// By address.
    loaded: Vec<Loaded>,
    /// Newest first.
    unloaded: Vec<Module>,
    pub(super) unwinder: UnwinderNative<Bytes, MustNotAllocateDuringUnwind>,
    /// The bits that a code address can have.
    pub(super) address_mask: u64,
}

impl Modules {
    /// Asks the loader, so not for a signal handler.
    pub(super) fn current() -> Arc<Self> {
        let mut known = unpoisoned(&CURRENT);
        let (mut version, mut loaded) = (None, Vec::new());
        for_each_object(&mut |info| {
            let is_executable = version.is_none();
            version = Some(info.dlpi_adds.wrapping_add(info.dlpi_subs));
            let is_news = known.as_ref().map(|known| known.version) != version;
            loaded.extend(is_news.then(|| load(info, is_executable, known.as_deref())).flatten());
            is_news
        });
        let version = version.unwrap_or_default();
        if let Some(known) = known.as_ref().filter(|known| known.version == version) {
            return known.clone();
        }

        loaded.sort_by_key(|loaded| loaded.module.code.start);
        let mut unwinder = UnwinderNative::new();
        loaded.iter().for_each(|loaded| unwinder.add_module(loaded.tables.clone()));
        let address_mask = u64::MAX >> (unwinder.max_known_code_address() | 1).leading_zeros();
        let earlier = known.iter().flat_map(|known| known.loaded.iter().map(|it| &it.module).chain(&known.unloaded));
        let gone = earlier.filter(|module| loaded.iter().all(|other| other.module != **module));
        let unloaded = gone.take(UNLOADED_KEPT).cloned().collect();
        let modules = Arc::new(Self { version, loaded, unloaded, unwinder, address_mask });
        CURRENT_VERSION.store(version, Ordering::Relaxed);
        known.insert(modules).clone()
    }

    /// Whether some thread has seen a newer list.
    #[inline]
    pub(super) fn is_outdated(&self) -> bool {
        self.version != CURRENT_VERSION.load(Ordering::Relaxed)
    }

    fn find(&self, address: u64) -> Option<&Loaded> {
        let after = self.loaded.partition_point(|loaded| loaded.module.code.end <= address);
        self.loaded.get(after).filter(|loaded| loaded.module.code.contains(&address))
    }

    pub(super) fn loaded(&self) -> impl Iterator<Item = &Module> {
        self.loaded.iter().map(|loaded| &loaded.module)
    }

    pub(super) fn loaded_at(&self, address: u64) -> Option<&Module> {
        self.find(address).map(|loaded| &loaded.module)
    }

    /// Where in its file the function at this address starts. Even a stripped file's unwind index lists that.
    pub(super) fn function_start(&self, address: u64) -> Option<u64> {
        /// A count of 32 bits, and pairs of as many that are relative to the index.
        const TABLE_ENCODING: [u8; 2] = [0x03, 0x3b];
        let Loaded { module, index, .. } = self.find(address)?;
        let (base, index) = index.as_ref().filter(|(_, index)| index.get(2..4) == Some(&TABLE_ENCODING))?;
        let count = u32::from_ne_bytes(*index.get(8..)?.first_chunk()?);
        let table = index.get(12..)?.as_chunks::<8>().0.get(..count as usize)?;
        let start = |&[a, b, c, d, ..]: &[u8; 8]| base.wrapping_add_signed(i32::from_ne_bytes([a, b, c, d]).into());
        let after = table.partition_point(|entry| start(entry) <= address.wrapping_sub(module.bias));
        table[..after].last().map(start)
    }

    pub(super) fn ever_at(&self, address: u64) -> Option<&Module> {
        self.loaded_at(address).or_else(|| self.unloaded.iter().find(|module| module.code.contains(&address)))
    }
}

/// While this lives, no thread of ours is inside the loader, whose lock a forked child would find taken for ever.
pub(in crate::recorder) fn freeze() -> Box<dyn Any> {
    Box::new(unpoisoned(&CURRENT))
}

type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info) -> bool;

/// Visits the executable and then each library, while `visit` returns true. The loader unmaps nothing meanwhile.
fn for_each_object(mut visit: Visitor<'_>) {
    unsafe extern "C" fn each(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and the pointer that it was given below.
        c_int::from(unsafe { !(*visit.cast::<Visitor<'_>>())(&*info) })
    }
    // SAFETY: `visit` outlives the call, and `each` casts the pointer back to its type.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
}

/// Only from within [`for_each_object`].
fn load(info: &libc::dl_phdr_info, is_executable: bool, known: Option<&Modules>) -> Option<Loaded> {
    if info.dlpi_phdr.is_null() || info.dlpi_name.is_null() {
        return None;
    }
    // SAFETY: the loader's program headers and name are valid during the visit.
    let (headers, name) =
        unsafe { (slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()), CStr::from_ptr(info.dlpi_name)) };
    let bias = info.dlpi_addr;
    let segments = |kind, flag| {
        let chosen = headers.iter().filter(move |header| header.p_type == kind && header.p_flags & flag == flag);
        chosen.map(|header| header.p_vaddr..header.p_vaddr + header.p_filesz)
    };
    let code = segments(libc::PT_LOAD, libc::PF_X).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
    let path = if is_executable { Path::new("") } else { Path::new(OsStr::from_bytes(name.to_bytes())) };
    // From `start` up to `end`, or to the end of its segment.
    let section = |start: u64, end: u64| {
        let range = start..segments(libc::PT_LOAD, libc::PF_R).find(|segment| segment.contains(&start))?.end.min(end);
        let first = std::ptr::with_exposed_provenance::<u8>(start.wrapping_add(bias) as usize);
        // SAFETY: the range lies in a readable segment. A library's is mapped during the visit, and is copied before
        // that ends; the executable's is mapped for good. Notes and unwind tables are never written to.
        let bytes = unsafe { slice::from_raw_parts(first, (range.end - start) as usize) };
        Some((range, if is_executable { Cow::Borrowed(bytes) } else { Cow::Owned(bytes.to_vec()) }))
    };
    let build_id = segments(libc::PT_NOTE, 0).find_map(|notes| build_id_in(&section(notes.start, notes.end)?.1));
    let code = code.start.wrapping_add(bias)..code.end.wrapping_add(bias);
    let module = Module { path: path.into(), bias, code, build_id };
    if let Some(same) = known.and_then(|known| known.loaded.iter().find(|other| other.module == module)) {
        return Some(same.clone());
    }

    let index = segments(libc::PT_GNU_EH_FRAME, 0).next().and_then(|range| section(range.start, range.end));
    let frames = index.as_ref().and_then(|(range, bytes)| section(frames_start(range.start, bytes)?, u64::MAX));
    let kept_index = index.as_ref().map(|(range, bytes)| (range.start, Arc::new(bytes.clone())));
    let ((eh_frame_hdr_svma, eh_frame_hdr), (eh_frame_svma, eh_frame)) = (index.unzip(), frames.unzip());
    let sections =
        ExplicitModuleSectionInfo { eh_frame_hdr_svma, eh_frame_hdr, eh_frame_svma, eh_frame, ..Default::default() };
    let tables = Tables::new(String::new(), module.code.clone(), bias, sections);
    Some(Loaded { module, tables, index: kept_index })
}

/// Each note is three numbers, then its owner and its content, both padded to four bytes.
fn build_id_in(mut notes: &[u8]) -> Option<String> {
    const NT_GNU_BUILD_ID: usize = 3;
    loop {
        let (header, rest) = notes.split_first_chunk::<12>()?;
        let [owner_size, size, kind] = [0, 1, 2].map(|at| u32::from_ne_bytes(header.as_chunks().0[at]) as usize);
        let (owner, rest) = rest.split_at_checked(owner_size.next_multiple_of(4))?;
        if (owner, kind) == (b"GNU\0", NT_GNU_BUILD_ID) {
            return rest.get(..size).map(spell_build_id);
        }
        notes = rest.get(size.next_multiple_of(4)..)?;
    }
}

/// Where `.eh_frame` is, as `.eh_frame_hdr` says. Every linker spells that as 32 bits, relative to their own place.
fn frames_start(index_address: u64, index: &[u8]) -> Option<u64> {
    const RELATIVE_I32: u8 = 0x1b;
    let &[1, RELATIVE_I32, _, _, a, b, c, d, ..] = index else { return None };
    (index_address + 4).checked_add_signed(i32::from_ne_bytes([a, b, c, d]).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_leads_to_its_functions_start() {
        let modules = Modules::current();
        for function in [frames_start as *const (), libc::qsort as *const ()].map(|it| it.addr() as u64) {
            let start = Some(function - modules.loaded_at(function).unwrap().bias);
            assert_eq!([0, 4].map(|inside| modules.function_start(function + inside)), [start; 2]);
            assert_ne!(modules.function_start(function - 1), start);
        }
        assert_eq!(modules.function_start(8), None);
    }
}
