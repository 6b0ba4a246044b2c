//! Gives each type one id throughout the output.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::raw::{Layouts, Stored};
use jfrkit_decoder::{Annotation, Type};
use jfrkit_format_spec::wire::{self, CHECKPOINT_TYPE_ID, Region};

use super::field_order;
use crate::jvm::types::modern_name;
use crate::rewrite::redact::Redactor;
use crate::rewrite::type_shapes::type_shapes;
use crate::rewrite::walk::Plans;

/// What async-profiler's converter can read.
const USABLE_IDS: std::ops::Range<u64> = CHECKPOINT_TYPE_ID + 1..1 << 31;

/// How the constants of a type get their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keying {
    /// Strings and stack traces: many, large, and rarely the same in two chunks. Each gets a new key.
    Counted,
    /// Symbols and the like: equal ones share a key.
    Wrapper,
    /// Frame types and thread states: wrappers that are all kept, since some readers know them by key, 0 included.
    Enumeration,
    /// Threads, classes and methods: each keeps its key where it can, as tools show it and group by it.
    Struct,
}

pub(super) struct Renumbered {
    pub(super) id: u64,
    pub(super) keying: Keying,
    pub(super) field_order: Option<Vec<usize>>,
}

impl Renumbered {
    /// A key that is never defined.
    #[inline]
    pub(super) fn null_key(&self) -> u64 {
        if self.keying == Keying::Enumeration { 127 } else { 0 }
    }
}

/// One schema as it is written.
pub(super) struct ChunkTypes {
    identity: u64,
    /// In the order of the schema's types.
    pub(super) all: Vec<Renumbered>,
    pub(super) plans: Plans,
    pub(super) metadata: Vec<u8>,
    pub(super) metadata_id: u64,
}

pub(super) struct FileTypes {
    /// By name, shape unless it is an event, and place among such types: class loaders can declare one name twice.
    ids: HashMap<(Arc<str>, Option<u64>, usize), u64>,
    taken: HashSet<u64>,
    next_id: u64,
    one_zone: bool,
    first_region: Option<Region>,
    latest: Option<Arc<ChunkTypes>>,
}

impl FileTypes {
    pub(super) fn new(one_zone: bool) -> Self {
        let (ids, taken) = Default::default();
        Self { ids, taken, next_id: USABLE_IDS.start, one_zone, first_region: None, latest: None }
    }

    pub(super) fn renumber(&mut self, layouts: &Layouts, redactor: Option<&Redactor>) -> Arc<ChunkTypes> {
        if let Some(latest) = self.latest.as_ref().filter(|latest| latest.identity == layouts.identity) {
            return latest.clone();
        }
        let types = layouts.schema.types();
        let ids = self.ids_of(types, &type_shapes(&layouts.schema));
        let first_region = self.first_region.get_or_insert_with(|| layouts.region.clone());
        let region = if self.one_zone { first_region } else { &layouts.region };
        let mut metadata = Vec::new();
        wire::write_metadata(&mut metadata, &with_ids(layouts, &ids, redactor), region);
        let metadata_id =
            self.latest.as_ref().map_or(1, |latest| latest.metadata_id + u64::from(latest.metadata != metadata));
        let all = types
            .iter()
            .zip(ids)
            .map(|(ty, id)| Renumbered { id, keying: keying(layouts, ty), field_order: field_order::needed(ty) })
            .collect();
        let types = ChunkTypes { identity: layouts.identity, all, plans: Plans::new(layouts), metadata, metadata_id };
        self.latest.insert(Arc::new(types)).clone()
    }

    /// A type keeps its own id unless that is taken.
    fn ids_of(&mut self, types: &[Type], shapes: &[u64]) -> Vec<u64> {
        let mut by_id: Vec<_> = types.iter().collect();
        by_id.sort_by_key(|ty| ty.id());
        let (mut seen, mut ids, mut displaced) = (HashMap::default(), vec![0; types.len()], Vec::new());
        for ty in by_id {
            let shape = (!ty.is_event()).then_some(shapes[ty.index()]);
            let place = seen.entry((ty.name(), shape)).and_modify(|place| *place += 1).or_insert(0);
            let name = (ty.name.clone(), shape, *place);
            if let Some(&id) = self.ids.get(&name) {
                ids[ty.index()] = id;
            } else if USABLE_IDS.contains(&ty.id()) && self.taken.insert(ty.id()) {
                ids[ty.index()] = ty.id();
                self.ids.insert(name, ty.id());
            } else {
                displaced.push((ty.index(), name));
            }
        }
        for (index, name) in displaced {
            while !self.taken.insert(self.next_id) {
                self.next_id += 1;
            }
            ids[index] = self.next_id;
            self.ids.insert(name, self.next_id);
        }
        ids
    }
}

fn keying(layouts: &Layouts, ty: &Type) -> Keying {
    let slots = &layouts.types[ty.index()].slots;
    if ty.primitive().is_some() || slots.iter().any(|slot| slot.array || matches!(slot.stored, Stored::Inline(_))) {
        Keying::Counted
    } else if matches!(&*modern_name(ty), "jdk.types.FrameType" | "jdk.types.ThreadState") {
        Keying::Enumeration
    } else if ty.is_simple() {
        Keying::Wrapper
    } else {
        Keying::Struct
    }
}

/// The declarations with their new ids. Annotations and settings of undeclared types go, as the JDK fails on them.
fn with_ids(layouts: &Layouts, ids: &[u64], redactor: Option<&Redactor>) -> Vec<Type> {
    let renumber = |id: &mut u64| layouts.schema.type_with_id(*id).map(|ty| *id = ids[ty.index()]).is_some();
    let redact = |text: &mut Arc<str>| {
        if let Some(redacted) = redactor.and_then(|redactor| redactor.redact(text, false)) {
            *text = redacted.into();
        }
    };
    let annotations = |annotations: &mut Vec<Annotation>| {
        annotations.retain_mut(|annotation| renumber(&mut annotation.type_id));
        // Units are among the annotations, and must stay as they are.
        let is_unit = |name: &str| matches!(name, "jdk.jfr.Timestamp" | "jdk.jfr.Timespan" | "jdk.jfr.DataAmount");
        for annotation in annotations.iter_mut().filter(|annotation| !is_unit(annotation.name())) {
            annotation.attributes.iter_mut().for_each(|(_, text)| redact(text));
        }
    };
    let mut types = layouts.schema.types().to_vec();
    for (ty, &id) in types.iter_mut().zip(ids) {
        ty.id = id;
        if let Some(order) = field_order::needed(ty) {
            ty.fields = order.into_iter().map(|at| ty.fields[at].clone()).collect();
        }
        annotations(&mut ty.annotations);
        for field in &mut ty.fields {
            renumber(&mut field.type_id);
            annotations(&mut field.annotations);
        }
        ty.settings.retain_mut(|setting| renumber(&mut setting.type_id));
        for setting in &mut ty.settings {
            redact(&mut setting.default_value);
            annotations(&mut setting.annotations);
        }
    }
    types
}
