//! The JVM options that advice may name. Each is tried on every JDK that it is for.

use std::fmt;

use super::case::Case;

pub(super) struct JvmOption {
    spelled: &'static str,
    /// The first JDK that takes it as it is.
    since: u32,
}

macro_rules! options {
    ($($name:ident = $spelled:literal, $since:literal;)*) => {
        $(pub(super) const $name: JvmOption = JvmOption { spelled: $spelled, since: $since };)*
        #[cfg(test)]
        const ALL: &[JvmOption] = &[$($name),*];
    };
}

options! {
    MAX_HEAP = "-Xmx<size>", 8;
    CODE_CACHE = "-XX:ReservedCodeCacheSize=<size>", 8;
    METASPACE = "-XX:MaxMetaspaceSize=<size>", 8;
    REGION_SIZE = "-XX:G1HeapRegionSize=32m", 8;
    CONCURRENT_EXPLICIT_GC = "-XX:+ExplicitGCInvokesConcurrent", 8;
    NO_EXPLICIT_GC = "-XX:+DisableExplicitGC", 8;
    G1 = "-XX:+UseG1GC", 8;
    ZGC = "-XX:+UseZGC", 15;
    LOOP_SAFEPOINTS = "-XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000", 10;
    HEAP_DUMP = "-XX:+HeapDumpOnOutOfMemoryError", 8;
    NATIVE_TRACKING = "-XX:NativeMemoryTracking=summary", 8;
    DEEP_STACKS = "-XX:FlightRecorderOptions=stackdepth=2048", 8;
    PROFILE_SETTINGS = "-XX:StartFlightRecording=settings=profile", 8;
    GC_ROOTS = "-XX:StartFlightRecording=settings=profile,path-to-gc-roots=true", 8;
}

impl fmt::Display for JvmOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spelled)
    }
}

impl Case {
    /// Whether the JVM takes the option, and does not have it yet.
    pub(super) fn lacks(&self, option: &JvmOption) -> bool {
        self.coverage.jdk.is_at_least(option.since) && !option.spelled.split(' ').any(|it| self.vitals.options.has(it))
    }

    /// As people call it.
    pub(super) fn collector(&self) -> &str {
        self.facts.setup.get("garbage collector").map_or("", |old| crate::jvm::gc::common_name(old))
    }
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::jdk;

    use super::ALL;
    use crate::jvm::options::Jdk;

    #[test]
    #[ignore = "needs the JDKs"]
    fn each_jdk_starts_with_every_option_that_it_can_be_told() {
        let folder = tempfile::tempdir().unwrap();
        let settings = [
            ("jdk.SocketRead", "enabled=true"),
            ("jdk.JavaMonitorEnter", "threshold=0ms"),
            ("jdk.JavaExceptionThrow", "throttle=off"),
            ("jdk.OldObjectSample", "stackTrace=true"),
            ("jdk.ThreadDump", "period=endChunk"),
        ];
        for version in [8, 11, 17, 21, 25] {
            let options = ALL.iter().filter(|it| it.since <= version).map(|it| it.spelled.replace("<size>", "200m"));
            let settings =
                settings.map(|(event, setting)| Jdk(Some(version)).setting(&[event, "jdk.ThreadPark"], setting));
            for option in options.chain(settings.into_iter().filter(|advice| advice.starts_with('-'))) {
                let run = jdk(version)
                    .command("java")
                    .args(option.split(' '))
                    .arg("-version")
                    .current_dir(&folder)
                    .output()
                    .unwrap();
                let said = String::from_utf8_lossy(&[&run.stdout[..], &run.stderr].concat()).to_lowercase();
                assert!(run.status.success() && !said.contains("warning"), "JDK {version} with {option}: {said}");
            }
        }
    }
}
