//! Tells the code of the platform and of common libraries from an application's own.

use super::{Frame, Origin};

const LIBRARIES: &[&str] = &[
    "java.",
    "javax.",
    "jakarta.",
    "jdk.",
    "sun.",
    "com.sun.",
    "kotlin.",
    "kotlinx.",
    "scala.",
    "clojure.",
    "groovy.",
    "org.codehaus.groovy.",
    "ch.qos.logback.",
    "com.fasterxml.",
    "com.google.common.",
    "com.google.gson.",
    "com.google.protobuf.",
    "io.netty.",
    "it.unimi.dsi.",
    "org.apache.commons.",
    "org.apache.logging.",
    "org.eclipse.collections.",
    "org.hibernate.",
    "org.junit.",
    "org.openjdk.jmh.",
    "org.slf4j.",
    "org.springframework.",
];

const RUST_LIBRARIES: &[&str] = &["std", "core", "alloc", "hashbrown", "tokio", "jfrkit_encoder", "__rustc"];

impl Frame {
    pub(crate) fn is_library(&self) -> bool {
        if self.origin != Origin::Method {
            return true;
        }
        // The JDK's tools are programs in their own right, but its source launcher only starts one.
        if let Some(tool) = self.name.strip_prefix("com.sun.tools.") {
            return tool.starts_with("javac.launcher.");
        }
        LIBRARIES.iter().any(|prefix| self.name.starts_with(prefix)) || is_native_library(&self.name)
    }
}

/// Our recorder gives a function its Rust module for a class or, failing that, its shared object or its source file.
fn is_native_library(name: &str) -> bool {
    let is_shared_object = (name.starts_with("lib") && name.contains(".so.")) || name.starts_with("ld-linux");
    // Such a function was inlined, and its file's name does not tell whose it is. The function around it does.
    let is_source_file = name.split('.').nth(1) == Some("rs") && name.split('.').count() == 3;
    // Of `<Type as Trait>`, the type decides, unless it is a primitive or a parameter and so has no crate.
    let mut words = name.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    let first = words.find_map(|word| word.split_once("::")).map(|(first, _)| first);
    let first = first.filter(|_| name.starts_with('<')).or_else(|| name.split(['.', ':']).next());
    is_shared_object || is_source_file || first.is_some_and(|first| RUST_LIBRARIES.contains(&first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_told_from_applications() {
        let is_library = |name: &str| Frame { origin: Origin::Method, ..Frame::label(name) }.is_library();
        for name in [
            "java.util.List.add",
            "core::slice::sort.merge",
            "<alloc::vec::Vec<shop::Item>>.push",
            "<u64 as core::iter::Sum>.sum",
            "<&mut [T] as core::fmt::Debug>.fmt",
            "libc.so.6.memcpy",
            "range.rs.next",
        ] {
            assert!(is_library(name), "{name}");
        }
        for name in [
            "Shop.work",
            "javalin.App.run",
            "com.sun.tools.javac.Main.compile",
            "shop.parse::<core::str::Chars>",
            "<shop::Item as core::fmt::Debug>.fmt",
            "com.rs.Shop.work",
        ] {
            assert!(!is_library(name), "{name}");
        }
    }
}
