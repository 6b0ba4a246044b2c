//! What the derive says about mistakes.

#[test]
#[cfg(feature = "derive")]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
