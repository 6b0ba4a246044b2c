//! Gives each type one id throughout the output.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::raw::{Layouts, Stored};
use jfrkit_decoder::{Annotation, Type};
use jfrkit_format_spec::wire::{self, CHECKPOINT_TYPE_ID, Region};

use super::{field_order, legacy_settings};
use crate::jobs::rewrite::type_shapes::type_shapes;
use crate::jobs::rewrite::wrappers;
use crate::jvm::types::{ACTIVE_SETTING, modern_name};
use crate::secrets::{Redactor, Tally};
use crate::walk::Plans;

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
    /// The id of the type that restates the settings of format 0.9, if there are such.
    pub(super) restated_settings: Option<u64>,
}

/// A name, a shape unless it is an event's, and a place among such types: class loaders can declare one name twice.
type Identity = (Arc<str>, Option<u64>, usize);

pub(super) struct FileTypes {
    ids: HashMap<Identity, u64>,
    taken: HashSet<u64>,
    next_id: u64,
    one_zone: bool,
    first_region: Option<Region>,
    first_metadata_id: u64,
    latest: Option<Arc<ChunkTypes>>,
    /// In labels, descriptions and defaults.
    pub(super) redacted: Tally,
}

impl FileTypes {
    pub(super) fn new(one_zone: bool, first_metadata_id: u64) -> Self {
        let (ids, taken, first_region, latest, redacted) = Default::default();
        Self { ids, taken, next_id: USABLE_IDS.start, one_zone, first_region, first_metadata_id, latest, redacted }
    }

    pub(super) fn renumber(&mut self, layouts: &Layouts, redactor: Option<&Redactor>) -> Arc<ChunkTypes> {
        if let Some(latest) = self.latest.as_ref().filter(|latest| latest.identity == layouts.identity) {
            return latest.clone();
        }
        let types = layouts.schema.types();
        let ids = self.ids_of(types, &type_shapes(&layouts.schema));
        let mut declared = with_ids(layouts, &ids, redactor, &mut self.redacted);
        let restated_settings = legacy_settings::old_type(&layouts.schema).map(|old| {
            let id = self.id_or_next((ACTIVE_SETTING.into(), None, 0));
            declared.push(legacy_settings::declare(id, old, &declared));
            id
        });
        let first_region = self.first_region.get_or_insert_with(|| layouts.region.clone());
        let region = if self.one_zone { first_region } else { &layouts.region };
        let mut metadata = Vec::new();
        wire::write_metadata(&mut metadata, &declared, region);
        let metadata_id = self
            .latest
            .as_ref()
            .map_or(self.first_metadata_id, |latest| latest.metadata_id + u64::from(latest.metadata != metadata));
        let all = types
            .iter()
            .zip(ids)
            .map(|(ty, id)| Renumbered { id, keying: keying(layouts, ty), field_order: field_order::needed(ty) })
            .collect();
        let plans = redactor.map_or_else(|| Plans::new(layouts), |redactor| redactor.plans(layouts));
        let types = ChunkTypes { identity: layouts.identity, all, plans, metadata, metadata_id, restated_settings };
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
        displaced.into_iter().for_each(|(index, name)| ids[index] = self.id_or_next(name));
        ids
    }

    fn id_or_next(&mut self, identity: Identity) -> u64 {
        *self.ids.entry(identity).or_insert_with(|| {
            while !self.taken.insert(self.next_id) {
                self.next_id += 1;
            }
            self.next_id
        })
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
fn with_ids(layouts: &Layouts, ids: &[u64], redactor: Option<&Redactor>, tally: &mut Tally) -> Vec<Type> {
    let renumber = |id: &mut u64| layouts.schema.type_with_id(*id).map(|ty| *id = ids[ty.index()]).is_some();
    let mut redact = |text: &mut Arc<str>| {
        if let Some(redacted) = redactor.and_then(|redactor| redactor.redact_and_count(text, false, tally)) {
            *text = redacted.into();
        }
    };
    let annotations = |annotations: &mut Vec<Annotation>, redact: &mut dyn FnMut(&mut Arc<str>)| {
        annotations.retain_mut(|annotation| renumber(&mut annotation.type_id));
        // Units are among the annotations, and must stay as they are.
        let is_unit = |name: &str| matches!(name, "jdk.jfr.Timestamp" | "jdk.jfr.Timespan" | "jdk.jfr.DataAmount");
        for annotation in annotations.iter_mut().filter(|annotation| !is_unit(annotation.name())) {
            annotation.attributes.iter_mut().for_each(|(_, text)| redact(text));
        }
    };
    let mut types = layouts.schema.types().to_vec();
    wrappers::unwrap_inline(&layouts.schema, &mut types);
    for (ty, &id) in types.iter_mut().zip(ids) {
        ty.id = id;
        if let Some(order) = field_order::needed(ty) {
            ty.fields = order.into_iter().map(|at| ty.fields[at].clone()).collect();
        }
        annotations(&mut ty.annotations, &mut redact);
        for field in &mut ty.fields {
            renumber(&mut field.type_id);
            annotations(&mut field.annotations, &mut redact);
        }
        ty.settings.retain_mut(|setting| renumber(&mut setting.type_id));
        for setting in &mut ty.settings {
            redact(&mut setting.default_value);
            annotations(&mut setting.annotations, &mut redact);
        }
    }
    types
}
