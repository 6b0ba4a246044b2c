use jfrkit_format_spec::Event;

#[derive(Event)]
struct TimeInFloat {
    #[jfr(unit = "seconds")]
    wait: f64,
}

#[derive(Event)]
struct PooledNumber {
    #[jfr(pooled)]
    id: u64,
}

#[derive(Event)]
struct LengthOfNumber {
    #[jfr(max_len = 4)]
    id: u64,
}

#[derive(Event)]
struct UnsignedArray {
    bytes: Vec<Box<u8>>,
}

fn main() {}
