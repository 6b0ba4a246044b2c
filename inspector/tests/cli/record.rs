//! `jfrkit record` and `report --pid`, on processes that these tests start.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use jfrkit_fixtures::{jdk, program};
use serde_json::Value;

use crate::support::{Scratch, jfrkit};

const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn signal(name: &str, pid: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
}

fn compiled() -> Scratch {
    let scratch = Scratch::new();
    assert!(
        jdk(8).command("javac").arg("-d").arg(scratch.path("")).arg(program("Ailing.java")).status().unwrap().success()
    );
    scratch
}

/// Ailing.java, while it runs.
struct Patient {
    child: Child,
    output: BufReader<ChildStdout>,
    pid: String,
    scratch: Scratch,
}

impl Patient {
    fn spawn(mut command: Command, scratch: Scratch) -> Self {
        command.current_dir(scratch.path("")).env("PLANTED", "in-the-environment");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), pid: child.id().to_string(), child, scratch }
    }

    fn starting(version: u32, options: &[&str], fault: &str) -> Self {
        let mut java = jdk(version).command("java");
        java.args(options).args(["-Ddb.password=in-the-options", "-cp", ".", "Ailing", fault]);
        Self::spawn(java, compiled())
    }

    fn start(version: u32, options: &[&str], fault: &str) -> Self {
        Self::starting(version, options, fault).ready()
    }

    fn ready(mut self) -> Self {
        assert!((&mut self.output).lines().any(|line| line.unwrap() == "ready"));
        self
    }

    /// It runs, and has printed nothing, as it would after a SIGQUIT that it did not expect.
    #[track_caller]
    fn is_unharmed(&mut self) {
        self.child.stdin.as_mut().unwrap().write_all(b".").unwrap();
        assert_eq!((&mut self.output).lines().next().unwrap().unwrap(), "alive");
    }

    fn jcmd(&self, version: u32, command: &str) -> String {
        let done = jdk(version).command("jcmd").arg(&self.pid).args(command.split(' ')).output().unwrap();
        String::from_utf8(done.stdout).unwrap()
    }

    fn diagnosis(&self, seconds: &str) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
        command.args(["report", "--json", "--pid", &self.pid, "--for", seconds]).env("TMPDIR", self.scratch.path(""));
        let done = command.output().unwrap();
        serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"))
    }

    /// Once it has begun to record.
    fn recorder(&self) -> (Child, PathBuf) {
        let (mut command, file) = (Command::new(env!("CARGO_BIN_EXE_jfrkit")), self.scratch.path("out.jfr"));
        let mut child = command
            .args(["record", &self.pid, "--for", "10m", "-o"])
            .arg(&file)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.contains("Ctrl-C saves"), "{line}");
        (child, file)
    }
}

