use jfrkit_format_spec::{Event, ValueType};

#[derive(Event)]
struct TwoNulls {
    limit: Option<Box<Option<u32>>>,
}

#[derive(Event)]
struct TwoNullsInArray {
    limits: Vec<Option<Option<i32>>>,
}

#[derive(ValueType)]
struct Point {
    x: i32,
}

#[derive(Event)]
struct Holes {
    points: Vec<Option<Point>>,
}

fn main() {}
