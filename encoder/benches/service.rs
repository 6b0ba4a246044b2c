//! The throughput of a saturated axum service with a default recorder, beside none and beside pprof-rs.
//!
//! `cargo bench -p jfrkit-encoder --features tracing --bench service [-- ROUNDS]`. The modes take turns in one process,
//! which also makes the load, so that a drift of the machine's speed meets them all alike.

use std::alloc::System;
use std::any::Any;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use axum::{Json, Router, extract, routing::get};
use jfrkit_encoder::{Recorder, SamplingAllocator, TracingLayer};
use tracing::{Instrument, info_span};
use tracing_subscriber::prelude::*;

#[global_allocator]
static ALLOCATOR: SamplingAllocator = SamplingAllocator::new(System);

const DEFAULT_ROUNDS: usize = 30;
/// A sampler's first stacks are the dearest.
const SETTLING: Duration = Duration::from_millis(1200);
/// One whole interval between flushes.
const MEASURING: Duration = Duration::from_secs(1);
const CONNECTIONS: usize = 32;
const ARTICLES_OF_AN_ANSWER: u32 = 20;

static ANSWERS: AtomicU64 = AtomicU64::new(0);
static HAS_SPANS: AtomicBool = AtomicBool::new(false);

#[derive(serde::Serialize)]
struct Article {
    id: u32,
    name: String,
}

async fn articles(extract::Path(id): extract::Path<u32>) -> Json<Vec<Article>> {
    let list =
        async { (id..id + ARTICLES_OF_AN_ANSWER).map(|id| Article { id, name: format!("article {id}") }).collect() };
    Json(match HAS_SPANS.load(Ordering::Relaxed) {
        false => list.await,
        true => list.instrument(info_span!("request", route = "/articles", id)).await,
    })
}

fn make_load(address: SocketAddr) {
    let mut sockets = [(); CONNECTIONS].map(|()| TcpStream::connect(address).unwrap());
    let mut answer = [0; 4096];
    loop {
        sockets.iter_mut().for_each(|it| it.write_all(b"GET /articles/7 HTTP/1.1\r\nHost: shop\r\n\r\n").unwrap());
        for socket in &mut sockets {
            let mut len = 0;
            while !answer[..len].ends_with(b"]") {
                len = socket.read(&mut answer).unwrap();
                assert!(len > 0, "the server has hung up");
            }
        }
        ANSWERS.fetch_add(CONNECTIONS as u64, Ordering::Relaxed);
    }
}

struct Mode {
    name: &'static str,
    has_spans: bool,
    start: fn(&Path) -> Box<dyn Any>,
}

fn recorder(path: &Path) -> Box<dyn Any> {
    Box::new(Recorder::builder().start(path).unwrap())
}

const MODES: &[Mode] = &[
    Mode { name: "no recorder", has_spans: false, start: |_| Box::new(()) },
    Mode { name: "recorder", has_spans: false, start: recorder },
    #[cfg(target_os = "linux")]
    Mode { name: "pprof-rs, 100 Hz", has_spans: false, start: |_| Box::new(pprof::ProfilerGuard::new(100).unwrap()) },
    Mode { name: "spans, no recorder", has_spans: true, start: |_| Box::new(()) },
    Mode { name: "spans, recorder", has_spans: true, start: recorder },
];

fn answers_a_second(mode: &Mode) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    HAS_SPANS.store(mode.has_spans, Ordering::Relaxed);
    let _running = (mode.start)(&folder.path().join("service.jfr"));
    thread::sleep(SETTLING);
    let (before, began) = (ANSWERS.load(Ordering::Relaxed), Instant::now());
    thread::sleep(MEASURING);
    (ANSWERS.load(Ordering::Relaxed) - before) as f64 / began.elapsed().as_secs_f64()
}

fn main() {
    let rounds = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(DEFAULT_ROUNDS);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(TracingLayer::new())).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(axum::serve(listener, Router::new().route("/articles/{id}", get(articles))).into_future());
    for _ in 0..thread::available_parallelism().unwrap().get() {
        thread::spawn(move || make_load(address));
    }

    // It serves until the process ends, as the load does.
    std::mem::forget(runtime);

    let mut rates = vec![Vec::new(); MODES.len()];
    for round in 0..rounds {
        for place in (0..MODES.len()).map(|place| (place + round) % MODES.len()) {
            rates[place].push(answers_a_second(&MODES[place]));
        }
    }
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    for (mode, own) in MODES.iter().zip(&rates) {
        let base = &rates[MODES.iter().position(|it| it.has_spans == mode.has_spans).unwrap()];
        let losses = Vec::from_iter(own.iter().zip(base).map(|(own, base)| 100.0 * (base / own).ln()));
        let variance = mean(&Vec::from_iter(losses.iter().map(|it| (it - mean(&losses)).powi(2))));
        let margin = 2.0 * (variance / rounds as f64).sqrt();
        println!("{:<20} {:>7.0} answers/s, {:>5.1}% ± {margin:.1} lost", mode.name, mean(own), mean(&losses));
    }
}
