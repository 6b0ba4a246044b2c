//! However the process ends, the file has its events, and it ends as it would have without a recorder.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::os::unix::thread::JoinHandleExt;
use std::path::Path;
use std::process::{self, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::{env, fs, mem, ptr, thread};

use jfrkit_encoder::{Event, Recorder, RecorderBuilder, commit};
use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
use tempfile::TempDir;

use crate::process::{child, child_folder, wait_until};
use crate::recorder::{Step, steps};
use crate::support::read_file;

const CASE: &str = "JFRKIT_TEST_CASE";
const FILE: &str = "app.jfr";
const OWN_CODE: i32 = 7;

/// Nothing is flushed unasked, so an event in the file shows that the last moment was saved.
fn builder() -> RecorderBuilder {
    Recorder::builder().flush_interval(std::time::Duration::MAX)
}

fn started() -> Recorder {
    let recorder = builder().start(FILE).unwrap();
    commit(&Step { index: 1 });
    recorder
}

struct Ended {
    status: ExitStatus,
    folder: TempDir,
}

impl Ended {
    fn steps(&self) -> Vec<u64> {
        steps(&fs::read(self.folder.path().join(FILE)).unwrap())
    }

    fn left_only_the_file(&self) -> bool {
        self.folder.path().read_dir().unwrap().count() == 1
    }
}

/// Runs `program` in a child process for each case. It is sent each signal that it [asks for](ask_for).
fn run_each<T: Copy, const N: usize>(cases: [T; N], program: impl Fn(T)) -> [(T, Ended); N] {
    if child_folder().is_some() {
        // SAFETY: the pointer is to a live value. A child that hangs is ended by the alarm, and none leaves a core file.
        unsafe {
            libc::alarm(300);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        }
        // A shell may have started the tests with some of them ignored.
        [SIGINT, SIGHUP, SIGQUIT].into_iter().for_each(|signal| install(signal, libc::SIG_DFL, 0));
        program(cases[env::var(CASE).unwrap().parse::<usize>().unwrap()]);
        process::exit(0);
    }
    std::array::from_fn(|case| {
        let folder = tempfile::tempdir().unwrap();
        let mut command = child(folder.path());
        command.current_dir(&folder).env(CASE, case.to_string()).env("JFRKIT_RECORD", FILE);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        for signal in lines.filter_map(|line| line.strip_prefix("send ")?.parse().ok()) {
            // SAFETY: the process is our child, and has not been waited for.
            unsafe { libc::kill(process.id() as libc::pid_t, signal) };
        }
        let output = process.wait_with_output().unwrap();
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        (cases[case], Ended { status: output.status, folder })
    })
}

fn run(program: impl Fn()) -> Ended {
    let [((), ended)] = run_each([()], |()| program());
    ended
}

fn ask_for(signal: c_int) {
    println!("send {signal}");
}

fn wait_for_the_end() -> ! {
    loop {
        thread::park();
    }
}

fn raise(signal: c_int) {
    // SAFETY: the call has no pointers.
    unsafe { libc::raise(signal) };
}

fn install(signal: c_int, handler: libc::sighandler_t, flags: c_int) {
    // SAFETY: the action is plain data, and the tests' handlers are safe in a signal.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, flags);
        libc::sigaction(signal, &raw const action, ptr::null_mut());
    }
}

fn handler_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: the action is plain data, and the pointer is to a live value.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action.sa_sigaction
    }
}

static HAS_COME: AtomicBool = AtomicBool::new(false);

extern "C" fn take_note(_: c_int) {
    HAS_COME.store(true, Ordering::SeqCst);
}

fn has_come() -> bool {
    HAS_COME.load(Ordering::SeqCst)
}

/// Starts a recorder before or after `install` has run.
fn started_with<T>(is_installed_first: bool, install: impl FnOnce() -> T) -> (Recorder, T) {
    if is_installed_first {
        let installed = install();
        return (started(), installed);
    }
    (started(), install())
}

