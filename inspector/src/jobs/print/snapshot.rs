//! A stable text of a recording, for golden files. Users keep these files, so the text must never change.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use jfrkit_decoder::raw::{Budget, Trail};
use jfrkit_decoder::{Event, Field, Object, TimeUnit, Type, Unit, Value};

use crate::error::{Error, ErrorKind, Result};
use crate::jvm::frames::FrameReader;
use crate::jvm::types::Known;
use crate::jvm::types::exact_span;
use crate::jvm::{names, stable_names};
use crate::select::coverage::Survey;
use crate::select::{Input, Part};
use crate::text::pattern::{Patterns, did_you_mean};
use crate::text::spell::{self, push_java_float, push_json_string, terminal_safe, terminal_safe_line};
use crate::text_files;

/// More of a diff than this is read by nobody, and fills a build log.
const MAX_DIFF_LINES: usize = 500;

/// How often each text occurs. If the order is kept, each has its event's end and offset before it.
type Texts = BTreeMap<(Option<(i128, usize)>, String), usize>;

/// Makes a text of a recording that is the same from run to run, for a golden file or `insta::assert_snapshot!`.
///
/// What the recording's clock measured, thread ids and addresses are masked, generated names are normalised, and the
/// events are sorted by their text. Every other value is kept exactly.
///
/// ```
/// use jfrkit::{Filter, Input, Snapshot};
///
/// let take = |name| {
///     let mut input = Input::open(jfrkit_fixtures::recording(name)).filter(Filter::new().events("shop.*"));
///     Snapshot::new().mask("bytes").take(&mut input)
/// };
/// assert_eq!(take("shop-jdk11.jfr")?, take("shop-jdk25.jfr")?);
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Snapshot {
    masks: Patterns,
    stack_depth: usize,
    lines: bool,
    keeps_order: bool,
    counts: bool,
}

impl Default for Snapshot {
    fn default() -> Self {
        Self { masks: Patterns::default(), stack_depth: usize::MAX, lines: false, keeps_order: false, counts: false }
    }
}

impl Snapshot {
    /// A snapshot with whole stacks, without their line numbers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Masks further fields: patterns with commas between them, each for a field's name or for `Type.field`.
    pub fn mask(mut self, fields: &str) -> Self {
        self.masks.add(fields);
        self
    }

    /// Keeps only this many frames of each stack. With 0, stacks are left out.
    pub fn stack_depth(self, stack_depth: usize) -> Self {
        Self { stack_depth, ..self }
    }

    /// Whether frames show their line, which any edit above it changes.
    pub fn lines(self, lines: bool) -> Self {
        Self { lines, ..self }
    }

    /// Whether events stay in the order in which they were committed. That is the same from run to run only if one
    /// thread commits at a time.
    pub fn keep_order(self, keeps_order: bool) -> Self {
        Self { keeps_order, ..self }
    }

    /// Whether events with the same text stand once, after their number. In kept order, only those in a row do.
    pub fn count(self, counts: bool) -> Self {
        Self { counts, ..self }
    }

    /// The text of the events of `input`, without their secrets unless it [says to keep them](Input::redact).
    ///
    /// Having no events is an error of the kind [`NoEvents`](crate::ErrorKind::NoEvents): a mistyped filter would
    /// otherwise make a golden file that always agrees.
    pub fn take(&self, input: &mut Input) -> Result<String> {
        if input.redaction().is_on().is_none() {
            input.redaction().switch(true);
        }
        let (mut events, mut fields) = (Texts::new(), BTreeSet::new());
        let coverage = input.analyse_beside(
            Survey,
            |part| Ok((self.events_of(part)?, self.fields_of(part))),
            |(more_events, more_fields)| {
                more_events.into_iter().for_each(|(text, count)| *events.entry(text).or_default() += count);
                fields.extend(more_fields);
                Ok(())
            },
        )?;
        if events.is_empty() {
            let why = input
                .check_types_found()
                .map_or_else(|error| error.to_string(), |()| coverage.why_none(input, &coverage.chosen()));
            let cause = if why.is_empty() {
                "the snapshot has no events".to_owned()
            } else {
                format!("the snapshot has no events: {why}")
            };
            return Err(Error::of_kind(ErrorKind::NoEvents, cause));
        }
        coverage.warn_of_listing(input);
        for mask in self.masks.iter().filter(|mask| !fields.iter().any(|(ty, field)| masks(mask, ty, field))) {
            let hint = did_you_mean(mask, fields.iter().map(|(_, field)| field.as_str()));
            input.warn(format!("no field matches the mask `{mask}`{hint}"));
        }
        let texts = events.iter().flat_map(|((_, text), &count)| std::iter::repeat_n(text.as_str(), count));
        let texts = Vec::from_iter(texts);
        let counted = texts.chunk_by(|one, next| one == next).map(|same| format!("{} x {}", same.len(), same[0]));
        Ok(if self.counts { Vec::from_iter(counted).join("\n") } else { texts.join("\n") })
    }

