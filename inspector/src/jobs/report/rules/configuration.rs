//! How the JVM and the recording were set up: risky flags, secrets in the file, and cut stacks.

use super::Rule;
use crate::jobs::report::advice::DEEP_STACKS;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{bytes, percent};
use crate::model::doing::Doing;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;
use crate::text::spell;

/// How an option begins, whether it is a problem, what it does, and what to do.
const RISKY_FLAGS: [(&str, bool, &str, &str); 7] = [
    ("-Xint", true, "The JVM only interprets, which is many times slower", "Remove the option."),
    ("-Xcomp", false, "The JVM compiles all code before it has seen it run", "Remove the option."),
    (
        "-XX:TieredStopAtLevel=1",
        false,
        "The optimising compiler is off",
        "Remove the option where speed matters more than start-up.",
    ),
    ("-Xverify:none", false, "Classes are not verified", "Remove the option."),
    ("-agentlib:jdwp", false, "A debugger can attach, and run any code", "Remove the option in production."),
    ("-Xrunjdwp", false, "A debugger can attach, and run any code", "Remove the option in production."),
    (
        "-Dcom.sun.management.jmxremote.authenticate=false",
        false,
        "Remote JMX asks for no password",
        "Switch authentication on.",
    ),
];
/// How the options begin that undo each other.
const RIVALS: [&[&str]; 4] = [
    &["-Xint", "-Xmixed", "-Xcomp"],
    &["-XX:TieredStopAtLevel="],
    &["-Xverify:"],
    &["-Dcom.sun.management.jmxremote.authenticate="],
];
/// A JVM needs memory besides its heap, for classes, code, stacks and the collector.
const GREATEST_HEAP_SHARE: f64 = 0.95;
/// With this share of the stacks cut, a flame graph has lost its shape.
const NOTABLE_CUT_SHARE: f64 = 0.2;

pub(super) const RULE: Rule = Rule { kind: "configuration", needs: |_| None, find };

fn find(case: &Case) -> Vec<Finding> {
    let is_given = |flag: &str| {
        let rivals = RIVALS.into_iter().find(|rivals| rivals.iter().any(|start| flag.starts_with(start)));
        let rest = case.vitals.options.last_of(rivals.unwrap_or(&[flag])).and_then(|last| last.strip_prefix(flag));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', ':']))
    };
    let flags = RISKY_FLAGS.iter().filter(|it| is_given(it.0)).map(|&(flag, is_problem, title, advice)| {
        let finding = Finding::new(title).problem_if(is_problem);
        (if is_problem { finding.explaining("cpu", None) } else { finding })
            .saying(Phrase::from("The JVM was started with ").name(flag).words("."))
            .advising(advice, "view jvm-information")
    });
    flags.chain([heap_beyond_memory(case), secrets(case), cut_stacks(case)].into_iter().flatten()).collect()
}

fn heap_beyond_memory(case: &Case) -> Option<Finding> {
    let [heap, container, machine] =
        [Vital::MaxHeap, Vital::ContainerMemory, Vital::PhysicalMemory].map(|it| case.vitals.size(&it));
    let (heap, memory) = (heap?, container.or(machine)?);
    let finding = Finding::new("The heap may grow beyond the memory that there is")
        .problem_if(container.is_some())
        .saying(format!("Its limit is {}, and there are {} for the whole process.", bytes(heap), bytes(memory)))
        .with_figures(&[("max_heap", heap), ("memory", memory)])
        .advising(
            "Lower -Xmx, or the system will kill the JVM before it reports a full heap.",
            "view heap-configuration",
        );
    (heap > GREATEST_HEAP_SHARE * memory).then_some(finding)
}

fn secrets(case: &Case) -> Option<Finding> {
    let finding = Finding::new("The recording holds what look like secrets")
        .saying(format!("They are in the JVM's options, properties or environment: {}.", spell::listed(&case.secrets)))
        .with_figures(&[("secrets", case.secrets.len() as f64)])
        .advising("Redact it before you pass it on.", "scrub -o redacted.jfr");
    (!case.secrets.is_empty()).then_some(finding)
}

fn cut_stacks(case: &Case) -> Option<Finding> {
    let count = |is_counted: fn(&&Sighting) -> bool| {
        case.of(Doing::Running).iter().filter(is_counted).map(|it| it.count).sum::<f64>()
    };
    let share = count(|it| it.is_cut) / count(|_| true);
    let finding = Finding::new("Many stack traces were cut short")
        .saying(format!(
            "{} of the CPU samples lack their outermost frames, so the methods blamed may be a library's.",
            percent(share)
        ))
        .with_figures(&[("cut_share", share)])
        .advising(
            format!("Keep deeper stacks, on a JVM with {DEEP_STACKS}."),
            "query ExecutionSample --by stackTrace.truncated",
        );
    (share >= NOTABLE_CUT_SHARE).then_some(finding)
}

#[cfg(test)]
mod tests {
    use jfrkit_decoder::Recording;

    use crate::jobs::report::rules::trial::*;
    use crate::report::Report;
    use crate::{Input, Output, Writes};

    #[test]
    fn flags_and_secrets_are_named_but_no_secret_is_shown() {
        let recording = program("-Xinternalversion -Xint -Ddb.password=hunter2-x9", |second| second);
        diagnose(&recording, "configuration", None, &[]);
        let report = Report::read(&mut Input::new(Recording::from_bytes(recording))).unwrap();
        for &format in Report::FORMATS {
            let mut written = Vec::new();
            report.write(format, &mut written).unwrap();
            let written = String::from_utf8(written).unwrap();
            assert!(written.contains("db.password") && !written.contains("hunter2"), "{format:?}");
        }
        assert!(findings(&program("-Xinternalversion", |second| second)).is_empty());
        assert!(findings(&program("-Xint -Xmixed", |second| second)).is_empty());
    }
}
