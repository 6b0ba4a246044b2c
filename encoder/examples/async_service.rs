//! A tokio service in which `blocking_route` sleeps on the executor, and so holds up the other routes.
//!
//! `cargo run --release -p jfrkit-encoder --features tracing --example async_service -- OUT.jfr`, and then
//! `jfrkit report OUT.jfr` or `jfrkit query async_service.request OUT.jfr --by route --show 'count,max(duration)'`.

use std::error::Error;
use std::hint::black_box;
use std::time::Duration;

use jfrkit_encoder::{Recorder, TracingLayer};
use tracing::{Instrument, info_span};
use tracing_subscriber::prelude::*;

const REQUESTS: u32 = 300;
const BACKEND_LATENCY: Duration = Duration::from_millis(80);

async fn waiting_route() {
    tokio::time::sleep(BACKEND_LATENCY).await;
}

async fn computing_route() {
    black_box((0..black_box(20_000_u64)).map(black_box).sum::<u64>());
}

async fn blocking_route() {
    std::thread::sleep(BACKEND_LATENCY);
}

async fn handle(route: &str) {
    match route {
        "/blocking" => blocking_route().instrument(info_span!("blocking_route")).await,
        "/computing" => computing_route().instrument(info_span!("computing_route")).await,
        _ => waiting_route().instrument(info_span!("waiting_route")).await,
    }
}

async fn serve() -> Result<(), tokio::task::JoinError> {
    let mut requests = Vec::new();
    for number in 0..REQUESTS {
        let route = if number % 10 == 0 { "/blocking" } else { ["/waiting", "/computing"][number as usize % 2] };
        requests.push(tokio::spawn(handle(route).instrument(info_span!("request", route, number))));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    for request in requests {
        request.await?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: async_service OUT.jfr")?;
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(TracingLayer::new()))?;
    let recorder = Recorder::builder().wall_sampling(Duration::from_millis(20)).start(path)?;
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_time().build()?.block_on(serve())?;
    recorder.stop()?;
    Ok(())
}
