use std::sync::{Arc, TryLockError, mpsc};
use std::thread;
use std::time::Duration;

use jfrkit_encoder::sync::{Condvar, Mutex, RwLock, thread_dump};
use jfrkit_encoder::{Recorded, Recorder};
use jfrkit_fixtures::jdk;
use jfrkit_format_spec::jdk::{JavaMonitorEnter, ThreadDump};

use crate::process::{alone, dumped, functions, settings_of, spawn_named, thread_name, wait_until};
use crate::support::{JDKS, read, run_example};

/// A thread `holder` takes a lock, lets it go once a thread `waiter` has waited for it, and exits.
fn contend<G: 'static, H: 'static>(hold: fn() -> G, wait: fn() -> H) {
    let (locked, is_locked) = mpsc::channel();
    let holder = spawn_named("holder", move || {
        let _guard = hold();
        locked.send(()).unwrap();
        wait_until(|| thread_dump().contains("waiting to lock"));
        thread::sleep(Duration::from_millis(20));
    });
    is_locked.recv().unwrap();
    spawn_named("waiter", move || take_and_release(wait)).join().unwrap();
    holder.join().unwrap();
}

#[inline(never)]
fn take_and_release<H>(take: fn() -> H) {
    drop(take());
    // Rules out a tail call, which would leave no frame.
    std::hint::black_box(());
}

static MUTEX: Mutex<u8> = Mutex::new(0);
static RWLOCK: RwLock<[u8; 2]> = RwLock::new([0; 2]);

#[test]
fn the_waiter_records_the_lock_and_its_previous_owner() {
    alone(|_| {
        let recorder = Recorder::builder().lock_threshold(Duration::ZERO).start_in_memory().unwrap();
        drop((MUTEX.lock(), RWLOCK.write()));
        contend(|| MUTEX.lock(), || MUTEX.lock());
        contend(|| RWLOCK.write(), || RWLOCK.read());
        contend(|| RWLOCK.read(), || RWLOCK.write());
        contend(|| RWLOCK.write(), || RWLOCK.write());

        let events = read::<Recorded<JavaMonitorEnter>>(&dumped(&recorder));
        let (mutex, rwlock) =
            (("Mutex<u8>", (&raw const MUTEX).addr()), ("RwLock<[u8; 2]>", (&raw const RWLOCK).addr()));
        let locks =
            events.iter().map(|it| (it.event.monitor_class.as_ref().unwrap().name(), it.event.address as usize));
        assert_eq!(locks.collect::<Vec<_>>(), [mutex, rwlock, rwlock, rwlock]);
        for event in &events {
            assert_eq!((thread_name(event), event.event.previous_owner.as_ref().unwrap().name()), ("waiter", "holder"));
            assert!(event.duration >= Duration::from_millis(19));
            // Only the test's closure, where it is not inlined, lies above.
            let stack = functions(event.stack_trace.as_ref().unwrap());
            let first = stack.iter().find(|name| !name.contains("closure") && !name.starts_with("call_once"));
            assert!(first.unwrap().starts_with("take_and_release"), "{stack:?}");
        }
    });
}

#[test]
fn the_threshold_bounds_the_volume() {
    alone(|_| {
        let recorder = Recorder::builder().lock_threshold(Duration::from_secs(3600)).start_in_memory().unwrap();
        contend(|| MUTEX.lock(), || MUTEX.lock());
        let bytes = dumped(&recorder);
        assert_eq!(read::<JavaMonitorEnter>(&bytes), []);
        assert_eq!(
            settings_of(&bytes, "jdk.JavaMonitorEnter"),
            ["enabled=true", "threshold=3600 s", "stackTrace=true"]
        );
    });
}

