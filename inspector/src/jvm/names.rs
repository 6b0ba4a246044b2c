//! Classes, methods and threads by their Java names.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use jfrkit_decoder::Object;

/// A stored class name as source code spells it: `java/lang/String` is `java.lang.String`, and `[[I` is `int[][]`.
pub(crate) fn type_name(stored: &str) -> String {
    match descriptor_types(stored).next() {
        Some(array) if stored.starts_with('[') => array,
        _ => stored.replace('/', "."),
    }
}

/// The types in a descriptor such as `I[Ljava/lang/String;`.
fn descriptor_types(mut rest: &str) -> impl Iterator<Item = String> {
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
        Some(name.replace('/', ".") + &"[]".repeat(dimensions))
    })
}

/// The parameters of a method descriptor without their packages: `int, String[]`.
pub(crate) fn parameters(descriptor: &str) -> String {
    let inside = descriptor.strip_prefix('(').and_then(|rest| rest.rsplit_once(')')).map_or("", |(inside, _)| inside);
    let short = |name: String| name.rsplit_once('.').map_or(name.clone(), |(_, short)| short.to_owned());
    descriptor_types(inside).map(short).collect::<Vec<_>>().join(", ")
}

/// The name of a `java.lang.Class` value.
pub(crate) fn class_name(class: &Object<'_>) -> Option<String> {
    Some(type_name(&class.get("name")?.as_str()?))
}

/// A method value as the JDK prints it: `java.util.List.add(int, Object)`.
pub(crate) fn printed_signature(method: &Object<'_>) -> String {
    let text = |path| method.get(path).and_then(|value| value.as_str()).unwrap_or(Cow::Borrowed("null"));
    format!("{}.{}({})", text("type.name").replace('/', "."), text("name"), parameters(&text("descriptor")))
}

/// As [`printed_signature`], except that a native function without a library is its symbol, and not `.pow()`, and
/// that a Rust closure goes [by its function](without_closures).
pub(crate) fn method_signature(method: &Object<'_>) -> String {
    let has_class = method.get("type.name").and_then(|class| class.as_str()).is_none_or(|class| !class.is_empty());
    match (has_class, method_name(Some(method))) {
        (true, name) if without_closures(&name) == name => printed_signature(method),
        (_, name) => without_closures(&name).to_owned(),
    }
}

/// Tells apart methods whose signatures are spelled alike.
pub(crate) fn overload(method: &Object<'_>) -> u64 {
    FixedState::default().hash_one(method.get("descriptor").and_then(|descriptor| descriptor.as_str()))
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
    let text = |path| method.and_then(|method| method.get(path)?.as_str()).unwrap_or_default();
    qualified_name(&text("type.name"), &text("name"), &text("descriptor"))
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
