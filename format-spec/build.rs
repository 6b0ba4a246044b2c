//! Generates the JDK's event types that the enabled features ask for.

#[cfg(not(feature = "generated"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "generated")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::path::Path;

    println!("cargo::rerun-if-changed=jdk.toml");
    let mut metadata = jfrkit_codegen::load(Path::new("jdk.toml"))?;
    metadata.retain_events(|event| match event.category.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["Java Application" | "Java Development Kit", ..] => cfg!(feature = "jdk-application"),
        ["Java Virtual Machine", "GC", ..] => cfg!(feature = "jdk-gc"),
        ["Java Virtual Machine", "Profiling", ..] => cfg!(feature = "jdk-profiling"),
        _ => cfg!(feature = "jdk-runtime"),
    });
    let target = Path::new(&std::env::var("OUT_DIR")?).join("jdk.rs");
    Ok(std::fs::write(target, jfrkit_codegen::to_rust(&metadata, true))?)
}