    /// A unified diff from the file `golden` to `text`, or `None` if they agree. Line ends, a byte-order mark and white
    /// space at the end of the file do not count, as editors and Git change them.
    pub fn compare(golden: impl AsRef<Path>, text: &str) -> Result<Option<String>> {
        let lines = |text: &str| text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>();
        let (expected, found) = (lines(&text_files::read_text(golden.as_ref())?), lines(text));
        Ok((expected != found).then(|| {
            // Past the deadline the diff is still right, only not the shortest.
            let diff =
                similar::TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_lines(&expected, &found);
            let diff = diff.unified_diff().header(&golden.as_ref().to_string_lossy(), "recording").to_string();
            let mut lines = diff.split_inclusive('\n');
            let mut shown = String::from_iter(lines.by_ref().take(MAX_DIFF_LINES));
            if let more @ 1.. = lines.count() {
                shown += &format!("... and {more} more lines; write the snapshot to a file to compare all of it\n");
            }
            terminal_safe(&shown).into_owned()
        }))
    }

    fn fields_of(&self, part: &Part<'_>) -> Vec<(String, String)> {
        let types = part.chunk().schema().types().iter().filter(|_| self.masks.iter().next().is_some());
        let types = types.filter(|ty| !ty.is_event() || part.accepts(ty));
        types.flat_map(|ty| ty.fields().iter().map(|field| (ty.name().to_owned(), field.name().to_owned()))).collect()
    }

    fn events_of(&self, part: &Part<'_>) -> Result<Texts> {
        let mut writer = Writer { options: self, frames: FrameReader::new(), text: Vec::new() };
        let mut events = Texts::new();
        for event in part.events() {
            let place = self.keeps_order.then(|| (exact_span(event).end, event.offset()));
            *events.entry((place, writer.event(&event).map_err(|error| error.at(&event))?)).or_default() += 1;
        }
        Ok(events)
    }

    /// What stands for a field's value, if it is masked.
    fn mask_of(&self, ty: &Type, field: &Field) -> Option<&'static str> {
        match (field.name(), field.unit()) {
            (name, _) if self.masks.iter().any(|mask| masks(mask, ty.name(), name)) => Some("[masked]"),
            ("startTime", Some(Unit::Timestamp(_))) | (_, Some(Unit::Timestamp(TimeUnit::Ticks))) => Some("[time]"),
            ("duration", Some(Unit::Timespan(_))) | (_, Some(Unit::Timespan(TimeUnit::Ticks))) => Some("[duration]"),
            (_, Some(Unit::Address)) => Some("[address]"),
            ("javaThreadId" | "osThreadId" | "threadId" | "tid", _) => Some("[id]"),
            _ => None,
        }
    }
}

fn masks(mask: &str, ty: &str, field: &str) -> bool {
    let qualified = |(dot, _)| Patterns::matches_type(&mask[..dot], ty) && Patterns::matches(&mask[dot + 1..], field);
    Patterns::matches(mask, field) || mask.match_indices('.').any(qualified)
}

struct Writer<'s> {
    options: &'s Snapshot,
    frames: FrameReader,
    text: Vec<u8>,
}