#[test]
fn a_signal_ends_the_process_once_the_file_is_written() {
    let cases = [(SIGTERM, false), (SIGINT, false), (SIGHUP, false), (SIGQUIT, false), (SIGTERM, true)];
    let ends = run_each(cases, |(signal, is_from_env)| {
        let _recorder =
            if is_from_env { Recorder::from_env().unwrap().unwrap() } else { builder().start(FILE).unwrap() };
        commit(&Step { index: 1 });
        // The second Ctrl-C does not cost the file.
        ask_for(signal);
        ask_for(signal);
        wait_for_the_end()
    });
    for ((signal, _), ended) in ends {
        assert_eq!((ended.status.signal(), ended.steps()), (Some(signal), vec![1]));
        assert!(ended.left_only_the_file());
    }
}

#[test]
fn an_exit_or_an_abort_writes_the_file() {
    extern "C" fn cannot_unwind() {
        panic!("out of luck");
    }
    fn overflow_the_stack() {
        let filler = std::hint::black_box([true; 1000]);
        filler[0].then(overflow_the_stack);
        std::hint::black_box(&filler);
    }
    static KEPT: Mutex<Option<Recorder>> = Mutex::new(None);

    let cases: [(fn(), _, _); 5] = [
        (overflow_the_stack, None, Some(SIGABRT)),
        (|| process::exit(OWN_CODE), Some(OWN_CODE), None),
        (|| process::abort(), None, Some(SIGABRT)),
        (|| cannot_unwind(), None, Some(SIGABRT)),
        (|| panic!("out of luck"), Some(101), None),
    ];
    let ends = run_each(cases, |(end, ..)| {
        *KEPT.lock().unwrap() = Some(started());
        end();
    });
    for ((_, code, signal), ended) in ends {
        assert_eq!((ended.status.code(), ended.status.signal(), ended.steps()), (code, signal, vec![1]));
        assert!(ended.left_only_the_file());
    }
}

#[test]
fn a_later_exit_function_can_still_use_the_recorder() {
    static KEPT: Mutex<Option<Recorder>> = Mutex::new(None);
    extern "C" fn stop() {
        let recorder = KEPT.lock().unwrap().take().unwrap();
        commit(&Step { index: 2 });
        recorder.flush().unwrap();
        recorder.stop().unwrap();
    }

    let ended = run(|| {
        // SAFETY: the function takes no arguments.
        unsafe { libc::atexit(stop) };
        *KEPT.lock().unwrap() = Some(started());
    });
    assert!(ended.status.success() && ended.steps()[0] == 1 && ended.left_only_the_file());
}

#[test]
fn a_graceful_shutdown_is_recorded_to_its_end() {
    type Wait = Box<dyn FnOnce()>;
    let plain = || -> Wait {
        install(SIGINT, take_note as *const () as usize, 0);
        Box::new(|| wait_until(has_come))
    };
    let signal_hook = || -> Wait {
        let flag = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(SIGINT, flag.clone()).unwrap();
        Box::new(move || wait_until(|| flag.load(Ordering::SeqCst)))
    };
    let ctrlc = || -> Wait {
        ctrlc::set_handler(|| take_note(SIGINT)).unwrap();
        Box::new(|| wait_until(has_come))
    };
    let tokio = || -> Wait {
        use tokio::signal::unix::{SignalKind, signal};
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut signals = runtime.block_on(async { signal(SignalKind::interrupt()).unwrap() });
        Box::new(move || runtime.block_on(signals.recv()).unwrap())
    };
    let installers: [fn() -> Wait; 4] = [plain, signal_hook, ctrlc, tokio];
    // The recorder finds a later handler after a moment. The signal may come before that or after.
    let cases: [_; 12] = std::array::from_fn(|case| (installers[case / 3], case % 3 == 0, case % 3 == 1));
    let ends = run_each(cases, |(install, is_installed_first, is_found)| {
        let (recorder, wait) = started_with(is_installed_first, install);
        (0..2).filter(|_| is_found).for_each(|_| recorder.flush().unwrap());
        ask_for(SIGINT);
        wait();
        commit(&Step { index: 2 });
        recorder.flush().unwrap();
        process::exit(OWN_CODE);
    });
    for (case, (_, ended)) in ends.iter().enumerate() {
        assert_eq!((ended.status.code(), ended.steps()), (Some(OWN_CODE), vec![1, 2]), "case {case}");
        assert!(ended.left_only_the_file());
    }
}

