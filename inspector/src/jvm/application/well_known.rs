//! Code that is known not to be an application's: the platform, and what starts, hosts or watches applications.
//!
//! No list can hold every library, and this one does not try. A library that the application calls is told by its place
//! in the stacks. What must be listed is code that calls the application, or runs beside it on threads of its own.

use crate::jvm::names::rust_file;
use crate::jvm::stacks::{Frame, Origin};

const PLATFORM: &[&str] =
    &["java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "com.oracle.jrockit.", "oracle.jrockit."];

/// Their `main` only starts another program.
const LAUNCHERS: &[&str] = &[
    "clojure.main",
    "com.ibm.ws.",
    "com.intellij.junit",
    "com.intellij.rt.",
    "com.sun.enterprise.",
    "com.sun.tools.javac.launcher.",
    "io.quarkus.bootstrap.",
    "io.quarkus.runner.",
    "io.vertx.core.",
    "junit.",
    "org.apache.catalina.",
    "org.apache.felix.",
    "org.apache.karaf.",
    "org.apache.maven.",
    "org.apache.spark.",
    "org.apache.tools.ant.",
    "org.codehaus.groovy.",
    "org.codehaus.plexus.",
    "org.eclipse.equinox.",
    "org.eclipse.jdt.internal.junit",
    "org.eclipse.jetty.",
    "org.gradle.",
    "org.jboss.",
    "org.junit.",
    "org.openjdk.jmh.",
    "org.scalatest.",
    "org.spockframework.",
    "org.springframework.boot.",
    "org.testng.",
    "sbt.",
    "scala.tools.",
    "weblogic.",
    "worker.org.gradle.",
];

/// Runtimes of other languages, frameworks, agents, and libraries that commonly call back or start threads.
const HOSTS: &[&str] = &[
    "akka.",
    "ch.qos.logback.",
    "clojure.",
    "com.datadog.",
    "com.datadoghq.",
    "com.fasterxml.",
    "com.google.common.",
    "com.google.gson.",
    "com.google.inject.",
    "com.google.protobuf.",
    "com.lmax.",
    "com.newrelic.",
    "com.opensymphony.",
    "com.vaadin.",
    "com.zaxxer.",
    "datadog.",
    "graphql.",
    "groovy.",
    "io.dropwizard.",
    "io.grpc.",
    "io.helidon.",
    "io.javalin.",
    "io.ktor.",
    "io.micrometer.",
    "io.micronaut.",
    "io.netty.",
    "io.opentelemetry.",
    "io.prometheus.",
    "io.pyroscope.",
    "io.quarkus.",
    "io.reactivex.",
    "io.smallrye.",
    "io.undertow.",
    "io.vertx.",
    "it.unimi.dsi.",
    "kotlin.",
    "kotlinx.",
    "net.bytebuddy.",
    "one.profiler.",
    "org.apache.camel.",
    "org.apache.commons.",
    "org.apache.coyote.",
    "org.apache.cxf.",
    "org.apache.jasper.",
    "org.apache.juli.",
    "org.apache.logging.",
    "org.apache.naming.",
    "org.apache.pekko.",
    "org.apache.struts2.",
    "org.apache.tomcat.",
    "org.apache.wicket.",
    "org.aspectj.",
    "org.eclipse.aether.",
    "org.eclipse.collections.",
    "org.eclipse.sisu.",
    "org.glassfish.",
    "org.hibernate.",
    "org.jacoco.",
    "org.quartz.",
    "org.slf4j.",
    "org.springframework.",
    "org.wildfly.",
    "org.xnio.",
    "reactor.",
    "scala.",
];

/// A crate such as `tokio_util` goes by its first word, which for `__rustc` is empty.
const RUST_FAMILIES: &[&str] = &[
    "",
    "actix",
    "alloc",
    "axum",
    "bytes",
    "core",
    "criterion",
    "crossbeam",
    "futures",
    "h2",
    "hashbrown",
    "http",
    "httparse",
    "hyper",
    "matchit",
    "mio",
    "parking",
    "rayon",
    "reqwest",
    "rustls",
    "serde",
    "sharded",
    "socket2",
    "std",
    "test",
    "tokio",
    "tonic",
    "tower",
    "tracing",
];

/// The last steps of a server before it calls the code that handles a request. Filters come before them.
const DISPATCHERS: &[&str] =
    &[".doFilter", ".doFilterInternal", ".HttpServlet.service", ".InvocableHandlerMethod.doInvoke"];

/// JMH puts the loop around a benchmark in this package, within the benchmark's own.
pub(super) const BENCHMARK_GLUE: &str = ".jmh_generated.";

/// The first parts of reversed domain names, beside the codes of countries.
const DOMAINS: &[&str] = &["app", "com", "dev", "edu", "gov", "info", "net", "org"];

/// Domains that hold many unrelated projects.
const UMBRELLAS: &[&str] = &[
    "com.github",
    "com.google",
    "io.github",
    "org.apache",
    "org.codehaus",
    "org.eclipse",
    "org.jetbrains",
    "org.openjdk",
];

/// The JDK's tools are programs in their own right.
const JDK_TOOLS: &str = "com.sun.tools.";

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

pub(crate) fn is_platform(name: &str) -> bool {
    starts_with_any(name, PLATFORM)
}

pub(super) fn is_launcher(name: &str) -> bool {
    starts_with_any(name, LAUNCHERS)
}

pub(crate) fn dispatches(frame: &Frame) -> bool {
    DISPATCHERS.iter().any(|end| frame.name.ends_with(end))
}

/// Whether the frame is no code that anyone maintains as part of the program: native code, or generated glue.
pub(super) fn is_glue(frame: &Frame) -> bool {
    frame.origin != Origin::Method
        || frame.name.contains(BENCHMARK_GLUE)
        || frame.is_process_entry()
        || is_unowned(&frame.name)
}

pub(super) fn is_well_known(name: &str) -> bool {
    let is_rust_runtime = || {
        let owner = owner(name);
        ["jfrkit_encoder", "jfrkit_format_spec"].contains(&owner)
            || (!owner.is_empty() && is_rust(name) && RUST_FAMILIES.contains(&family(owner)))
    };
    (is_platform(name) && !name.starts_with(JDK_TOOLS))
        || is_launcher(name)
        || starts_with_any(name, HOSTS)
        || is_rust_runtime()
}

/// Our recorder gives a function its Rust module for a class or, failing that, its shared object or its source file.
fn is_unowned(name: &str) -> bool {
    let is_shared_object = (name.starts_with("lib") && name.contains(".so."))
        || ["ld-linux", "linux-vdso"].iter().any(|it| name.starts_with(it));
    // Such a function was inlined, and its file's name does not tell whose it is. The function around it does.
    is_shared_object || rust_file(name).is_some() || name.ends_with(".__rust_try")
}

/// A Rust function has a module path, or a crate in lower case where a Java method has a class.
pub(crate) fn is_rust(name: &str) -> bool {
    name.contains("::") || (name.matches('.').count() == 1 && !name.starts_with(char::is_uppercase))
}

pub(super) fn family(crate_name: &str) -> &str {
    crate_name.split('_').next().unwrap_or_default()
}

/// Whose code a method is: a Rust crate, or the part of a Java package that names an organisation or a project, as
/// `shop`, `com.example` or `org.apache.lucene`. It is empty for the default package.
pub(crate) fn owner(name: &str) -> &str {
    if is_rust(name) {
        // Of `<Type as Trait>`, the type decides, unless it is a primitive or a parameter and so has no crate.
        let mut words = name.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let of_type = words.find_map(|word| Some(word.split_once("::")?.0)).filter(|_| name.starts_with('<'));
        return of_type.or_else(|| name.split(['.', ':']).next()).unwrap_or_default();
    }
    let package = package(name);
    let first_parts =
        |count: usize| package.match_indices('.').nth(count - 1).map_or(package, |(dot, _)| &package[..dot]);
    let is_country = first_parts(1).len() == 2;
    let is_under_country =
        is_country && ["ac", "co", "com", "gov", "org"].contains(&first_parts(2).get(3..).unwrap_or_default());
    first_parts(match () {
        _ if name.starts_with(JDK_TOOLS) => 4,
        _ if is_under_country || UMBRELLAS.contains(&first_parts(2)) => 3,
        _ if is_country || DOMAINS.contains(&first_parts(1)) => 2,
        _ => 1,
    })
}

/// The package of `package.Class.method`.
pub(super) fn package(method: &str) -> &str {
    method.rsplitn(3, '.').nth(2).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_has_an_owner() {
        for (name, expected) in [
            ("Shop.work", ""),
            ("shop.web.Cart.add", "shop"),
            ("com.example.web.Cart.add", "com.example"),
            ("uk.co.acme.Cart.add", "uk.co.acme"),
            ("de.acme.web.Cart.add", "de.acme"),
            ("org.apache.lucene.index.IndexWriter.flush", "org.apache.lucene"),
            ("com.sun.tools.javac.comp.Attr.visit", "com.sun.tools.javac"),
            ("bench.main", "bench"),
            ("regex_automata::meta.search", "regex_automata"),
            ("shop.parse::<core::str::Chars>", "shop"),
            ("<shop::Item as core::fmt::Debug>.fmt", "shop"),
            ("<alloc::vec::Vec<shop::Item>>.push", "alloc"),
            ("é.é.É.x", "é.é"),
        ] {
            assert_eq!(owner(name), expected, "{name}");
        }
    }

    #[test]
    fn the_platform_is_told_from_applications() {
        let is_foreign =
            |name: &str| is_well_known(name) || is_glue(&Frame { origin: Origin::Method, ..Frame::label(name) });
        for name in [
            "java.util.List.add",
            "core::slice::sort.merge",
            "<alloc::vec::Vec<shop::Item>>.push",
            "<u64 as core::iter::Sum>.sum",
            "<&mut [T] as core::fmt::Debug>.fmt",
            "__rustc.__rust_alloc",
            "libc.so.6.memcpy",
            "linux-vdso.so.1.0xba0",
            "range.rs.next",
            "shop._start",
        ] {
            assert!(is_foreign(name), "{name}");
        }
        for name in [
            "Shop.work",
            "javalin.App.run",
            "test.Shop.work",
            "com.sun.tools.javac.Main.compile",
            "shop.parse::<core::str::Chars>",
            "<shop::Item as core::fmt::Debug>.fmt",
            "com.rs.Shop.work",
        ] {
            assert!(!is_foreign(name), "{name}");
        }
    }
}