#[test]
fn a_dump_lists_what_each_thread_holds_and_waits_for() {
    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        let (released, line) = (Mutex::new(()), line!());
        let (first, _second, _third) = (released.lock(), MUTEX.lock(), RWLOCK.read());
        drop(first);
        spawn_named("blocked\n", || drop(MUTEX.lock()));
        spawn_named("sleeping", || {
            Condvar::new().wait_while(Mutex::new(true).lock().unwrap(), |asleep| *asleep).is_ok()
        });
        wait_until(|| ["waiting to lock", "waiting on"].iter().all(|text| thread_dump().contains(text)));

        let dump = read::<ThreadDump>(&dumped(&recorder)).remove(0).result;
        let block =
            |name: &str| dump.split("\n\n").find(|block| block.starts_with(name)).unwrap().split_once('\n').unwrap().1;
        let (mutex, rwlock, line) = ((&raw const MUTEX).addr(), (&raw const RWLOCK).addr(), line + 1);
        let holding = format!(
            "   java.lang.Thread.State: RUNNABLE\n\
             \tat locks.read(locks.rs:{line})\n\t- locked <{rwlock:#018x}> (a RwLock<[u8; 2]>)\n\
             \tat locks.lock(locks.rs:{line})\n\t- locked <{mutex:#018x}> (a Mutex<u8>)"
        );
        assert_eq!(block("\"locks::"), holding);
        assert!(block("\"blocked \" #").starts_with("   java.lang.Thread.State: BLOCKED (on object monitor)"));
        assert!(block("\"blocked \" #").ends_with(&format!("- waiting to lock <{mutex:#018x}> (a Mutex<u8>)")));
        assert!(block("\"sleeping\"").contains("WAITING") && !block("\"sleeping\"").contains("locked"));
        assert!(
            dump.lines().next().unwrap().len() == 19 && dump.lines().nth(1).unwrap().starts_with("Full thread dump")
        );
    });
}

#[test]
fn the_locks_behave_as_the_standard_ones() {
    let (mutex, rwlock): (Arc<Mutex<[u8]>>, _) = (Arc::new(Mutex::new([1, 2])), RwLock::from(5));
    let guards = (mutex.lock().unwrap(), rwlock.read().unwrap(), rwlock.try_read().unwrap());
    assert!(matches!(
        (mutex.try_lock(), rwlock.try_write()),
        (Err(TryLockError::WouldBlock), Err(TryLockError::WouldBlock))
    ));
    assert_eq!(
        format!("{mutex:?} {:?} {}", guards.0, guards.1),
        "Mutex { data: <locked>, poisoned: false, .. } [1, 2] 5"
    );
    drop(guards);

    let poison = || {
        let _guards = (mutex.lock(), rwlock.write());
        std::panic::resume_unwind(Box::new(()))
    };
    std::panic::catch_unwind(poison).unwrap_or(());
    assert!(mutex.is_poisoned() && matches!(mutex.try_lock(), Err(TryLockError::Poisoned(_))));
    assert_eq!(*mutex.lock().unwrap_err().into_inner(), [1, 2]);
    mutex.clear_poison();
    assert!(mutex.lock().is_ok());
    assert_eq!(rwlock.into_inner().unwrap_err().into_inner(), 5);

    let (count, changed) = (Mutex::new(0), Condvar::new());
    assert!(changed.wait_timeout(count.lock().unwrap(), Duration::ZERO).unwrap().1.timed_out());
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..1000).for_each(|_| *count.lock().unwrap() += 1);
                changed.notify_all();
            });
        }
        let waited = changed.wait_timeout_while(count.lock().unwrap(), Duration::from_secs(600), |count| *count < 4000);
        assert!(!waited.unwrap().1.timed_out());
    });
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_contention_example() {
    let (path, _) = run_example("contention", &[]);
    for (version, jdk) in JDKS.into_iter().map(|version| (version, jdk(version))) {
        let text = jdk.jfr(&["print"], &path);
        let expected =
            ["previousOwner = \"holder\"", "eventThread = \"waiter\"", "Full thread dump", "- waiting to lock <0x"];
        assert!(expected.iter().all(|line| text.contains(line)), "JDK {version}:\n{text}");
        assert!(jdk.jfr(&["print", "--json"], &path).contains("Mutex<contention::Vault>"));
    }
}
