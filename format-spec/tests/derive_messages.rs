//! What the derive says about mistakes.

// One message lists types that could be meant, the JDK's among them.
#[test]
#[cfg(feature = "jdk")]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
