//! An axum service with a slow peer from 3 s to 6 s, a contended `Mutex` from 9 s to 12 s, and a leak throughout.
//!
//! `JFRKIT_RECORD=OUT.jfr cargo run --release -p jfrkit-encoder --features tracing --example troubled_service` prints a
//! port. Request `/checkout`, `/cart` and `/items/7` there for 15 s, press Ctrl-C, and run `jfrkit report OUT.jfr`.

use std::alloc::System;
use std::error::Error;
use std::ops::Range;
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::{Router, routing::get};
use jfrkit_encoder::{Recorder, SamplingAllocator, TracingLayer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tracing::{Instrument, Span, info_span, instrument};
use tracing_subscriber::prelude::*;

#[global_allocator]
static ALLOCATOR: SamplingAllocator = SamplingAllocator::new(System);

const SLOW_PEER: Range<u64> = 3..6;
const CONTENTION: Range<u64> = 9..12;

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
static TOTAL: Mutex<u64> = Mutex::new(0);
static VIEWS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

fn is_time_for(seconds: Range<u64>) -> bool {
    seconds.contains(&STARTED.elapsed().as_secs())
}

async fn play_the_bank(listener: TcpListener) {
    while let Ok((mut socket, _)) = listener.accept().await {
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(if is_time_for(SLOW_PEER) { 400 } else { 5 })).await;
            socket.write_u8(1).await
        });
    }
}

#[instrument(skip_all)]
async fn charge_card(bank: u16) -> std::io::Result<u8> {
    TcpStream::connect(("127.0.0.1", bank)).await?.read_u8().await
}

#[instrument(fields(total))]
async fn cart() -> String {
    let total = *TOTAL.lock().unwrap();
    if total > 0 {
        Span::current().record("total", total);
    }
    total.to_string()
}

fn reprice_carts() {
    loop {
        thread::sleep(Duration::from_millis(50));
        if is_time_for(CONTENTION) {
            let mut total = TOTAL.lock().unwrap();
            *total += 1;
            thread::sleep(Duration::from_millis(400));
        }
    }
}

#[inline(never)]
fn remember_view() {
    VIEWS.lock().unwrap().push(vec![1; 512 << 10]);
}

async fn in_a_span(request: Request, next: Next) -> Response {
    let span = info_span!("request", uri = %request.uri());
    next.run(request).instrument(span).await
}

#[tokio::main(worker_threads = 4)]
async fn main() -> Result<(), Box<dyn Error>> {
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(TracingLayer::new()))?;
    let _recorder = Recorder::from_env()?;

    let (bank, listener) = (TcpListener::bind("127.0.0.1:0").await?, TcpListener::bind("127.0.0.1:0").await?);
    let bank_port = bank.local_addr()?.port();
    tokio::spawn(play_the_bank(bank));
    thread::spawn(reprice_carts);
    let router = Router::new()
        .route("/checkout", get(async move || format!("{:?}", charge_card(bank_port).await)))
        .route("/cart", get(cart))
        .route("/items/{id}", get(async || remember_view()))
        .layer(middleware::from_fn(in_a_span));
    println!("{}", listener.local_addr()?.port());
    Ok(axum::serve(listener, router).await?)
}
