//! Resource quantities, such as `250m` and `1.5Gi`. Text that is not a quantity passes through unchanged.

use serde_json::Value;

use crate::go_json;

const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANO: i32 = -9;
const MILLI: i32 = -3;

/// The text that Go prints after parsing this.
pub(super) fn reprint(value: &Value) -> String {
    let text = text_of(value);
    Written::parse(&text).filter(|written| !written.is_kept_as_typed()).and_then(Written::canonical).unwrap_or(text)
}

/// The same text for all spellings of one amount, rounded up to thousandths as the API server does.
pub(super) fn comparable(value: &Value) -> String {
    let text = text_of(value);
    let plain = |written: Written<'_>| {
        let Amount { digits, exponent } = written.amount()?.rounded_up(MILLI);
        Some(format!("{}{digits}e{exponent}", written.sign))
    };
    Written::parse(&text).and_then(plain).unwrap_or(text)
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => "0".to_owned(),
        Value::String(text) => text.trim().to_owned(),
        number => {
            let mut text = Vec::new();
            go_json::write(&mut text, number);
            String::from_utf8_lossy(&text).into_owned()
        }
    }
}

#[derive(Clone, Copy)]
struct Written<'a> {
    sign: &'a str,
    /// Without leading zeros, but at least `0`.
    whole: &'a str,
    fraction: &'a str,
    suffix: Suffix,
}

#[derive(Clone, Copy)]
enum Suffix {
    /// `k`, `m` and so on, as a power of ten.
    Decimal(i32),
    /// `e3` and so on.
    Exponent(i32),
    /// `Ki`, `Mi` and so on, as a power of 1024.
    Binary(u32),
}

/// `digits × 10^exponent`.
#[derive(Clone, Copy)]
struct Amount {
    digits: u128,
    exponent: i32,
}

impl<'a> Written<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let split_digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
        let sign = if text.starts_with('-') { "-" } else { "" };
        Some(Self { sign, whole, fraction, suffix: Suffix::parse(suffix)? })
    }

    /// Go keeps the original text when a quick and inexact test says that it is canonical already.
    fn is_kept_as_typed(&self) -> bool {
        let digits = format!("{}{}", self.whole, self.fraction);
        match self.suffix {
            Suffix::Binary(power) => {
                let fits = self.fraction.is_empty() && digits.len() + 3 * power as usize <= 14;
                fits && digits.parse::<u64>().is_ok_and(|number| number % 8 != 0)
            }
            Suffix::Decimal(exponent) | Suffix::Exponent(exponent) => {
                let scale = i64::from(exponent) - self.fraction.len() as i64;
                let fits = digits.len() <= 18 && scale >= NANO.into();
                fits && scale % 3 == 0 && !digits.ends_with("000") && !digits.starts_with('0')
            }
        }
    }

    fn amount(&self) -> Option<Amount> {
        let digits: u128 = format!("{}{}", self.whole, self.fraction).parse().ok()?;
        let places = i32::try_from(self.fraction.len()).ok()?;
        Some(match self.suffix {
            Suffix::Binary(power) => Amount { digits: digits.checked_mul(1024_u128.pow(power))?, exponent: -places },
            Suffix::Decimal(exponent) | Suffix::Exponent(exponent) => Amount { digits, exponent: exponent - places },
        })
    }

    fn canonical(self) -> Option<String> {
        let amount = self.amount()?.rounded_up(NANO);
        if amount.digits == 0 {
            return Some("0".to_owned());
        }
        let unsigned = match (self.suffix, amount.as_integer()) {
            (Suffix::Binary(_), Some(bytes @ 1024..)) => in_powers_of_1024(bytes.min(i64::MAX as u128)),
            (suffix, _) => amount.in_powers_of_1000(matches!(suffix, Suffix::Exponent(_)))?,
        };
        Some(format!("{}{unsigned}", self.sign))
    }
}

impl Suffix {
    fn parse(text: &str) -> Option<Self> {
        let decimal = (NANO..).step_by(3).zip(DECIMAL_SUFFIXES).find(|(_, suffix)| *suffix == text);
        let binary = (0..).zip(BINARY_SUFFIXES).find(|(_, suffix)| *suffix == text);
        match (decimal, binary) {
            (Some((exponent, _)), _) => Some(Self::Decimal(exponent)),
            (_, Some((power, _))) => Some(Self::Binary(power)),
            _ => Some(Self::Exponent(text.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into())),
        }
    }
}

impl Amount {
    /// Rounded away from zero to a multiple of `10^finest`, and without trailing zeros.
    fn rounded_up(mut self, finest: i32) -> Self {
        if self.digits == 0 {
            return Self { digits: 0, exponent: 0 };
        }
        while self.exponent < finest || self.digits.is_multiple_of(10) {
            self = Self { digits: self.digits.div_ceil(10), exponent: self.exponent + 1 };
        }
        self
    }

    fn as_integer(self) -> Option<u128> {
        self.digits.checked_mul(10_u128.checked_pow(self.exponent.try_into().ok()?)?)
    }

    fn in_powers_of_1000(self, as_exponent: bool) -> Option<String> {
        let spare = self.exponent.rem_euclid(3);
        let (digits, exponent) = (Self { exponent: spare, ..self }.as_integer()?, self.exponent - spare);
        if as_exponent && exponent != 0 {
            return Some(format!("{digits}e{exponent}"));
        }
        Some(format!("{digits}{}", DECIMAL_SUFFIXES.get(usize::try_from((exponent - NANO) / 3).ok()?)?))
    }
}

fn in_powers_of_1024(bytes: u128) -> String {
    let power = bytes.trailing_zeros() / 10;
    format!("{}{}", bytes >> (10 * power), BINARY_SUFFIXES[power as usize])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prints_as_go_does() {
        for (typed, printed) in [
            ("0.250", "250m"),
            ("1.500", "1.500"),
            ("+1", "+1"),
            ("2E9", "2E9"),
            ("1000m", "1"),
            ("1.5Gi", "1536Mi"),
            ("0.1Gi", "107374182400m"),
            ("0.5Ki", "512"),
            ("1e10", "10e9"),
            ("0.0000000001", "1n"),
            ("-0.5", "-500m"),
            ("99999Ei", "9223372036854775807"),
            ("lots", "lots"),
        ] {
            assert_eq!(reprint(&json!(typed)), printed);
        }
    }

    #[test]
    fn equal_amounts_compare_equal() {
        for (left, right) in [(json!(0.5), json!("500m")), (json!("1Ki"), json!(1024)), (json!("100u"), json!("1m"))] {
            assert_eq!(comparable(&left), comparable(&right));
        }
        assert_ne!(comparable(&json!("1Gi")), comparable(&json!("1G")));
    }
}
