//! Names the frames of a Rust program that ran stripped, from its debug files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::raw::{Assembler, Cursor};
use jfrkit_decoder::{Chunk, Value};
use jfrkit_format_spec::__private::{Encode, Layout, Pools, TypeInfo};
use jfrkit_format_spec::native::{self, DebugFile};
use jfrkit_format_spec::wire::varint;
use jfrkit_format_spec::{Class, FrameType, Method, StackFrame, StackTrace, Symbol};

use super::report::Rewritten;
use crate::error::{Error, Result};
use crate::select::{Input, Part};
use crate::text::spell::{counted, listed};

/// The keys of new constants start here: above any that a recorder gives, and within the 32 bits that some readers take.
const FIRST_NEW_KEY: u64 = 1 << 30;
/// A stored frame is the keys of its method and its type, with its line and its bytecode index between them.
const NUMBERS_OF_A_FRAME: usize = 4;

/// Writes the recording with names, lines and inlined functions for the frames that have only an offset. Each of
/// `debug_files` is an unstripped program or library, or a file from `objcopy --only-keep-debug`, and is matched by its
/// build id. It is an error if none matches.
///
/// ```no_run
/// let mut input = jfrkit::Input::open("app.jfr");
/// jfrkit::rewrite::symbolize(&mut input, &["app.debug"], std::fs::File::create("named.jfr")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn symbolize(input: &mut Input, debug_files: &[impl AsRef<Path>], mut out: impl Write) -> Result<Rewritten> {
    let mut namer = Namer::default();
    for path in debug_files.iter().map(AsRef::as_ref) {
        path.metadata().map_err(|error| Error::io(path, error))?;
        let id =
            native::build_id_of(path).ok_or_else(|| Error::in_file(path, "this is no ELF file with a build id"))?;
        let file = DebugFile::open(path).map_err(|cause| Error::in_file(path, cause))?;
        namer.files.push((id, path.to_owned(), file));
    }
    // A new key must be free in the later chunks too, which may hold the keys that an earlier run of this job gave.
    if !input.recordings.are_followed() {
        input.recordings.look_ahead(|chunk| namer.constants.stay_above_keys_of(chunk))?;
    }
    let mut report = Rewritten::default();
    for part in input.parts() {
        let (bytes, events) = namer.rewrite(&part?);
        out.write_all(&bytes)?;
        (report.chunks, report.events) = (report.chunks + 1, report.events + events);
    }
    let unnamed = Vec::from_iter(namer.unnamed.iter().map(|(file, id)| format!("{file} (build id {id})")));
    if namer.named.is_empty() {
        let given =
            Vec::from_iter(namer.files.iter().map(|(id, path, _)| format!("{} (build id {id})", path.display())));
        return Err(Error::new(match unnamed.is_empty() {
            true => "the recording has no frame that lacks a name and has a build id".to_owned(),
            false => {
                format!("no names were found in {}; the recording needs those of {}", listed(&given), listed(&unnamed))
            }
        }));
    }
    report.notes.extend(
        namer.named.iter().map(|(file, places)| format!("Named {} in {file}.", counted(places.len(), "place"))),
    );
    report
        .notes
        .extend((!unnamed.is_empty()).then(|| format!("Frames are still without names in {}.", listed(&unnamed))));
    Ok(report)
}

#[derive(Default)]
struct Namer {
    /// Each with its build id, which a stripped program shares with its debug file.
    files: Vec<(String, PathBuf, DebugFile)>,
    /// The offsets that got a name, by the name of their file.
    named: BTreeMap<String, HashSet<u64>>,
    /// Files by name and build id.
    unnamed: BTreeSet<(String, String)>,
    constants: NewConstants,
}

