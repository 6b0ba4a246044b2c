//! Takes out of names whatever changes between runs, builds or JDKs: addresses, hashes and serial numbers.
//!
//! Class names may be spelled with slashes or dots, and keep their spelling.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

/// Whatever follows one of these in a class name was made up at run time.
const GENERATED_CLASS_MARKS: [&str; 12] = [
    "$$Lambda",
    "$$EnhancerBySpringCGLIB",
    "$$FastClassBySpringCGLIB",
    "$$SpringCGLIB",
    "$$EnhancerByCGLIB",
    "$$FastClassByCGLIB",
    "$$EnhancerByGuice",
    "$$FastClassByGuice",
    "$HibernateProxy",
    "$MockitoMock",
    "$ByteBuddy",
    "$auxiliary",
];

/// Classes that are numbered in the order in which they were made.
const NUMBERED_CLASSES: [&str; 4] =
    ["$Proxy", "GeneratedMethodAccessor", "GeneratedConstructorAccessor", "GeneratedSerializationConstructorAccessor"];

/// `package.Class.method`, a bare method name, or a native symbol.
pub(crate) fn frame_name(name: &str) -> Cow<'_, str> {
    let name = without_symbol_hashes(name);
    let Some((class, method)) = name.rsplit_once('.') else { return Cow::Borrowed(method_name(name)) };
    let (stable_class, stable_method) = (class_name(class), method_name(method));
    if stable_class == class {
        Cow::Borrowed(&name[..class.len() + 1 + stable_method.len()])
    } else {
        Cow::Owned(format!("{stable_class}.{stable_method}"))
    }
}

/// A class name, which may be that of an array, as in `[Lpackage/Class;` or `package.Class[]`.
pub(crate) fn class_name(name: &str) -> Cow<'_, str> {
    let (element, array_suffix) = name.split_at(name.trim_end_matches([';', '[', ']']).len());
    let stable = element_name(element);
    if stable == element {
        Cow::Borrowed(name)
    } else if array_suffix.is_empty() {
        stable
    } else {
        Cow::Owned(format!("{stable}{array_suffix}"))
    }
}

/// Compilers number what has no name in the source, so that adding one renames those after it. Here each such number
/// becomes `N`: in Clojure's `fn__147`, Groovy's `_run_closure1`, Kotlin's `Cart$total$1`, and Scala's `$$anon$1`.
pub(crate) fn across_edits(name: &str) -> Cow<'_, str> {
    const BEFORE_A_NUMBER: [&str; 5] = ["$", "__", "$eval", "_closure", "_lambda"];
    /// Groovy's names for a script without a file.
    const SCRIPTS: [&str; 2] = ["Script", "script"];
    let is_digit = |c: char| c.is_ascii_digit();
    let starts = name
        .match_indices(is_digit)
        .map(|(at, _)| at)
        .filter(|&at| BEFORE_A_NUMBER.iter().any(|mark| name[..at].ends_with(mark)) || SCRIPTS.contains(&&name[..at]));
    let numbers = starts.map(|at| at..name.len() - name[at..].trim_start_matches(is_digit).len());
    replaced(name, &Vec::from_iter(numbers), "N")
}

/// Each number becomes `N`, so `pool-2-thread-13` is `pool-N-thread-N`. Digits that are part of a word, as in `G1` or
/// `log4j`, stay.
pub(crate) fn thread_name(name: &str) -> Cow<'_, str> {
    replaced(name, &numbers_in(name), "N")
}

/// The name of a thread's pool, as a pattern for `--thread`: `pool-2-thread-13` is in `pool-2-thread-*`.
pub(crate) fn pool_name(thread: &str) -> Cow<'_, str> {
    const PORT_DIGITS: RangeInclusive<usize> = 4..=5;
    const NUMBERS_OF_A_TASK: usize = 3;
    let numbers = numbers_in(thread);
    let is_port = |number: &Range<usize>| PORT_DIGITS.contains(&number.len()) && number.end < thread.len();
    match &numbers[..] {
        // A sentence with several numbers tells what the thread is doing.
        [first, ..] if numbers.len() >= NUMBERS_OF_A_TASK && thread[..first.start].contains(' ') => {
            format!("{}*", &thread[..first.start]).into()
        }
        [.., last] if !is_port(last) => replaced(thread, std::slice::from_ref(last), "*"),
        _ => thread.into(),
    }
}

