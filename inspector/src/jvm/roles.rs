//! Frames that are no work of the program's, or that belong to another frame.

use super::application::{dispatches, is_platform, is_rust};
use super::names::rust_file;
use super::stacks::{Frame, Origin};

/// The recorder at work: starting, rotating and dumping.
const RECORDER: [&str; 6] = [
    "jdk.jfr.Recording.",
    "jdk.internal.vm.ThreadDumper.",
    "jdk.jfr.internal.PlatformRecord",
    "jdk.jfr.internal.dcmd.",
    "jdk.jfr.internal.periodic.",
    "jfrkit_encoder::recorder::drain",
];

/// Where the C library enters a process or a thread.
const ENTRIES: [&str; 8] =
    ["_start", "__libc_start_main", "__libc_start_call_main", "start_thread", "clone", "clone3", "__clone", "__clone3"];

/// Where a server hands a request or a message to the code that handles it.
const SERVERS: &[&str] = &[
    "<actix_http::h1::dispatcher::",
    "<hyper::proto::",
    "hyper::proto::",
    "com.linecorp.armeria.server.",
    "io.grpc.internal.ServerImpl",
    "io.helidon.webserver.",
    "io.netty.channel.AbstractChannelHandlerContext.invokeChannelRead",
    "io.undertow.server.Connectors.executeRootHandler",
    "io.vertx.core.http.impl.",
    "kafka.server.KafkaApis.handle",
    "org.apache.activemq.broker.TransportConnection.service",
    "org.apache.coyote.AbstractProcessorLight.process",
    "org.apache.http.protocol.HttpService.doService",
    "org.apache.thrift.server.",
    "org.apache.zookeeper.server.FinalRequestProcessor.",
    "org.eclipse.jetty.server.Server.handle",
    "org.eclipse.jetty.server.handler.",
    "org.glassfish.grizzly.http.server.",
    "org.springframework.amqp.rabbit.listener.",
    "org.springframework.jms.listener.",
    "org.springframework.kafka.listener.",
    "sun.net.httpserver.ServerImpl$Exchange.",
];

/// Where a broker's client hands a message to the code that handles it.
const LISTENERS: [&str; 3] = [".onMessage", ".handleDelivery", ".messageArrived"];

/// The loops in which one thread serves many connections, or a whole window, and so must never block.
const EVENT_LOOPS: [&str; 7] = [
    ".NioEventLoop.run",
    ".EpollEventLoop.run",
    ".KQueueEventLoop.run",
    ".SingleThreadIoEventLoop.run",
    "xnio.nio.WorkerThread.run",
    "grizzly.nio.SelectorRunner.run",
    "EventDispatchThread.pumpEvents",
];
/// Their own reads and writes do not block.
const EVENT_LOOP_LIBRARIES: [&str; 4] = ["io.netty.", "org.xnio.", "io.undertow.", "org.glassfish.grizzly."];

const EXECUTORS: [&str; 6] = [
    "tokio::runtime::scheduler::multi_thread::worker",
    "tokio::runtime::scheduler::current_thread",
    "tokio::task::local::",
    "async_executor::",
    "futures_executor::",
    "glommio::executor::",
];

/// Whether a thread of this name only records, or takes `jcmd`'s orders.
pub(crate) fn is_a_thread_of_the_recorder(name: &str) -> bool {
    name.starts_with("JFR ") || name.starts_with("jfrkit-") || name == "Attach Listener"
}

/// Whether all code of a process shares the pool of this name, and counts on its tasks not to block.
pub(crate) fn is_for_computing(pool: &str) -> bool {
    pool.starts_with("ForkJoinPool.commonPool-") || pool == "parallel-*" || pool.starts_with("RxComputation")
}

impl Frame {
    /// Whether the code that this frame calls works for a client.
    pub(crate) fn handles_a_request(&self) -> bool {
        let is_a_listener = LISTENERS.iter().any(|ending| self.name.ends_with(ending));
        dispatches(self) || is_a_listener || SERVERS.iter().any(|prefix| self.name.starts_with(prefix))
    }

    /// Whether this is the loop in which a pool's thread runs one task after another.
    pub(crate) fn runs_tasks(&self) -> bool {
        [
            ".runWorker",
            "QueuedThreadPool.runJob",
            "EnhancedQueueExecutor.safeRun",
            "EnhancedQueueExecutor$ThreadBody.doRunTask",
        ]
        .iter()
        .any(|ending| self.name.ends_with(ending))
    }

    pub(crate) fn is_beyond_the_jdk(&self) -> bool {
        self.origin == Origin::Method && !is_platform(&self.name)
    }

    /// As in `shop.Cart`.
    pub(crate) fn class(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(class, _)| class)
    }

    pub(crate) fn is_an_event_loop(&self) -> bool {
        EVENT_LOOPS.iter().any(|ending| self.name.ends_with(ending))
    }

    /// The library may be shaded into another package.
    pub(crate) fn is_of_an_event_loops_library(&self) -> bool {
        EVENT_LOOP_LIBRARIES.iter().any(|package| self.name.contains(package))
    }

    pub(crate) fn makes_a_throwable(&self) -> bool {
        ["Throwable.<init>", "Throwable.fillInStackTrace", "Exception.<init>", "Error.<init>"]
            .iter()
            .any(|it| self.name.ends_with(it))
    }

    pub(crate) fn is_a_lambda(&self) -> bool {
        self.name.contains(".lambda$") || self.name.contains("$$Lambda")
    }

    pub(crate) fn is_recorder_at_work(&self) -> bool {
        RECORDER.iter().any(|prefix| self.name.starts_with(prefix))
    }

    /// A method or a class of the JDK's recorder.
    pub(crate) fn is_of_the_recorder(&self) -> bool {
        self.name.starts_with("jdk.jfr.")
    }

    /// Our recorder puts the shared object's name before a symbol.
    pub(crate) fn is_process_entry(&self) -> bool {
        let (object, symbol) = self.name.rsplit_once('.').unwrap_or(("", &self.name));
        ENTRIES.contains(&symbol) && (symbol == "_start" || object.is_empty() || object.contains(".so"))
    }

    /// A JVM records no file names, so for its methods this is where the language's convention puts the class.
    pub(crate) fn source_file(&self) -> Option<String> {
        if let Some(file) = rust_file(&self.name) {
            return Some(file.to_owned());
        }
        let is_of_a_class = self.origin == Origin::Method && !is_rust(&self.name) && !self.name.contains(".so.");
        let (class, _) = self.name.rsplit_once('.').filter(|_| is_of_a_class)?;
        let outermost = class.split('$').next().filter(|name| !name.is_empty() && !name.ends_with('.'))?;
        let path = outermost.replace('.', "/");
        Some(path.strip_suffix("Kt").map_or_else(|| format!("{path}.java"), |file| format!("{file}.kt")))
    }

    /// Whether this is a Rust closure that is written in `function`, as `app::run` is in `app.run`.
    pub(crate) fn is_closure_in(&self, function: &Self) -> bool {
        self.name.contains("::") && !self.name.contains('.') && *self.name == function.name.replace('.', "::")
    }

    /// Whether this is the loop in which an async runtime's thread polls one task after another.
    pub(crate) fn polls_tasks(&self) -> bool {
        EXECUTORS.iter().any(|path| self.name.contains(path))
    }
}
