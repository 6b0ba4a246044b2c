//! Classes, methods and threads by their Java names.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use jfrkit_decoder::{Object, Value};

/// A stored class name as source code spells it: `java/lang/String` is `java.lang.String`, and `[[I` is `int[][]`.
pub(crate) fn type_name(stored: &str) -> String {
    match descriptor_types(stored).next() {
        Some((element, dimensions @ 1..)) => element.replace('/', ".") + &"[]".repeat(dimensions),
        _ => stored.replace('/', "."),
    }
}

/// The types in a descriptor such as `I[Ljava/lang/String;`: the stored name of each, and its dimensions.
fn descriptor_types(mut rest: &str) -> impl Iterator<Item = (&str, usize)> {
    std::iter::from_fn(move || {
        let element = rest.trim_start_matches('[');
        let dimensions = rest.len() - element.len();
        let mut chars = element.chars();
        let letter = chars.next()?;
        rest = chars.as_str();
        let name = match letter {
            'L' => {
                let class;
                (class, rest) = rest.split_once(';').unwrap_or((rest, ""));
                class
            }
            'B' => "byte",
            'C' => "char",
            'D' => "double",
            'F' => "float",
            'I' => "int",
            'J' => "long",
            'S' => "short",
            'Z' => "boolean",
            _ => "<unknown-descriptor-type>",
        };
        Some((name, dimensions))
    })
}

/// The parameters of a method descriptor without their packages: `int, String[]`.
pub(crate) fn parameters(descriptor: &str) -> String {
    let inside = descriptor.strip_prefix('(').and_then(|rest| rest.rsplit_once(')')).map_or("", |(inside, _)| inside);
    let mut text = String::with_capacity(inside.len());
    for (place, (name, dimensions)) in descriptor_types(inside).enumerate() {
        text.extend([if place > 0 { ", " } else { "" }, name.rsplit(['/', '.']).next().unwrap_or(name)]);
        text.extend(std::iter::repeat_n("[]", dimensions));
    }
    text
}

/// The name of a `java.lang.Class` value.
pub(crate) fn class_name(class: &Object<'_>) -> Option<String> {
    Some(type_name(&class.get("name")?.as_str()?))
}

/// The texts of a method value, as they are stored.
pub(crate) struct Method<'a> {
    pub(super) class: Option<Cow<'a, str>>,
    name: Option<Cow<'a, str>>,
    pub(super) descriptor: Option<Cow<'a, str>>,
}

impl<'a> Method<'a> {
    pub(super) const PATHS: [&'static str; 3] = ["type.name", "name", "descriptor"];

    pub(crate) fn of(method: Option<&Object<'a>>) -> Self {
        Self::from_values(Self::PATHS.map(|path| method?.get(path)))
    }

    /// The values are those at [`PATHS`](Self::PATHS).
    pub(super) fn from_values(values: [Option<Value<'a>>; 3]) -> Self {
        let [class, name, descriptor] = values.map(|value| value?.as_str());
        Self { class, name, descriptor }
    }

    fn texts_or<'s>(&'s self, missing: &'s str) -> [&'s str; 3] {
        [&self.class, &self.name, &self.descriptor].map(|text| text.as_deref().unwrap_or(missing))
    }

    /// `java.util.List.add`.
    pub(super) fn qualified_name(&self) -> String {
        let [class, name, descriptor] = self.texts_or("");
        qualified_name(class, name, descriptor)
    }

    /// As the JDK prints it: `java.util.List.add(int, Object)`.
    pub(crate) fn printed_signature(&self) -> String {
        let [class, name, descriptor] = self.texts_or("null");
        [&class.replace('/', "."), ".", name, "(", &parameters(descriptor), ")"].concat()
    }

    /// As [`printed_signature`](Self::printed_signature), except that a native function without a library is its symbol,
    /// and not `.pow()`, and that a Rust closure goes [by its function](without_closures).
    pub(crate) fn signature(&self) -> String {
        let name = self.qualified_name();
        match without_closures(&name) {
            whole if whole == name && self.class.as_deref() != Some("") => self.printed_signature(),
            function => function.to_owned(),
        }
    }

    /// Tells apart methods whose signatures are spelled alike.
    pub(crate) fn overload(&self) -> u64 {
        FixedState::default().hash_one(&self.descriptor)
    }
}

/// The Java name of a thread value or, for a thread that has none, the operating system's.
pub(crate) fn stored_thread_name<'a>(thread: &Object<'a>) -> Option<Cow<'a, str>> {
    let [java, os] = ["javaName", "osName"].map(|field| thread.get(field).and_then(|name| name.as_str()));
    if java.as_ref().is_some_and(|name| !name.is_empty()) { java } else { os.or(java) }
}

/// As [`stored_thread_name`], except that a virtual thread without a name goes by its id: `virtual#31`.
pub(crate) fn thread_name<'a>(thread: &Object<'a>) -> Option<Cow<'a, str>> {
    match stored_thread_name(thread) {
        name if name.as_ref().is_some_and(|name| !name.is_empty()) || !is_virtual(thread) => name,
        _ => Some(format!("virtual#{}", thread_id(thread)).into()),
    }
}

pub(crate) fn is_virtual(thread: &Object<'_>) -> bool {
    thread.get("virtual").and_then(|flag| flag.as_bool()) == Some(true)
}

/// What tells a thread from the others of its process: its Java id or, negated, the operating system's.
pub(crate) fn thread_id(thread: &Object<'_>) -> i64 {
    let id = |field| thread.get(field).and_then(|id| id.as_i64()).filter(|&id| id > 0);
    id("javaThreadId").or_else(|| id("osThreadId").map(|id| -id)).unwrap_or(0)
}

/// The operating system's id of a thread. A virtual thread has none.
pub(crate) fn system_thread_id(thread: &Object<'_>) -> Option<u64> {
    thread.get("osThreadId")?.as_u64().filter(|&id| id != 0)
}

/// What async-profiler and its descendants give a native function for a descriptor.
const NATIVE_DESCRIPTOR: &str = "()L;";
pub(crate) const KERNEL_DESCRIPTOR: &str = "(Lk;)L;";

pub(crate) fn is_native(class: &str, descriptor: &str) -> bool {
    class.is_empty() || matches!(descriptor, NATIVE_DESCRIPTOR | KERNEL_DESCRIPTOR)
}

/// A method value as `java.util.List.add`.
pub(crate) fn method_name(method: Option<&Object<'_>>) -> String {
    Method::of(method).qualified_name()
}

/// Native code goes by its symbol alone, without the library that profilers put in the place of its class.
pub(crate) fn qualified_name(class: &str, name: &str, descriptor: &str) -> String {
    let name = if name.is_empty() { "[unknown]" } else { name };
    if is_native(class, descriptor) { name.to_owned() } else { [&class.replace('/', "."), ".", name].concat() }
}

/// The body of an `async fn` is a closure in it, and `#[instrument]` adds another. People know it by the function's path,
/// so `svc::handle::{{closure}}.{{closure}}` is shown as `svc::handle`.
pub(crate) fn without_closures(method: &str) -> &str {
    // The body of an `async` closure has the second name.
    [".{{closure}}", ".{{synthetic}}"]
        .iter()
        .find_map(|end| method.strip_suffix(end))
        .map_or(method, |path| path.trim_end_matches("::{{closure}}"))
}

/// The file in `vec.rs.push`, which is how our recorder names an inlined function whose module it does not know.
pub(crate) fn rust_file(method: &str) -> Option<&str> {
    let (file, _) = method.rsplit_once('.')?;
    (file.split_once('.')?.1 == "rs").then_some(file)
}