/// The name of all pools that differ only in their numbers.
pub(crate) fn family_name(pool: &str) -> Cow<'_, str> {
    replaced(pool, &numbers_in(pool), "*")
}

/// A path or a URL without its query, its credentials and its ids: `/orders/17?full` is `/orders/*`.
pub(crate) fn route_name(route: &str) -> String {
    const CHARACTERS_OF_A_TOKEN: usize = 20;
    let is_id = |part: &str| {
        let has_digit = part.contains(|c: char| c.is_ascii_digit());
        has_digit && (part.len() >= CHARACTERS_OF_A_TOKEN && !part.contains('.') || thread_name(part) == "N")
    };
    let parts = route.split(['?', ';']).next().unwrap_or(route).split('/').enumerate();
    let kept = parts.map(|(at, part)| match part.rsplit_once('@') {
        Some((_, host)) if at == 2 && route.contains("://") => host,
        _ if at > 0 && (is_id(part) || part.contains('@')) => "*",
        _ => part,
    });
    Vec::from_iter(kept).join("/")
}

fn replaced<'n>(name: &'n str, numbers: &[Range<usize>], by: &str) -> Cow<'n, str> {
    let mut name = Cow::from(name);
    numbers.iter().rev().for_each(|number| name.to_mut().replace_range(number.clone(), by));
    name
}

/// Where a name has serial numbers, hashes and UUIDs.
fn numbers_in(name: &str) -> Vec<Range<usize>> {
    let (mut numbers, mut end) = (Vec::new(), 0);
    while let Some(start) = name[end..].find(char::is_alphanumeric).map(|at| end + at) {
        let rest = &name[start..];
        end = start + uuid_length(rest).or_else(|| rest.find(|c: char| !c.is_alphanumeric())).unwrap_or(rest.len());
        let word = &name[start..end];
        let (stem, hexadecimal) = (without_digits(word), word.strip_prefix("0x").unwrap_or(word));
        let is_hash = hexadecimal.len() >= 6 && hexadecimal.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        if is_hash && word.contains(|c: char| c.is_ascii_digit()) {
            numbers.push(start..end);
        } else if stem != word && !(word.len() == 2 && word.starts_with(|c: char| c.is_ascii_uppercase())) {
            numbers.push(start + stem.len()..end);
        }
    }
    numbers
}

fn uuid_length(text: &str) -> Option<usize> {
    let fits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    text.as_bytes().get(..36)?.iter().enumerate().all(fits).then_some(36)
}

fn element_name(name: &str) -> Cow<'_, str> {
    let name = without_hidden_class_suffix(name);
    if name.contains('$') {
        let ends = GENERATED_CLASS_MARKS.iter().filter_map(|mark| Some(name.find(mark)? + mark.len()));
        if let Some(end) = ends.filter(|&end| name[end..].starts_with('$')).min() {
            return Cow::Borrowed(&name[..end]);
        }
    }
    let stem = without_digits(name);
    if !NUMBERED_CLASSES.iter().any(|numbered| stem.ends_with(numbered)) {
        return Cow::Borrowed(name);
    }
    // Up to JDK 15 proxies are in `com.sun.proxy`, and later in `jdk.proxy1`, `jdk.proxy2` and so on.
    for (separator, old, new) in [('.', "com.sun.proxy", "jdk.proxy"), ('/', "com/sun/proxy", "jdk/proxy")] {
        let Some(package) = stem.strip_suffix("$Proxy").and_then(|rest| rest.strip_suffix(separator)) else { continue };
        let array_prefix = if package.starts_with('[') { package.find('L').map_or(0, |at| at + 1) } else { 0 };
        let (array_prefix, package) = package.split_at(array_prefix);
        if package.starts_with(old) || without_digits(package) == new {
            return Cow::Owned(format!("{array_prefix}{new}{separator}$Proxy"));
        }
    }
    Cow::Borrowed(stem)
}

