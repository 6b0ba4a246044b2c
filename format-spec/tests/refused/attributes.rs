use jfrkit_format_spec::{Event, ValueType};

#[derive(Event)]
#[jfr(name = "my::Event")]
struct BadName;

#[derive(Event)]
#[jfr(name = "a.native.Event")]
struct Keyword;

#[derive(Event)]
#[jfr(lable = "Typo")]
struct UnknownAttribute;

#[derive(Event)]
#[jfr(threshold = "soon")]
struct BadThreshold;

#[derive(Event)]
#[jfr(omit = ["time"])]
struct BadOmit;

#[derive(Event)]
struct BadUnit {
    #[jfr(unit = "furlongs")]
    distance: u32,
}

#[derive(Event)]
struct Reserved {
    duration: u64,
}

#[derive(Event)]
struct Twice {
    order_id: u32,
    #[jfr(name = "orderId")]
    other: u32,
}

#[derive(ValueType)]
struct Cycle {
    children: Vec<Cycle>,
}

#[derive(ValueType)]
struct Empty;

#[derive(Event)]
struct Generic<T> {
    value: T,
}

#[derive(Event)]
enum NotAStruct {}

#[derive(jfrkit_format_spec::ValueType)]
enum WithData {
    Declined(u32),
}

fn main() {}