/// A value keeps its key through the whole file, as the JDK expects.
#[derive(Default)]
struct NewConstants {
    keys: HashMap<(&'static str, Vec<u8>), u64>,
    /// Of the current chunk.
    used: BTreeMap<(&'static str, u64), Vec<u8>>,
    /// The highest key that is in use, in the input or here.
    last_key: u64,
}

impl NewConstants {
    fn stay_above_keys_of(&mut self, chunk: &Chunk) {
        let entries = (0..chunk.schema().types().len() as u32).flat_map(|index| chunk.pools().entries(index));
        self.last_key = entries.map(|(key, _)| key).fold(self.last_key, u64::max);
    }
}

impl Pools for NewConstants {
    fn origin(&self) -> i64 {
        0
    }

    fn intern(&mut self, ty: &'static TypeInfo<'static>, encode: &mut dyn FnMut(&mut Vec<u8>, &mut dyn Pools)) -> u64 {
        let mut value = Vec::new();
        encode(&mut value, self);
        let fixed = FrameType::key_of_stored(&value).filter(|_| ty.name == FrameType::info().name);
        let key = *self.keys.entry((ty.name, value.clone())).or_insert_with(|| {
            self.last_key = self.last_key.max(FIRST_NEW_KEY).wrapping_add(1);
            fixed.unwrap_or(self.last_key)
        });
        self.used.insert((ty.name, key), value);
        key
    }

    fn shared(&mut self, _: usize) -> Option<u64> {
        None
    }

    fn share(&mut self, _: usize, _: u64, _: Box<dyn std::any::Any + Send>) {}
}

/// The index of the type of methods, if the chunk stores stack traces as our recorder does.
fn method_type(chunk: &Chunk) -> Option<u32> {
    let is_as_ours = |info: &TypeInfo<'_>| {
        let ours = info.fields.iter().map(|field| (field.name, field.layout.pooled));
        chunk
            .schema()
            .type_named(info.name)
            .is_some_and(|ty| ty.fields().iter().map(|it| (it.name(), it.is_pooled())).eq(ours))
    };
    let types =
        [StackTrace::info(), StackFrame::info(), Method::info(), Class::info(), Symbol::info(), FrameType::info()];
    types.into_iter().all(is_as_ours).then(|| Some(chunk.schema().type_named(Method::info().name)?.index() as u32))?
}

impl Namer {
    /// The chunk with its frames named, and the number of its events.
    fn rewrite(&mut self, part: &Part<'_>) -> (Vec<u8>, u64) {
        let (chunk, schema) = (part.chunk(), part.chunk().schema());
        let (mut assembler, mut events) = (Assembler::new(*chunk.header()), 0);
        for event in part.events() {
            assembler.copy_record(&chunk.bytes()[event.offset()..][..event.size()]);
            events += 1;
        }
        chunk.pools().damage.iter().for_each(|damage| part.lose(damage.clone()));
        self.constants.stay_above_keys_of(chunk);
        let (methods, mut places) = (method_type(chunk), HashMap::default());
        for (type_index, key, _, value) in chunk.pools().in_stored_order(chunk) {
            let ty = &schema.types()[type_index as usize];
            let named = methods
                .filter(|_| ty.name() == StackTrace::info().name)
                .map(|methods| self.stack(chunk, methods, value, &mut places));
            assembler.add_constant(ty.id(), key, named.as_deref().unwrap_or(value));
        }
        for ((name, key), value) in std::mem::take(&mut self.constants.used) {
            if let Some(ty) = schema.type_named(name).filter(|ty| chunk.pools().get(ty.index() as u32, key).is_none()) {
                assembler.add_constant(ty.id(), key, &value);
            }
        }
        let (id, metadata) = chunk.metadata_record();
        (assembler.finish(id, metadata), events)
    }

    /// A stored stack trace with its frames named. `places` caches the new frames for this chunk, by the old frame's
    /// method key, its bytecode index, and whether it is the innermost.
    fn stack(
        &mut self,
        chunk: &Chunk,
        methods: u32,
        stored: &[u8],
        places: &mut HashMap<(u64, u64, bool), Vec<Vec<u8>>>,
    ) -> Vec<u8> {
        let mut cursor = Cursor::new(stored, 0);
        let (mut named, mut frames, mut count) = (vec![cursor.byte()], Vec::new(), 0);
        for depth in 0..cursor.count() {
            let start = cursor.position();
            let [method, _, index, _] = [(); NUMBERS_OF_A_FRAME].map(|()| cursor.varint());
            let new = places.entry((method, index, depth == 0)).or_insert_with(|| {
                self.frames(Value::constant(chunk, methods, method), index, depth == 0).unwrap_or_default()
            });
            count += new.len().max(1) as u64;
            new.iter().for_each(|frame| frames.extend(frame));
            frames.extend(stored.get(start..cursor.position()).filter(|_| new.is_empty()).unwrap_or_default());
        }
        varint::write(&mut named, count);
        [named, frames].concat()
    }

    fn frames(&mut self, method: Value<'_>, index: u64, is_innermost: bool) -> Option<Vec<Vec<u8>>> {
        let method = method.as_object()?;
        let [id, file, name] =
            ["type.package.module.version", "type.name", "name"].map(|path| method.get(path)?.as_str());
        let (id, file, offset) = (id?, file?, native::offset_of(&name?, index)?);
        let answers = self.files.iter().filter(|it| it.0 == id).map(|(.., debug)| debug.functions_at(offset));
        let functions =
            answers.max_by_key(|all| (all.len(), all.iter().any(|it| it.line.is_some()))).unwrap_or_default();
        if functions.is_empty() {
            self.unnamed.insert((file.into_owned(), id.into_owned()));
            return None;
        }
        self.named.entry(file.to_string()).or_default().insert(offset);
        // Leaves out the recorder's own functions, such as `commit`, which are inlined into the innermost frame.
        let inlined = functions[..functions.len() - 1].iter().map(Some);
        let hidden = if is_innermost { native::recorders_frames(inlined) } else { 0 };
        let stored = |function: &native::Function| {
            let mut frame = Vec::new();
            function.frame(&file).encode(&mut frame, &mut self.constants, Layout::INLINE);
            frame
        };
        Some(functions[hidden..].iter().map(stored).collect())
    }
}