/// The JVM appends an address, a hash or both to the name of a class that cannot be looked up.
fn without_hidden_class_suffix(mut name: &str) -> &str {
    while let Some((rest, last)) = name.rsplit_once(['/', '.', '+']) {
        let is_suffix = match last.strip_prefix("0x") {
            Some(address) => !address.is_empty() && address.bytes().all(|byte| byte.is_ascii_hexdigit()),
            // A shorter number is more likely a version, as in `libc.so.6`.
            None => last.len() > 3 && without_digits(last).is_empty(),
        };
        if !is_suffix || rest.is_empty() {
            break;
        }
        name = rest;
    }
    name
}

/// The compilers of Java, Kotlin and Scala number lambdas, so adding one renames those after it.
fn method_name(name: &str) -> &str {
    if !(name.contains("lambda$")
        || name.contains("$lambda")
        || name.contains("$anonfun$")
        || name.starts_with("access$"))
    {
        return name;
    }
    let mut name = name;
    while let Some((stem, number)) = name.rsplit_once(['$', '-']) {
        // A serializable lambda has a hash before its number.
        let is_hash = number.len() >= 6 && number.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !(without_digits(number).is_empty() || is_hash && number.contains(|c: char| c.is_ascii_digit())) {
            break;
        }
        name = stem;
    }
    name
}

/// Rust's `::h0123456789abcdef`, and the `.llvm.123` of link-time optimisation.
fn without_symbol_hashes(name: &str) -> &str {
    let name = without_digits(name).strip_suffix(".llvm.").unwrap_or(name);
    match name.rsplit_once("::h") {
        Some((path, hash)) if hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => path,
        _ => name,
    }
}

