//! The programs and frames of build tools and benchmark harnesses, which run the code under test and are not it.

use super::stacks::Frame;

/// The main class of a process in which JMH measures.
pub const JMH_FORK: &str = "org.openjdk.jmh.runner.ForkedMain";
/// Where JMH's main thread waits while an iteration runs.
pub(crate) const JMH_ITERATION: &str = "org.openjdk.jmh.runner.BenchmarkHandler.runIteration";

/// JMH's loop for single shots, which do a fixed amount of work.
const SINGLE_SHOT: &str = "_ss_jmhStub";
const JMH_LOOP: &str = "_jmhStub";
const CRITERION_LOOP: &str = "criterion::bencher::Bencher";

/// How the main classes and jars of build tools begin.
const BUILD_TOOLS: [&str; 12] = [
    "com.sun.tools.javac.Main",
    "gradle-",
    "org.apache.maven.wrapper.",
    "org.apache.tools.ant.launch.",
    "org.codehaus.plexus.classworlds.",
    "org.gradle.launcher.",
    "org.gradle.wrapper.",
    "org.jetbrains.kotlin.daemon.",
    "org.mvndaemon.",
    "org.openjdk.jmh.Main",
    "sbt-launch",
    "xsbt.boot.",
];

pub(crate) fn is_build_tool(program: &str) -> bool {
    BUILD_TOOLS.iter().any(|start| program.starts_with(start))
}

impl Frame {
    /// Whether a harness measures what this frame calls.
    pub(crate) fn is_benchmark_loop(&self) -> bool {
        self.name.ends_with(JMH_LOOP) || self.name.trim_start_matches('<').starts_with(CRITERION_LOOP)
    }

    /// Whether it does so for a fixed time, so that faster code does more work.
    pub(crate) fn is_timed_benchmark(&self) -> bool {
        self.is_benchmark_loop() && !self.name.ends_with(SINGLE_SHOT)
    }

    pub(crate) fn is_of_a_harness(&self) -> bool {
        ["org.openjdk.jmh.", "criterion::", "<criterion::"].iter().any(|start| self.name.starts_with(start))
    }
}
