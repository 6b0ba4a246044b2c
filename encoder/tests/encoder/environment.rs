//! `JFRKIT_RECORD`.

use std::path::Path;

use jfrkit_encoder::{Recorder, commit};

use crate::process::{child, child_folder};
use crate::recorder::Step;
use crate::support::read_file;

/// What the child says on standard error.
fn run_with(folder: &Path, options: &str) -> String {
    let output = child(folder).env("JFRKIT_RECORD", options).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_variable_switches_recording_on_and_a_mistake_names_its_key() {
    if child_folder().is_some() {
        let _recorder = Recorder::from_env().inspect_err(|error| eprintln!("{error}"));
        return commit(&Step { index: 1 });
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!((run_with(folder.path(), ""), folder.path().read_dir().unwrap().count()), (String::new(), 0));
    assert_eq!(run_with(folder.path(), " a.jfr , maxSize=10 MB, maxage=5min,lossless,"), "");
    assert_eq!(read_file::<Step>(folder.path().join("a.jfr")), [Step { index: 1 }]);
    run_with(folder.path(), "filename=b.jfr,test.Step#enabled=false");
    assert_eq!(read_file::<Step>(folder.path().join("b.jfr")), []);
    for (options, message) in [
        ("a.jfr,samplng=10ms", "`samplng`: there is no such key; the keys are sampling, "),
        ("a.jfr,sampling=10", "`sampling`: \"10\" is not a length of time"),
        ("a.jfr,heap=lots", "`heap`: \"lots\" is not an amount of data"),
        ("a.jfr,test.Step#stacks=off", "`test.Step#stacks`: there is no such setting"),
        ("a.jfr,disk=false", "`disk`: with disk=false only a dump writes the file"),
        ("sampling=10ms", "it begins with the recording's path"),
        ("a.jfr,test.Stpe#enabled=false", "settings were given for \"test.Stpe\", but the recording met no event type"),
    ] {
        let said = run_with(folder.path(), options);
        assert!(said.contains(message), "{options}: {said}");
    }
}

#[test]
#[cfg(native)]
#[allow(unsafe_code)]
#[ignore = "needs the tools of .ci/install"]
fn a_signal_dumps_a_recording_that_describes_its_process() {
    use jfrkit_format_spec::jdk::{CPUInformation, CPULoad, ResidentSetSize};

    use crate::process::{dumped, wait_until};
    use crate::support::read;

    #[derive(jfrkit_encoder::Event)]
    #[jfr(name = "jdk.NativeLibrary")]
    struct Library {
        name: String,
        build_id: Option<String>,
    }

    if let Some(folder) = child_folder() {
        let recorder = Recorder::from_env().unwrap().unwrap();
        wait_until(|| !read::<CPULoad>(&dumped(&recorder)).is_empty());
        // SAFETY: the recorder handles the signal.
        unsafe { libc::raise(libc::SIGUSR2) };
        return wait_until(|| folder.join("a.jfr").exists());
    }
    let folder = tempfile::tempdir().unwrap();
    let options = "a.jfr,disk=false,signal=SIGUSR2,jdk.CPULoad#period=50ms";
    assert!(run_with(folder.path(), options).contains("the recording is in"));
    let path = folder.path().join("a.jfr");
    let load = &read_file::<CPULoad>(&path)[0];
    assert!(load.jvm_user + load.jvm_system <= load.machine_total + 1e-6 && load.machine_total <= 1.0);
    assert!(
        read_file::<ResidentSetSize>(&path)[0].size > 1 << 20 && read_file::<CPUInformation>(&path)[0].hw_threads > 0
    );
    let libraries = read_file::<Library>(&path);
    assert!(libraries.iter().any(|it| it.name == "libc.so.6" && it.build_id.as_ref().is_some_and(|id| id.len() == 40)));
    let view = jfrkit_fixtures::jdk(25).jfr(&["view", "cpu-load"], &path);
    assert!(view.contains("Machine Total (Average)"), "{view}");
}