fn without_digits(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_classes_line_up_across_jdks() {
        for (name, stable) in [
            ("Shop$$Lambda$53/143695640", "Shop$$Lambda"),
            ("a/Shop$$Lambda$88+0x00007f86f0007400/1790421142", "a/Shop$$Lambda"),
            ("a.Shop$$Lambda.0x00007fe05c006400", "a.Shop$$Lambda"),
            ("Shop$$Lambda$lambda$wrap$2$2630016632.0x00007f", "Shop$$Lambda"),
            ("java/lang/invoke/LambdaForm$MH/0x0000000800c01000", "java/lang/invoke/LambdaForm$MH"),
            ("java.lang.invoke.LambdaForm$DMH.1323165413", "java.lang.invoke.LambdaForm$DMH"),
            ("java/lang/String$$StringConcat/0x000000002a040800", "java/lang/String$$StringConcat"),
            ("jdk/proxy2/$Proxy26", "jdk/proxy/$Proxy"),
            ("com.sun.proxy.$Proxy3", "jdk.proxy.$Proxy"),
            ("[Ljdk/proxy1/$Proxy0;", "[Ljdk/proxy/$Proxy;"),
            ("shop.$Proxy7[]", "shop.$Proxy[]"),
            ("jdk.internal.reflect.GeneratedMethodAccessor7", "jdk.internal.reflect.GeneratedMethodAccessor"),
            ("a.Cart$$EnhancerBySpringCGLIB$$5f1e2d3c", "a.Cart$$EnhancerBySpringCGLIB"),
        ] {
            assert_eq!(class_name(name), stable);
            assert_eq!(class_name(stable), stable);
        }
        for name in ["", "[B", "java.util.Base64", "Shop$1", "libc.so.6", "a.Shop$$Lambdas", "sun.nio.cs.UTF_8", "é"] {
            assert_eq!(class_name(name), name);
        }
    }

    #[test]
    fn frames_lose_their_serial_numbers() {
        for (name, stable) in [
            ("Shop.lambda$main$3", "Shop.lambda$main"),
            ("lambda$main$3", "lambda$main"),
            ("Shop.lambda$sort$77a9974f$1", "Shop.lambda$sort"),
            ("ShopKt.main$lambda-2", "ShopKt.main$lambda"),
            ("Shop$.$anonfun$main$1", "Shop$.$anonfun$main"),
            ("Shop$$Lambda$53.143695640.applyAsLong", "Shop$$Lambda.applyAsLong"),
            ("jdk.proxy2.$Proxy26.show", "jdk.proxy.$Proxy.show"),
            ("shop::parse::h0123456789abcdef", "shop::parse"),
            ("shop.shop::parse::h0123456789abcdef.llvm.42", "shop.shop::parse"),
            ("Object.wait0", "Object.wait0"),
            ("shop::hash", "shop::hash"),
        ] {
            assert_eq!(frame_name(name), stable);
        }
    }

    #[test]
    fn what_compilers_number_is_the_same_after_an_edit() {
        for (name, stable) in [
            ("shop.core$total_price$fn__147.invoke", "shop.core$total_price$fn__N.invoke"),
            ("user$eval12$iter__6373__6377$fn__6378.invoke", "user$evalN$iter__N__N$fn__N.invoke"),
            ("Shop$_run_closure1$_closure13.doCall", "Shop$_run_closureN$_closureN.doCall"),
            ("Script12.run", "ScriptN.run"),
            ("shop.Cart$total$$inlined$map$2$1.emit", "shop.Cart$total$$inlined$map$N$N.emit"),
            ("shop.Cart$$anonfun$total$1.apply", "shop.Cart$$anonfun$total$N.apply"),
            ("shop.Cart$.$anonfun$total$1$adapted", "shop.Cart$.$anonfun$total$N$adapted"),
            ("shop.Cart$.go$1", "shop.Cart$.go$N"),
            ("shop.Cart$3[]", "shop.Cart$N[]"),
        ] {
            assert_eq!(across_edits(name), stable);
        }
        for name in ["java.util.Base64$Encoder.encode0", "scala.Tuple2._1", "shop.Script1.run", "é1", "sha2::sha256"] {
            assert_eq!(across_edits(name), name);
        }
    }

    #[test]
    fn pools_and_routes_have_names_that_people_know() {
        for (thread, pool) in [
            ("pool-2-thread-13", "pool-2-thread-*"),
            ("http-nio-8080-exec-7", "http-nio-8080-exec-*"),
            ("http-nio-8080-Poller", "http-nio-8080-Poller"),
            ("qtp1234567-2041", "qtp1234567-*"),
            ("elasticsearch[node-1][search][T#3]", "elasticsearch[node-1][search][T#*]"),
            (
                "Executor task launch worker for task 3.0 in stage 5.0 (TID 17)",
                "Executor task launch worker for task *",
            ),
            ("main", "main"),
        ] {
            assert_eq!(pool_name(thread), pool);
        }
        for (path, route) in [
            ("/v2/orders/17/items?token=x", "/v2/orders/*/items"),
            ("https://joe:pw@bank:443/reset/Zk3JqP0xW8sLm2Vt9RbN5c", "https://bank:443/reset/*"),
            ("GET /users/{id}", "GET /users/{id}"),
        ] {
            assert_eq!(route_name(path), route);
        }
    }

    #[test]
    fn threads_lose_their_numbers() {
        for (name, stable) in [
            ("pool-2-thread-13", "pool-N-thread-N"),
            ("C2 CompilerThread0", "C2 CompilerThreadN"),
            ("G1 Conc#0", "G1 Conc#N"),
            ("log4j-writer", "log4j-writer"),
            ("HttpClient@5f3a4b8c-17", "HttpClient@N-N"),
            ("job 123e4567-e89b-12d3-a456-426614174000 é", "job N é"),
            ("main", "main"),
        ] {
            assert_eq!(thread_name(name), stable);
        }
    }
}
