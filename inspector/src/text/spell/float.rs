//! Floating-point numbers as Java spells them.

use std::fmt::LowerExp;

use super::push_integer;

/// The digits of a finite number, without zeros at either end: it is `0.DIGITS` times ten to the `point`.
struct Decimal {
    digits: [u8; 32],
    len: usize,
    point: i32,
}

impl Decimal {
    /// From any plain or scientific spelling, ignoring the sign.
    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let mantissa = mantissa.trim_start_matches('-');
        let whole = mantissa.find('.').unwrap_or(mantissa.len()) as i32;
        let mut decimal = Self { digits: [b'0'; 32], len: 0, point: whole + exponent.parse().unwrap_or(0) };
        for digit in mantissa.bytes().filter(u8::is_ascii_digit) {
            if decimal.len == 0 && digit == b'0' {
                decimal.point -= 1;
            } else {
                decimal.digits[decimal.len] = digit;
                decimal.len += 1;
            }
        }
        decimal.len = decimal.digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        if decimal.len == 0 {
            decimal.point = 1;
        }
        decimal
    }

    fn digit(&self, index: i32) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(b'0')
    }
}

/// Appends an `f32` or `f64` as Java's `toString` does: `0.001`, `9999999.0`, `1.0E7`, `4.9E-324`.
pub(crate) fn push_java_float(out: &mut Vec<u8>, value: impl ryu::Float + LowerExp) {
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format(value);
    if shortest.ends_with(['f', 'N']) {
        return out.extend_from_slice(shortest.replace("inf", "Infinity").as_bytes());
    }
    let mut decimal = Decimal::parse(shortest);
    // Java always has two digits, and takes the nearest pair. That shows only where numbers are sparse.
    if decimal.len == 1 && decimal.point < -36 {
        decimal = Decimal::parse(&format!("{value:.1e}"));
    }
    if shortest.starts_with('-') {
        out.push(b'-');
    }
    let plain = (-2..=7).contains(&decimal.point);
    let point = if plain { decimal.point } else { 1 };
    out.extend((point.min(1) - 1..point).map(|index| decimal.digit(index)));
    out.push(b'.');
    out.extend((point..(decimal.len as i32).max(point + 1)).map(|index| decimal.digit(index)));
    if !plain {
        out.push(b'E');
        push_integer(out, decimal.point - 1);
    }
}

/// `value` with this many decimals, as Java's `%.2f`: the shortest spelling is rounded, with halves away from zero.
pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "NaN".to_owned() } else { value.to_string().replace("inf", "Infinity") };
    }
    let decimal = Decimal::parse(ryu::Buffer::new().format_finite(value));
    let end = decimal.point + decimals as i32;
    // The extra zero in front takes any carry.
    let mut digits: Vec<u8> = (decimal.point.min(1) - 2..end).map(|index| decimal.digit(index)).collect();
    if decimal.digit(end) >= b'5' {
        for digit in digits.iter_mut().rev() {
            *digit = if *digit == b'9' { b'0' } else { *digit + 1 };
            if *digit != b'0' {
                break;
            }
        }
    }
    let digits = String::from_utf8_lossy(&digits);
    let (whole, fraction) = digits
        .strip_prefix('0')
        .unwrap_or(&digits)
        .split_at(digits.len() - decimals - usize::from(digits.starts_with('0')));
    let (sign, point) = (if value.is_sign_negative() { "-" } else { "" }, if decimals > 0 { "." } else { "" });
    format!("{sign}{whole}{point}{fraction}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn java(value: impl ryu::Float + LowerExp) -> String {
        let mut out = Vec::new();
        push_java_float(&mut out, value);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn floats_are_spelled_as_in_java() {
        let spelled = [0.0, -0.0, 0.001, 9.0e-4, 9_999_999.0, 1e7, 120.5, 5e-324, f64::MAX].map(java);
        let expected =
            ["0.0", "-0.0", "0.001", "9.0E-4", "9999999.0", "1.0E7", "120.5", "4.9E-324", "1.7976931348623157E308"];
        assert_eq!(spelled, expected);
        assert_eq!([0.1f32, 1e-45, 1e10].map(java), ["0.1", "1.4E-45", "1.0E10"]);
    }

    #[test]
    fn halves_round_up() {
        let spelled = [(0.125, 2), (1.005, 2), (99.96, 1), (0.0004, 2), (-2.5, 0), (1e21, 1)].map(|(v, d)| fixed(v, d));
        assert_eq!(spelled, ["0.13", "1.01", "100.0", "0.00", "-3", "1000000000000000000000.0"]);
    }
}
