//! The ways in which a thread waits.

use super::stacks::Frame;

pub(crate) const MONITOR_ENTER: &str = "jdk.JavaMonitorEnter";
pub(crate) const PARK: &str = "jdk.ThreadPark";
pub(crate) const MONITOR_WAIT: &str = "jdk.JavaMonitorWait";
pub(crate) const SLEEP: &str = "jdk.ThreadSleep";
pub(crate) const SOCKET_READ: &str = "jdk.SocketRead";
pub(crate) const SOCKET_WRITE: &str = "jdk.SocketWrite";
pub(crate) const FILE_READ: &str = "jdk.FileRead";
pub(crate) const FILE_WRITE: &str = "jdk.FileWrite";
pub(crate) const FILE_FORCE: &str = "jdk.FileForce";
pub(crate) const PINNED: &str = "jdk.VirtualThreadPinned";
pub(crate) const THREAD_DUMP: &str = "jdk.ThreadDump";

/// The events of waiting for a lock. A park is one only if its object [is a lock](is_lock_class).
pub(crate) const FOR_LOCKS: [&str; 2] = [MONITOR_ENTER, PARK];

/// All events of waiting: for a lock, a signal, time, a peer or a disk.
pub(crate) const ALL: &[&str] =
    &[MONITOR_WAIT, MONITOR_ENTER, PARK, SLEEP, SOCKET_READ, SOCKET_WRITE, FILE_READ, FILE_WRITE];

/// Where the threads of a pool or a timer wait for their next task.
const AWAITS_A_TASK: [&str; 6] = [
    "ThreadPoolExecutor.getTask",
    "ForkJoinPool.awaitWork",
    "ReferenceQueue.remove",
    ".idleJobPoll",
    "EnhancedQueueExecutor$PoolThreadNode.park",
    "ReservedThread.reservedWait",
];

/// Where a server's first thread stays until the server is told to stop.
const KEEPS_A_SERVER_ALIVE: [&str; 4] =
    ["StandardServer.await", "jetty.server.Server.join", "ServerImpl.awaitTermination", "Quarkus.waitForExit"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    Lock,
    /// For a future, a queue, a condition or a permit.
    Signal,
    Sleep,
    /// For a connection, for any of several channels, or for the end of a child process.
    Listen,
    /// From a socket or a stream.
    Read,
    OtherIo,
}

/// What a thread that waits for others wants of them. Of several in one stack, the earliest here tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Want {
    /// A connection or another object from a pool.
    Loan,
    /// In a full queue.
    Room,
    Permit,
    /// The next thing from a queue.
    Item,
}

/// How the frames end that show it.
const WANTS: [(Want, &[&str]); 4] = [
    (
        Want::Loan,
        &[
            ".getConnection",
            ".borrowObject",
            ".borrow",
            ".leaseConnection",
            ".getPoolEntryBlocking",
            ".checkoutResource",
            "Pool.getResource",
            "Pool.acquire",
            "Pool.get",
        ],
    ),
    (
        Want::Room,
        &[
            "Queue.put",
            "Deque.put",
            "Deque.putLast",
            "Queue.offer",
            "Deque.offer",
            "Sequencer.next",
            ".waitForSpace",
            "BufferPool.allocate",
            "Publisher.submit",
            "Producer.send",
        ],
    ),
    (Want::Permit, &["Semaphore.acquire", "Semaphore.acquireUninterruptibly", "Semaphore.tryAcquire"]),
    (
        Want::Item,
        &[
            "Queue.take",
            "Queue.poll",
            "Deque.take",
            "Deque.poll",
            "Consumer.receive",
            "Channel.dequeue",
            "Barrier.waitFor",
        ],
    ),
];

pub(crate) fn want_of(frame: &Frame) -> Option<Want> {
    WANTS.iter().find(|(_, endings)| endings.iter().any(|ending| frame.name.ends_with(ending))).map(|it| it.0)
}

