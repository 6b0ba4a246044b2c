//! Generates the types of the `custom_events` example. The library itself needs no build step.

fn main() -> Result<(), jfrkit_codegen::Error> {
    jfrkit_codegen::generate("examples/shop.toml")
}