impl Writer<'_> {
    fn push(&mut self, text: impl fmt::Display) {
        self.text.extend_from_slice(text.to_string().as_bytes());
    }

    fn new_line(&mut self, level: usize) {
        self.text.push(b'\n');
        self.text.resize(self.text.len() + 2 * level, b' ');
    }

    fn event(&mut self, event: &Event<'_>) -> Result<String> {
        self.text.clear();
        self.push(format_args!("{} ", terminal_safe_line(event.name())));
        self.fields(event.object(), 0, &Budget::for_event(event).trail())?;
        self.new_line(0);
        Ok(String::from_utf8_lossy(&self.text).into_owned())
    }

    fn fields(&mut self, object: Object<'_>, level: usize, trail: &Trail<'_>) -> Result<()> {
        let Some(trail) = trail.enter(&object)? else { return self.value(Value::Null, level, trail) };
        let is_stack = |field| Known::of(object.chunk().schema().type_of(field)) == Some(Known::StackTrace);
        // Stacks come last, so that events are sorted by their values.
        let mut fields: Vec<_> =
            object.fields().filter(|(field, _)| self.options.stack_depth > 0 || !is_stack(field)).collect();
        fields.sort_by_key(|(field, _)| is_stack(field));
        self.push("{");
        for (field, value) in fields {
            self.new_line(level + 1);
            self.push(format_args!("{} = ", terminal_safe_line(field.name())));
            match self.options.mask_of(object.ty(), field) {
                Some(mask) => self.push(mask),
                None => self.value(value, level + 1, &trail)?,
            }
        }
        self.new_line(level);
        self.push("}");
        Ok(())
    }

    fn value(&mut self, value: Value<'_>, level: usize, trail: &Trail<'_>) -> Result<()> {
        let start = self.text.len();
        match value {
            Value::Bool(flag) => self.push(flag),
            Value::Int(number) => self.push(number),
            Value::Unsigned(number) => self.push(number),
            Value::Float(number) => push_java_float(&mut self.text, number),
            Value::Double(number) => push_java_float(&mut self.text, number),
            Value::Char(unit @ 0xd800..0xe000) => self.push(format_args!("\"\\u{unit:04x}\"")),
            Value::Char(unit) => push_json_string(&mut self.text, &String::from_utf16_lossy(&[unit])),
            Value::Text(text) => spell::push_json_text(&mut self.text, text),
            Value::Timestamp(time) if let Some(nanos) = time.unix_nanos() => self.push(spell::rfc3339(nanos)),
            Value::Timespan(span) if let Some(nanos) = span.nanos() => self.push(spell::exact_duration(nanos)),
            Value::Timespan(span) if span.is_forever() => self.push("forever"),
            Value::Array(array) => {
                let trail = trail.enter_array(&array)?;
                self.push("[");
                for element in array {
                    self.new_line(level + 1);
                    self.value(element, level + 1, &trail)?;
                }
                self.new_line(level);
                self.push("]");
                return Ok(());
            }
            Value::Object(object) => match Known::of(object.ty()) {
                Some(Known::StackTrace) => return self.stack(object, level, trail),
                Some(known) if known.has_name() => match stored_name(known, &object) {
                    Some(name) => push_json_string(&mut self.text, &normalised(known, &name)),
                    None => self.push("null"),
                },
                _ => return self.fields(object, level, trail),
            },
            _ => self.push("null"),
        }
        Ok(trail.spend(self.text.len() - start)?)
    }

    fn stack(&mut self, stack: Object<'_>, level: usize, trail: &Trail<'_>) -> Result<()> {
        // Which glue frames a JVM makes depends on its version and on how warm the code is.
        let is_hidden =
            |method: &Option<Object<'_>>| method.and_then(|method| method.get("hidden")?.as_bool()) == Some(true);
        let frames: Vec<_> =
            self.frames.frames(stack).filter(|(method, _)| !is_hidden(method)).take(self.options.stack_depth).collect();
        self.push("[");
        for (method, line) in frames {
            let name = names::method_name(method.as_ref());
            trail.spend(name.len())?;
            self.new_line(level + 1);
            self.push(terminal_safe_line(&stable_names::frame_name(&name)));
            line.filter(|_| self.options.lines).into_iter().for_each(|line| self.push(format_args!(":{line}")));
        }
        self.new_line(level);
        self.push("]");
        Ok(())
    }
}

/// The id of a thread without a name differs from run to run.
fn stored_name(known: Known, object: &Object<'_>) -> Option<String> {
    if known == Known::Thread { names::stored_thread_name(object).map(Into::into) } else { known.name(object) }
}

fn normalised(known: Known, name: &str) -> std::borrow::Cow<'_, str> {
    match known {
        Known::Thread | Known::ThreadGroup => stable_names::thread_name(name),
        Known::Method | Known::StackFrame => stable_names::frame_name(name),
        _ => stable_names::class_name(name),
    }
}