#[test]
fn a_handler_that_ends_the_process_at_once_finds_the_file_written() {
    extern "C" fn exit_at_once(_: c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel gives a handler with `SA_SIGINFO` a valid pointer.
        unsafe { libc::_exit(if (*info).si_signo == SIGTERM { OWN_CODE } else { 1 }) }
    }
    let exiting = || install(SIGTERM, exit_at_once as *const () as usize, libc::SA_SIGINFO);
    let dying = || drop(signal_hook::flag::register_conditional_default(SIGTERM, Arc::new(true.into())));
    let (exits, dies): (fn(), fn()) = (exiting, dying);
    let cases = [(exits, true, None), (exits, false, None), (dies, true, Some(SIGTERM)), (dies, false, Some(SIGTERM))];
    let ends = run_each(cases, |(install, is_installed_first, _)| {
        let (recorder, ()) = started_with(is_installed_first, install);
        // The writer thread looks for new handlers between two requests.
        (0..2).for_each(|_| recorder.flush().unwrap());
        commit(&Step { index: 2 });
        ask_for(SIGTERM);
        wait_for_the_end()
    });
    for ((.., signal), ended) in ends {
        assert_eq!((ended.status.signal(), ended.status.code()), (signal, signal.is_none().then_some(OWN_CODE)));
        assert_eq!(ended.steps(), [1, 2]);
    }
}

#[test]
fn a_second_ctrl_c_ends_a_program_that_handles_only_the_first() {
    let ended = run(|| {
        let (recorder, ()) =
            started_with(true, || install(SIGINT, take_note as *const () as usize, libc::SA_RESETHAND));
        raise(SIGINT);
        assert!(has_come());
        (0..2).for_each(|_| recorder.flush().unwrap());
        commit(&Step { index: 2 });
        ask_for(SIGINT);
        wait_for_the_end()
    });
    assert_eq!((ended.status.signal(), ended.steps()), (Some(SIGINT), vec![1, 2]));
}

#[test]
fn the_file_follows_a_shutdown_that_is_killed() {
    let ended = run(|| {
        let _recorder = started_with(true, || install(SIGTERM, take_note as *const () as usize, 0));
        raise(SIGTERM);
        commit(&Step { index: 2 });
        wait_until(|| read_file::<Step>(FILE).len() == 2);
        raise(SIGKILL);
    });
    assert_eq!((ended.status.signal(), ended.steps()), (Some(SIGKILL), vec![1, 2]));
}

#[test]
fn an_ignored_signal_stays_so_and_a_stop_puts_the_actions_back() {
    let ended = run(|| {
        install(SIGHUP, libc::SIG_IGN, 0);
        install(SIGINT, take_note as *const () as usize, 0);
        let before = [SIGHUP, SIGINT, SIGTERM].map(handler_of);
        let recorder = started();
        raise(SIGHUP);
        assert!(handler_of(SIGHUP) == libc::SIG_IGN && !Path::new(FILE).exists());
        recorder.stop().unwrap();
        assert_eq!([SIGHUP, SIGINT, SIGTERM].map(handler_of), before);
    });
    assert!(ended.status.success() && ended.steps() == [1]);
}

#[test]
fn a_forked_child_ends_without_touching_its_parents_recording() {
    let ended = run(|| {
        let recorder = started();
        let own = || {
            let _own = builder().start("child.jfr").unwrap();
            commit(&Step { index: 9 });
            raise(SIGTERM);
            wait_for_the_end()
        };
        let ends: [(fn(), _); 3] = [(|| (), None), (|| raise(SIGTERM), Some(SIGTERM)), (own, Some(SIGTERM))];
        for (end, signal) in ends {
            let mut status = 0;
            // SAFETY: the child only ends, and the pointer is to a live value.
            unsafe {
                match libc::fork() {
                    0 => {
                        end();
                        libc::exit(0)
                    }
                    child => libc::waitpid(child, &raw mut status, 0),
                }
            };
            assert_eq!(ExitStatus::from_raw(status).signal(), signal);
            assert!(!Path::new(FILE).exists() && recorder.repository().unwrap().exists());
        }
        assert_eq!(read_file::<Step>("child.jfr"), [Step { index: 9 }]);
        commit(&Step { index: 2 });
    });
    assert!(ended.status.success() && ended.steps() == [1, 2]);
}

