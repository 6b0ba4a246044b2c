//! Chooses the platform code, and generates the types of the `custom_events` example.

use std::env;

fn main() -> Result<(), jfrkit_codegen::Error> {
    let target = |key: &str| env::var(format!("CARGO_CFG_{key}")).unwrap_or_default();
    let is_supported = target("TARGET_OS") == "linux"
        && matches!(&*target("TARGET_ARCH"), "x86_64" | "aarch64")
        && (target("TARGET_POINTER_WIDTH"), target("TARGET_ENDIAN")) == ("64".into(), "little".into());
    println!("cargo::rustc-check-cfg=cfg(native)");
    // JFRKIT_PORTABLE builds the code for other platforms, so that it can be tested on Linux.
    println!("cargo::rerun-if-env-changed=JFRKIT_PORTABLE");
    if is_supported && env::var_os("JFRKIT_PORTABLE").is_none() {
        println!("cargo::rustc-cfg=native");
    }
    jfrkit_codegen::generate("examples/shop.toml")
}
