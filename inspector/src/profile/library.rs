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
        let name = self.name.trim_start_matches(['<', '&']);
        let first = name.split(['.', ':']).next().unwrap_or(name);
        let is_shared_object =
            name.starts_with("lib") && name.contains(".so.") || name.starts_with("ld-linux") || name.starts_with('[');
        is_shared_object || RUST_LIBRARIES.contains(&first) || LIBRARIES.iter().any(|prefix| name.starts_with(prefix))
    }
}
