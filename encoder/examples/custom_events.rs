//! Writes 1,000 `shop.Order` events, declared in `shop.toml`, over several chunks. The bytes are the same each time.
//!
//! `cargo run --release -p jfrkit-encoder --example custom_events -- OUT.jfr`

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use jfrkit_encoder::{Context, Method, StackFrame, StackTrace, Thread, Writer};

mod shop {
    jfrkit_encoder::include_events!("shop");
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: custom_events OUT.jfr")?;
    let mut writer = Writer::create(path)?.max_chunk_size(16 << 10);

    let threads = [Thread::new("checkout-1", 101), Thread::new("checkout-2", 102)];
    let frame = |module, function, line| StackFrame::new(Method::new(module, function), Some(line));
    let stacks = [("shop::web", "post_order", 58), ("shop::batch", "import", 23)].map(|(module, function, line)| {
        StackTrace::new([frame("shop::orders", "place", 112), frame(module, function, line), frame("shop", "main", 9)])
    });
    let customers = [("Corner Café", true), ("Harbour Books", false), ("Mill Bakery", false)]
        .map(|(name, premium)| Arc::new(shop::Customer { name: name.into(), premium }));

    let opening = UNIX_EPOCH + Duration::from_secs(1_700_000_000);
    for index in 0..1_000_u32 {
        let order = shop::Order {
            order_id: u64::from(index) + 1,
            sku: format!("SKU-{:03}", index % 40),
            quantity: (index % 5 + 1) as i32,
            payload: 200 + index * 7 % 900,
            customer: Some(customers[index as usize % 3].clone()),
        };
        let context = Context::at(opening + Duration::from_millis(5) * index)
            .duration(Duration::from_micros(150) * (index % 9 + 1))
            .thread(&threads[index as usize % 2])
            .stack_trace(&stacks[usize::from(index % 4 == 0)]);
        writer.write(&order, context)?;
    }
    writer.finish()?;
    Ok(())
}
