//! Finds out about processes without /proc. A JVM is known by its counters, so one that keeps none is not found.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::{Gid, Pid, Uid};

use super::counters::Counters;
use super::process::{Process, STILL_STARTING, danger_in};

/// `ps` gives the age of a process in whole seconds.
const ROUNDING: Duration = Duration::from_secs(2);

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The files of counters in these folders, each with its process.
fn counter_files(temporary: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = (Pid, PathBuf)> {
    let is_a_jvms =
        |folder: &PathBuf| folder.file_name().is_some_and(|it| it.to_string_lossy().starts_with("hsperfdata_"));
    let files = temporary.flat_map(|folder| entries(&folder)).filter(is_a_jvms).flat_map(|folder| entries(&folder));
    files.filter_map(|file| {
        Some((Pid::from_raw(file.file_name()?.to_str()?.parse::<u32>().ok()?.try_into().ok()?)?, file))
    })
}

/// `None` if the file is of an earlier process with this id, which was killed.
fn inspect_by(pid: Pid, file: &Path) -> Option<(Process, Counters)> {
    let listed =
        Command::new("ps").args(["-o", "etime=", "-o", "uid=", "-o", "rss=", "-p", &pid.to_string()]).output().ok()?;
    let listed = String::from_utf8(listed.stdout).ok()?;
    let [age, user, kilobytes] = Vec::from_iter(listed.split_whitespace())[..] else { return None };
    // As in 1-02:03:04.
    let parts =
        age.rsplit([':', '-']).zip([1, 60, 3600, 86_400]).map(|(it, unit)| Some(it.parse::<u64>().ok()? * unit));
    let started = SystemTime::now() - Duration::from_secs(parts.sum::<Option<u64>>()?) - ROUNDING;
    let (counters, metadata) = (Counters::read(File::open(file).ok()?)?, file.metadata().ok()?);
    let began = UNIX_EPOCH + Duration::from_millis(counters.number("sun.rt.createVmBeginTime").try_into().ok()?);
    let folder = file.parent()?.parent().filter(|_| began >= started && user.parse() == Ok(metadata.uid()))?;
    let process = Process {
        pid,
        own_pid: pid.as_raw_pid() as u32,
        owner: (Uid::from_raw(metadata.uid()), Gid::from_raw(metadata.gid())),
        temporary: File::open(folder).ok()?.into(),
        own_temporary: folder.to_owned(),
        resident_bytes: kilobytes.parse::<u64>().ok().map(|kilobytes| kilobytes << 10),
        danger: danger_in(&counters.options()).or((!counters.has_started()).then_some(STILL_STARTING)),
    };
    Some((process, counters))
}

#[cfg(not(target_os = "linux"))]
pub(super) use self::here::{connect, inspect, jvms};

#[cfg(not(target_os = "linux"))]
mod here {
    use std::os::unix::net::UnixStream;

    use super::*;
    use crate::jobs::record::Jvm;

    /// Each user of macOS has a folder for temporary files, and HotSpot uses that, whatever `TMPDIR` says.
    fn all() -> impl Iterator<Item = (Pid, PathBuf)> {
        let of_users = entries(Path::new("/var/folders")).flat_map(|it| entries(&it)).map(|it| it.join("T"));
        counter_files(of_users.chain([PathBuf::from("/tmp")]))
    }

    pub(in crate::jobs::record) fn inspect(pid: Pid) -> Result<Process, String> {
        let found = all().filter(|(known, _)| *known == pid).find_map(|(_, file)| inspect_by(pid, &file));
        let reason = "it is no JVM, or is still starting, or is another user's, or runs with -XX:-UsePerfData";
        found.map(|(process, _)| process).ok_or(reason.to_owned())
    }

    pub(in crate::jobs::record) fn connect(process: &Process, socket: &str) -> std::io::Result<UnixStream> {
        UnixStream::connect(process.own_temporary.join(socket))
    }

    pub(in crate::jobs::record) fn jvms() -> Vec<Jvm> {
        let jvm = |(process, counters): (Process, Counters)| Jvm {
            pid: process.own_pid,
            command: counters.command(),
            obstacle: crate::jobs::record::attach::obstacle(&process),
        };
        all().filter_map(|(pid, file)| inspect_by(pid, &file)).map(jvm).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use jfrkit_fixtures::{jdk, program};

    use super::*;

    #[test]
    #[ignore = "needs the tools of .ci/install"]
    fn counters_tell_a_ready_jvm_from_one_with_xrs_and_from_a_later_process() {
        for (option, danger) in [("-Xss1m", None), ("-Xrs", Some(true))] {
            let mut java = jdk(25).command("java");
            java.arg(option).arg(program("Ailing.java")).arg("none").stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child = java.spawn().unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            let pid = Pid::from_child(&child);
            let (_, file) = counter_files([PathBuf::from("/tmp")].into_iter()).find(|it| it.0 == pid).unwrap();
            let (process, _) = inspect_by(pid, &file).unwrap();
            assert_eq!(process.danger.map(|reason| reason.contains("-Xrs")), danger);

            std::thread::sleep(2 * ROUNDING);
            let mut later = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
            assert!(inspect_by(Pid::from_child(&later), &file).is_none());
            assert!(child.wait().unwrap().success() && later.wait().unwrap().success());
        }
    }
}
