use jfrkit_format_spec::Event;

struct Money;

#[derive(Event)]
#[jfr(write_only)]
struct Payment {
    amount: Money,
}

fn main() {}
