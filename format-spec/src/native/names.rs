//! Native function names in the shape of Java's: viewers show `class.method()`.

/// Splits a demangled name before its last part, outside any brackets. Type arguments stay with their function.
pub(super) fn split(name: &str) -> Option<(&str, &str)> {
    let (bytes, mut depth, mut last) = (name.as_bytes(), 0_usize, None);
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'<' | b'(' | b'[' | b'{' => depth += 1,
            b'>' if at > 0 && bytes[at - 1] == b'-' => {}
            b'>' | b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b':' if depth == 0 && at > 0 && matches!(bytes[at + 1..], [b':', next, ..] if next != b'<') => {
                last = Some(at)
            }
            _ => {}
        }
    }
    last.map(|at| (&name[..at], &name[at + 2..]))
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn splits_before_the_last_part() {
        assert_eq!(split("a::b::c"), Some(("a::b", "c")));
        assert_eq!(split("a::main::{{closure}}"), Some(("a::main", "{{closure}}")));
        assert_eq!(split("<a::B<fn() -> c::D> as e::F>::go"), Some(("<a::B<fn() -> c::D> as e::F>", "go")));
        assert_eq!(split("core::ptr::drop_in_place::<a::B>"), Some(("core::ptr", "drop_in_place::<a::B>")));
        assert_eq!(split("ns::f(std::string const&)"), Some(("ns", "f(std::string const&)")));
        assert_eq!(split("malloc"), None);
    }
}