impl Drop for Patient {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// The folders in /tmp of the `jfrkit` with this id.
fn folders_of(recorder: &Child) -> usize {
    let is_its = |name: String| name.starts_with(&format!("jfrkit-{}-", recorder.id()));
    Path::new("/tmp").read_dir().unwrap().flatten().filter(|it| is_its(it.file_name().to_string_lossy().into())).count()
}

#[track_caller]
fn assert_found(report: &Value, kind: &str, title: &str) {
    let first = &report["findings"][0];
    let is_it =
        first["kind"] == kind && first["severity"] == "problem" && first["title"].as_str().unwrap().contains(title);
    assert!(is_it, "{:#}", report["findings"]);
}

fn holds(file: &Path, text: &str) -> bool {
    std::fs::read(file).unwrap().windows(text.len()).any(|it| it == text.as_bytes())
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn every_jdk_is_diagnosed_and_reads_the_recording() {
    for version in [8, 11, 17, 21, 25] {
        let mut patient = Patient::start(version, &[], "queries");
        let report = patient.diagnosis("6s");
        let told =
            report["findings"].as_array().unwrap().iter().filter(|it| it["kind"] == "io").map(|it| &it["methods"][0]);
        assert!(told.into_iter().any(|it| it == "Ailing.loadItems"), "JDK {version}: {:#}", report["findings"]);
        let unchecked = report["unchecked"].to_string();
        assert!(
            !unchecked.contains("record with") && !unchecked.contains("does not record"),
            "JDK {version}: {unchecked}"
        );
        let file = Path::new(report["recordings"][0].as_str().unwrap());
        assert!(!holds(file, "in-the-environment") && !holds(file, "in-the-options"));
        let dumps = jdk(version).jfr(&["print", "--events", "ThreadDump"], file).matches("Full thread dump").count();
        assert!(dumps > 3, "JDK {version}: {dumps}");
        assert!(patient.jcmd(version, "JFR.check").contains("No available recordings"));
        assert!(jfrkit!("record").ok().lines().any(|line| line.trim() == format!("{}  Ailing queries", patient.pid)));
        patient.is_unharmed();
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn virtual_threads_and_the_owners_of_locks_are_seen() {
    for (version, fault, kind, title) in [
        (21, "queue", "starvation", "Virtual threads queued for a permit in Ailing.charge"),
        (25, "queue", "starvation", "Virtual threads queued for a permit in Ailing.charge"),
        (25, "deadlock", "deadlock", "2 threads are deadlocked in Ailing.transfer"),
        (25, "mixed", "deadlock", "2 threads are deadlocked in Ailing.transfer"),
    ] {
        assert_found(&Patient::start(version, &[], fault).diagnosis("2s"), kind, title);
    }
    let idle = Patient::start(25, &[], "idle").diagnosis("2s");
    assert!(!idle["findings"].to_string().contains("queued"), "{idle}");
    let held = Patient::start(17, &[], "held").diagnosis("2s");
    assert_found(&held, "lock", "in Ailing.book");
    assert!(held["findings"][0]["evidence"].to_string().contains("While it owned the lock"), "{held}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_jvm_of_another_user_in_its_own_namespaces_is_recorded() {
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    for version in [8, 25] {
        let java = PathBuf::from(jdk(version).command("java").get_program());
        let as_nobody = if is_root { "setpriv --reuid 65534 --regid 65534 --clear-groups" } else { "" };
        let script = format!(
            "exec 3<\"$0\"; mount -t tmpfs tmpfs /tmp; mkdir /tmp/jdk; mount --no-canonicalize --bind /proc/self/fd/3 /tmp/jdk
             cp *.class /tmp; cd /tmp; exec {as_nobody} jdk/bin/java -cp . Ailing held"
        );
        let mut unshare = Command::new("unshare");
        unshare
            .args(["--pid", "--mount", "--mount-proc", "--kill-child"])
            .args((!is_root).then_some("--map-root-user"));
        unshare.args(["sh", "-ec", &script]).arg(java.ancestors().nth(2).unwrap());
        let mut patient = Patient::spawn(unshare, compiled()).ready();
        patient.pid =
            std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", patient.pid)).unwrap().trim().into();
        let report = patient.diagnosis("2s");
        assert_found(&report, "lock", "in Ailing.book");
        assert_eq!(report["pid"], 1);
        let left = Path::new(&format!("/proc/{}/root/tmp", patient.pid)).read_dir().unwrap().flatten();
        let left = BTreeSet::from_iter(left.map(|entry| entry.file_name().into_string().unwrap()));
        assert!(
            left.contains(".java_pid1") && !left.iter().any(|it| it.contains("jfrkit") || it.contains("attach")),
            "{left:?}"
        );
        patient.is_unharmed();
    }
}

#[test]
fn a_process_that_is_no_jvm_is_refused_and_lives() {
    let scratch = Scratch::new();
    let mut cat = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let record = |pid: &str| jfrkit!("record", pid, "-o", scratch.path("out.jfr"));
    record(&cat.id().to_string()).fails(2, "it is cat, and no JVM runs in it");
    assert!(cat.wait().unwrap().success());
    for pid in ["0", "4294967295", "2147483647"] {
        record(pid).fails(2, "there is no such process");
    }
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_jvm_that_the_signal_would_harm_is_refused() {
    let refuses = |patient: &Patient, pid: &str, reason: &str| {
        jfrkit!("record", pid, "--for", "1s", "-o", patient.scratch.path("out.jfr")).fails(2, reason);
    };
    for version in [8, 25] {
        // With -Xrs it listens from its start, until someone cleans /tmp.
        let mut patient = Patient::start(version, &["-Xrs"], "none");
        let socket = format!("/tmp/.java_pid{}", patient.pid);
        assert_eq!(jfrkit!("record", patient.pid, "--for", "1s", "-o", patient.scratch.path("out.jfr")).code, 0);
        std::fs::remove_file(socket).unwrap();
        refuses(&patient, &patient.pid, "-Xrs");
        patient.is_unharmed();

        // Only its counters tell of an option in a file.
        let flags = Scratch::new();
        let option = format!("-XX:Flags={}", flags.file("flags", "+DisableAttachMechanism\n").display());
        let mut patient = Patient::start(version, &[&option], "none");
        refuses(&patient, &patient.pid, "DisableAttachMechanism");
        patient.is_unharmed();

        let patient = Patient::starting(version, &["-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup"], "none");
        let pause = patient.scratch.path(&format!("vm.paused.{}", patient.pid));
        wait_until(|| pause.exists());
        refuses(&patient, &patient.pid, "still starting");
        std::fs::remove_file(pause).unwrap();
        let mut patient = patient.ready();

        let threads = Path::new(&format!("/proc/{}/task", patient.pid)).read_dir().unwrap().flatten();
        let thread = threads.map(|it| it.file_name().into_string().unwrap()).find(|it| *it != patient.pid).unwrap();
        refuses(&patient, &thread, "it is a thread of process");
        signal("STOP", &patient.pid);
        wait_until(|| {
            std::fs::read_to_string(format!("/proc/{}/status", patient.pid)).unwrap().contains("T (stopped)")
        });
        refuses(&patient, &patient.pid, "it is stopped");
        signal("CONT", &patient.pid);
        patient.is_unharmed();
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_running_recording_can_be_taken_and_is_untouched() {
    for version in [11, 25] {
        let mut patient = Patient::start(version, &["-XX:StartFlightRecording=name=own"], "held");
        let (file, before) = (patient.scratch.path("out.jfr"), patient.jcmd(version, "JFR.check verbose=true"));
        for how in ["--dump", "--for=1s"] {
            assert_eq!(jfrkit!("record", patient.pid, how, "-o", file).code, 0);
            assert!(!holds(&file, "in-the-environment") && jfrkit!("locks", file).stdout.contains("Ailing.book"));
        }
        assert!(before.contains("name=own") && patient.jcmd(version, "JFR.check verbose=true") == before);
        patient.is_unharmed();
    }
    let patient = Patient::start(25, &[], "none");
    jfrkit!("record", patient.pid, "--dump", "-o", patient.scratch.path("out.jfr"))
        .fails(2, "has no running recording");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn however_it_ends_nothing_is_left_behind() {
    let mut patient = Patient::start(21, &[], "held");
    let (mut recorder, file) = patient.recorder();
    let check = patient.jcmd(21, "JFR.check");
    assert!(folders_of(&recorder) == 1 && check.contains("duration=11m") && check.contains("maxsize=250"), "{check}");
    signal("KILL", &recorder.id().to_string());
    recorder.wait().unwrap();
    wait_until(|| folders_of(&recorder) == 0);
    assert!(!file.exists() && patient.jcmd(21, "JFR.check").contains("No available recordings"));
    patient.is_unharmed();

    // A test that runs in the background inherits an ignored SIGINT, and both take the same path.
    for ends_the_jvm in [false, true] {
        let (mut recorder, file) = patient.recorder();
        signal("TERM", &if ends_the_jvm { patient.pid.clone() } else { recorder.id().to_string() });
        assert!(recorder.wait().unwrap().success() && folders_of(&recorder) == 0);
        assert!(jfrkit!("locks", file).stdout.contains("Ailing.book"));
        std::fs::remove_file(file).unwrap();
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_program_is_recorded_from_its_start_with_its_virtual_threads() {
    let (scratch, mut command) = (compiled(), Command::new(env!("CARGO_BIN_EXE_jfrkit")));
    command
        .args(["record", "-o", "out.jfr", "--"])
        .arg(jdk(25).command("java").get_program())
        .args(["Ailing", "deadlock"]);
    let mut patient = Patient::spawn(command, scratch).ready();
    // The second dump comes after six seconds.
    std::thread::sleep(Duration::from_secs(8));
    patient.is_unharmed();
    assert!(patient.child.wait().unwrap().success() && folders_of(&patient.child) == 0);
    let report = jfrkit!("report", "--json", patient.scratch.path("out.jfr")).stdout;
    assert_found(&serde_json::from_str(&report).unwrap(), "deadlock", "Ailing.transfer");
    jfrkit!("record", "-o", patient.scratch.path("none.jfr"), "--", "true").fails(2, "it recorded nothing");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_jdks_own_dumps_are_read() {
    for version in [8, 25] {
        let patient = Patient::start(version, &[], "held");
        let dump = || jdk(version).command("jstack").args(["-l", &patient.pid]).output().unwrap().stdout;
        let [first, second] = ["1.txt", "2.txt"].map(|name| patient.scratch.file(name, dump()));
        assert_found(
            &serde_json::from_str(&jfrkit!("report", "--json", first, second).ok()).unwrap(),
            "lock",
            "in Ailing.book",
        );
        let locks: Value = serde_json::from_str(&jfrkit!("locks", "--json", first, second).ok()).unwrap();
        assert_eq!([&locks["stuck"][0]["count"], &locks["stuck"][0]["dumps"]], [29, 2]);
        assert!(locks["dumps"][0]["locks"][0]["holders"][0]["thread"].as_str().unwrap().starts_with("pool-1-thread-"));
    }
    for (version, fault, kind) in [(21, "queue", "starvation"), (25, "queue", "starvation"), (25, "mixed", "deadlock")]
    {
        let patient = Patient::start(version, &[], fault);
        let file = patient.scratch.path("threads.json");
        patient.jcmd(version, &format!("Thread.dump_to_file -format=json {}", file.display()));
        assert_found(&serde_json::from_str(&jfrkit!("report", "--json", file).ok()).unwrap(), kind, " in Ailing.");
    }
}
