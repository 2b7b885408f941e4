//! The numbers of a file, read without rounding.

use exact::integer::IBig;

use crate::numbers::{Exact, reduced};

/// The most characters in a number, and the largest power of ten. Floats end at 10³⁰⁸.
const LONGEST: usize = 2000;

/// A numerator, and a positive divisor.
pub(super) type Fraction = (IBig, IBig);

fn decimal(text: &str) -> Option<Fraction> {
    let (mantissa, exponent) = text.split_once(['e', 'E', 'd', 'D']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
    let (whole, places) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, places].concat();
    let exponent = exponent.parse::<isize>().ok().filter(|e| e.unsigned_abs() <= LONGEST)?;
    digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
    let digits = digits.parse::<IBig>().ok()? * if mantissa.starts_with('-') { -1 } else { 1 };
    let tens = exponent - places.len() as isize;
    let power = IBig::from(10).pow(tens.unsigned_abs());
    Some(if tens < 0 { (digits, power) } else { (digits * power, IBig::ONE) })
}

/// An integer, a decimal or a quotient of two.
pub(super) fn parse(text: &str) -> Option<Fraction> {
    (text.len() <= LONGEST).then_some(())?;
    let Some((above, below)) = text.split_once('/') else { return decimal(text) };
    let ((a, b), (c, d)) = (decimal(above)?, decimal(below)?);
    (!c.is_zero()).then(|| (a * d * c.signum(), b * &c * c.signum()))
}

/// The shortest integer vector along a row of fractions.
pub(super) fn common(row: &[Fraction]) -> Exact {
    let multiple = row.iter().fold(IBig::ONE, |multiple, (_, divisor)| {
        let lowest = reduced(vec![multiple.clone(), divisor.clone()]);
        multiple * &lowest[1]
    });
    reduced(row.iter().map(|(numerator, divisor)| numerator * (&multiple / divisor)).collect())
}
