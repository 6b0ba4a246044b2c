//! Finds out about processes from /proc, which also leads into their namespaces.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::process::{Gid, Pid, Signal, Uid};

use super::counters::Counters;
use super::folder::open_file;
use super::process::{Jvm, Process, STILL_STARTING, danger_in};
use crate::jvm::options::Options;

/// HotSpot uses this, whatever `java.io.tmpdir` says.
const TEMPORARY: &str = "/tmp";
const NOT_PERMITTED: &str = "we may not look into it; run as its user, or as root with the capability SYS_PTRACE";

/// With spaces for the NULs between a command's words.
fn read(pid: Pid, file: &str) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}"))?).replace('\0', " "))
}

fn reason(error: io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "there is no such process".to_owned(),
        ErrorKind::PermissionDenied => NOT_PERMITTED.to_owned(),
        _ => error.to_string(),
    }
}

pub(super) fn inspect(pid: Pid) -> Result<Process, String> {
    let (status, maps) = (read(pid, "status").map_err(reason)?, read(pid, "maps").map_err(reason)?);
    let words = |key: &str| {
        let line = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        Vec::from_iter(line.unwrap_or_default().split_whitespace())
    };
    let number = |key: &str, at: usize| words(key).get(at)?.parse::<u32>().ok();
    match () {
        _ if number("Tgid", 0).is_some_and(|process| process != pid.as_raw_pid() as u32) => {
            return Err(format!("it is a thread of process {}", words("Tgid").concat()));
        }
        _ if maps.contains("/libj9vm") => return Err("it runs OpenJ9, and not HotSpot".to_owned()),
        _ if !maps.contains("/libjvm.so") => {
            let name = words("Name").join(" ");
            return Err(format!("it is {name}, and no JVM runs in it; `jfrkit record` lists the JVMs"));
        }
        _ if words("State").first().is_some_and(|state| state.eq_ignore_ascii_case("T")) => {
            return Err("it is stopped, by a signal or a debugger".to_owned());
        }
        _ => {}
    }
    // The second of each is the effective one.
    let (user, group) = number("Uid", 1).zip(number("Gid", 1)).ok_or("its owner is not known")?;
    let own_pid = words("NSpid").last().and_then(|id| id.parse().ok()).unwrap_or(pid.as_raw_pid() as u32);
    let temporary = temporary_folder(pid).map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("it has no {TEMPORARY}, where it would listen"),
        _ => reason(error),
    })?;

    let mask = u64::from_str_radix(&words("SigCgt").concat(), 16).unwrap_or(0);
    let catches_the_signal = mask & 1 << (Signal::QUIT.as_raw() - 1) != 0;
    let threads = fs::read_dir(format!("/proc/{pid}/task")).map_err(reason)?.flatten();
    let threads = String::from_iter(threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok()));
    // From JDK 19 on, a JVM catches the signal before it can act on it. Early builds of JDK 8 do not name their threads.
    let counters = counters(&temporary, own_pid);
    let is_old = !threads.contains("VM Thread") && maps.contains("/rt.jar");
    let is_ready =
        threads.contains("Signal Dispatch") || (is_old && counters.as_ref().is_none_or(Counters::has_started));
    let variables = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    let variables = Vec::from_iter(variables.split(|&byte| byte == 0).map(String::from_utf8_lossy));
    let from_variables =
        variables.iter().filter_map(|it| it.split_once("_OPTIONS=")).filter(|it| it.0.contains("JAVA"));
    let given = String::from_iter(from_variables.map(|(_, options)| format!("{options} ")));
    let options = Options(given + &read(pid, "cmdline").map_err(reason)?);
    let stated = counters.and_then(|counters| danger_in(&counters.options()));
    Ok(Process {
        pid,
        own_pid,
        owner: (Uid::from_raw(user), Gid::from_raw(group)),
        temporary,
        own_temporary: TEMPORARY.into(),
        resident_bytes: number("VmRSS", 0).map(|kilobytes| u64::from(kilobytes) << 10),
        danger: danger_in(&options).or(stated).or((!catches_the_signal || !is_ready).then_some(STILL_STARTING)),
    })
}

/// A link in a container must not lead out of it.
fn temporary_folder(pid: Pid) -> io::Result<OwnedFd> {
    let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
    let root = rustix::fs::open(format!("/proc/{pid}/root"), flags, Mode::empty())?;
    Ok(match rustix::fs::openat2(&root, TEMPORARY, flags, Mode::empty(), ResolveFlags::IN_ROOT) {
        // The call came with Linux 5.6, and some sandboxes refuse it.
        Err(Errno::NOSYS | Errno::PERM) => {
            rustix::fs::openat(&root, &TEMPORARY[1..], flags | OFlags::NOFOLLOW, Mode::empty())?
        }
        opened => opened?,
    })
}

fn counters(temporary: &OwnedFd, own_pid: u32) -> Option<Counters> {
    let folders = fs::read_dir(format!("/proc/self/fd/{}", temporary.as_raw_fd())).ok()?.flatten();
    let mut folders = folders.filter(|it| it.file_name().to_string_lossy().starts_with("hsperfdata_"));
    folders.find_map(|folder| {
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let folder = File::from(rustix::fs::openat(temporary, folder.file_name(), flags, Mode::empty()).ok()?);
        Counters::read(open_file(&folder, &own_pid.to_string()).ok()?)
    })
}

/// A JVM in a container of its own users, and one of JDK 8, talks only to its own user. Linux can change that of one thread.
pub(super) fn connect(process: &Process, socket: &str) -> io::Result<UnixStream> {
    let (path, (user, group)) = (format!("/proc/self/fd/{}/{socket}", process.temporary.as_raw_fd()), process.owner);
    let as_its_user = || {
        if rustix::process::geteuid().is_root() {
            rustix::thread::set_thread_res_gid(None, group, None)?;
            rustix::thread::set_thread_res_uid(None, user, None)?;
        }
        UnixStream::connect(path)
    };
    let stream = std::thread::scope(|scope| scope.spawn(as_its_user).join()).map_err(|_| ErrorKind::Other)??;
    // Containers that share a folder can have the same id.
    match rustix::net::sockopt::socket_peercred(&stream)?.pid == process.pid {
        true => Ok(stream),
        false => Err(io::Error::other(format!("another process listens at its {TEMPORARY}/{socket}"))),
    }
}

pub(super) fn jvms() -> Vec<Jvm> {
    let jvm = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let pid = Pid::from_raw(id)?;
        let is_java = || read(pid, "comm").is_ok_and(|name| name.trim_end() == "java");
        if !read(pid, "maps").map_or_else(|_| is_java(), |maps| maps.contains("/libjvm.so")) {
            return None;
        }
        let process = inspect(pid);
        let command = process.as_ref().ok().and_then(|it| Some(counters(&it.temporary, it.own_pid)?.command()));
        let command = command.filter(|it| !it.is_empty()).or_else(|| read(pid, "cmdline").ok())?;
        Some(Jvm { pid: id as u32, command, obstacle: process.map_or_else(Some, |it| super::attach::obstacle(&it)) })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(jvm).collect()
}