#[test]
fn a_signal_in_the_middle_of_a_commit_loses_nothing() {
    #[derive(Event)]
    struct Busy {
        #[jfr(pooled)]
        text: String,
    }

    // Its thread spends most of its time in a commit, with a lock that the writer thread needs.
    let ends = run_each([(); 5], |()| {
        let _recorder = started();
        let busy = thread::spawn(|| {
            let event = Busy { text: "x".repeat(100_000) };
            loop {
                commit(&event);
                take_note(0);
            }
        });
        wait_until(has_come);
        // SAFETY: the thread never exits.
        unsafe { libc::pthread_kill(busy.as_pthread_t(), SIGTERM) };
        wait_for_the_end()
    });
    for ((), ended) in ends {
        assert_eq!((ended.status.signal(), ended.steps()), (Some(SIGTERM), vec![1]));
    }
}

#[derive(Event)]
#[jfr(period = "10 ms")]
struct Turn;

/// A recorder that has flushed one step, and whose writer thread then runs `hook`.
fn with_hook(hook: fn()) -> Recorder {
    let (begin, begun) = mpsc::channel();
    let recorder = builder().periodic(move || begun.try_recv().map(|()| hook()).map_or(Turn, |()| Turn));
    let recorder = recorder.start(FILE).unwrap();
    commit(&Step { index: 1 });
    recorder.flush().unwrap();
    begin.send(()).unwrap();
    recorder
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_on_the_writer_thread_ends_the_process() {
    let ended = run(|| {
        let _recorder = with_hook(|| {
            commit(&Step { index: 2 });
            raise(SIGTERM);
        });
        wait_for_the_end()
    });
    assert_eq!((ended.status.signal(), ended.steps()), (Some(SIGTERM), vec![1, 2]));
}

#[test]
fn a_stuck_writer_thread_does_not_hang_the_process() {
    let stuck = || {
        ask_for(SIGTERM);
        wait_for_the_end()
    };
    let cases: [(fn(), _); 2] = [(stuck, SIGTERM), (|| process::abort(), SIGABRT)];
    let ends = run_each(cases, |(hook, _)| {
        let _recorder = with_hook(hook);
        wait_for_the_end()
    });
    for ((_, signal), ended) in ends {
        assert_eq!((ended.status.signal(), ended.steps()), (Some(signal), vec![1]));
    }
}

#[test]
#[cfg(native)]
fn the_samplers_hand_in_what_they_have() {
    use jfrkit_format_spec::jdk::ExecutionSample;

    let ended = run(|| {
        let _recorder = builder().sampling(jfrkit_encoder::Sampling::default()).start(FILE).unwrap();
        crate::sampler::burn(std::time::Duration::from_millis(100));
        raise(SIGTERM);
        wait_for_the_end()
    });
    assert_eq!(ended.status.signal(), Some(SIGTERM));
    assert!(read_file::<ExecutionSample>(ended.folder.path().join(FILE)).len() >= 2);
}

#[test]
fn a_panic_is_recorded_without_secrets_and_only_a_failure_is_marked() {
    #[derive(Event)]
    #[jfr(name = "rust.Panic")]
    struct Panic {
        message: String,
    }

    #[derive(Event)]
    #[jfr(name = "jdk.Shutdown")]
    struct Shutdown {
        reason: String,
    }

    let ended = run_each([None, Some("Panic"), Some("Abort")], |reason| {
        let _recorder = started();
        let fail = || panic!(r#"no Login {{ password: "hunter2" }}"#);
        match reason {
            Some("Panic") => fail(),
            _ => drop(std::panic::catch_unwind(fail)),
        }
        if reason.is_some() {
            process::abort();
        }
    });
    for (reason, ended) in ended {
        let path = ended.folder.path().join(FILE);
        assert_eq!(read_file::<Panic>(&path)[0].message, r#"no Login { password: "<redacted>" }"#);
        assert_eq!(read_file::<Shutdown>(&path).first().map(|it| &*it.reason), reason);
    }
}