/// Parts of the frames that show how a thread waits. A lock is taken by parking, so the earlier rows go first.
const MANNERS: [(Manner, &[&str]); 7] = [
    (
        Manner::Listen,
        &["SocketImpl.accept", "ServerSocketChannelImpl.accept", "jni.Socket.accept", "accept4", "TcpListener"],
    ),
    (
        Manner::Listen,
        &[
            ".waitForProcessExit",
            ".waitForReferencePendingList",
            ".takeVirtualThreadListToUnblock",
            "WatchService.poll",
        ],
    ),
    (
        Manner::Listen,
        &[
            "SelectorImpl.doSelect",
            "EPoll.wait",
            "epollWait",
            "epoll_wait",
            "epoll_pwait",
            "kevent",
            "KQueue.poll",
            "jni.Poll.poll",
        ],
    ),
    (
        Manner::Lock,
        &[
            "locks.ReentrantLock",
            "locks.ReentrantReadWriteLock",
            "locks.StampedLock",
            "ObjectMonitor::enter",
            "lock_contended",
            "lock_slow",
        ],
    ),
    (Manner::Sleep, &["Thread.sleep", "nanosleep"]),
    (Manner::Signal, &["Object.wait", "Unsafe.park", "futex_wait", "pthread_cond_", "Condvar"]),
    (Manner::Read, &["socketRead", "SocketImpl.read", "SocketChannelImpl.read", "FileInputStream.read", "recv"]),
];
/// The frames that show it are among so many of the innermost, after those of the kernel and the C library.
const FRAMES_OF_A_WAIT: usize = 24;

/// How a thread with these frames waits, if they tell. The innermost is first.
pub(crate) fn manner_of<'f>(frames: impl Iterator<Item = &'f Frame> + Clone) -> Option<Manner> {
    let frames = frames.take(FRAMES_OF_A_WAIT);
    let shows = |parts: &[&str]| frames.clone().any(|frame| parts.iter().any(|part| frame.name.contains(part)));
    let is_other_io = || frames.clone().any(blocks_in_native) || shows(&["std::net::", "std::fs::", "std::io::"]);
    MANNERS.iter().find(|it| shows(it.1)).map(|it| it.0).or_else(|| is_other_io().then_some(Manner::OtherIo))
}

/// Whether a thread that parks on an object of this class waits for a lock. On anything else, such as a condition or a
/// future, it waits for work.
pub(crate) fn is_lock_class(class: &str) -> bool {
    let name = class.rsplit(['/', '.']).next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    outer.ends_with("Lock") || outer.ends_with("Mutex") || is_semaphore(class)
}

pub(crate) fn is_semaphore(class: &str) -> bool {
    class.rsplit(['/', '.']).next().and_then(|name| name.split('$').next()) == Some("Semaphore")
}

/// Whether a frame, spelled from its class on, is part of how threads wait, and so says nothing of who does.
pub(crate) fn is_waiting_code(frame: &str) -> bool {
    const PREFIXES: [&str; 8] = [
        "java.lang.Object.wait",
        "java.lang.System$",
        "java.lang.VirtualThread.park",
        "java.util.concurrent.Semaphore",
        "java.util.concurrent.locks.",
        "jdk.internal.misc.Unsafe.park",
        "jdk.internal.misc.VirtualThreads.park",
        "sun.misc.Unsafe.park",
    ];
    PREFIXES.iter().any(|prefix| frame.starts_with(prefix))
}

pub(crate) fn awaits_a_task(frame: &Frame) -> bool {
    AWAITS_A_TASK.iter().any(|ending| frame.name.ends_with(ending))
        || frame.name.starts_with("tokio::runtime::") && frame.name.contains("park")
}

pub(crate) fn keeps_a_server_alive(frame: &Frame) -> bool {
    KEEPS_A_SERVER_ALIVE.iter().any(|ending| frame.name.ends_with(ending))
}

/// Whether a thread whose innermost frame is this native method waits for the operating system, and does not compute.
pub(crate) fn blocks_in_native(frame: &Frame) -> bool {
    const PREFIXES: [&str; 9] = [
        "org.apache.tomcat.jni.",
        "java.io.",
        "java.lang.Process",
        "java.lang.UNIXProcess",
        "java.lang.ref.",
        "java.net.",
        "sun.nio.",
        "sun.awt.",
        "io.netty.channel.",
    ];
    PREFIXES.iter().any(|prefix| frame.name.starts_with(prefix)) || is_waiting_code(&frame.name)
}
