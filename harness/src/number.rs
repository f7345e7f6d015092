//! Number rules that recordings depend on. They follow JavaScript, where Gaston runs.

use serde_json::Value;

/// The largest integer that a double holds exactly, 2^53 - 1.
pub const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// `value` as an integer, however it is written: `12`, `12.0` and `1.2e1` are the same.
pub fn integer(value: &Value) -> Option<i64> {
    let number = value.as_f64()?;
    (number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER as f64).then_some(number as i64)
}

/// The exact value of `x` rounded to `decimals` places, with ties going up.
pub fn round(x: f64, decimals: u8) -> f64 {
    // Formatting sends ties to the even digit. A double is a tie only if it is an odd
    // multiple of 2^-(decimals + 1).
    let is_tie = (x * 2f64.powi(i32::from(decimals) + 1)).rem_euclid(2.0) == 1.0;
    let x = if is_tie { x.next_up() } else { x };
    format!("{x:.*}", usize::from(decimals)).parse().unwrap_or(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exact_ties_go_up() {
        assert_eq!(round(1.0 / 32.0, 4), 0.0313);
        assert_eq!(round(1.005, 2), 1.0);
        assert_eq!(round(0.1 + 0.2, 8), 0.3);
    }
}
