//! What a cell says: a number, or that a value is missing.

/// The squares of a long log of larger numbers would overflow.
const LARGEST: f64 = 1e150;

/// A finite number, written with a decimal point.
#[inline]
fn with_point(cell: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(cell).ok().filter(|value| value.abs() <= LARGEST)
}

/// A finite number, written with a decimal comma.
fn with_comma(cell: &[u8]) -> Option<f64> {
    const LONGEST_NUMBER: usize = 64;
    let comma = cell.iter().position(|&byte| byte == b',')?;
    let mut copy = [0; LONGEST_NUMBER];
    let copy = copy.get_mut(..cell.len())?;
    copy.copy_from_slice(cell);
    copy[comma] = b'.';
    with_point(copy)
}

/// A number as a spreadsheet displays it, with a true minus sign or grouped thousands, in the plain
/// form. A comma or a point is taken to group only where the other one follows it.
fn undressed(cell: &[u8]) -> Option<String> {
    const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
    let text = str::from_utf8(cell).ok()?.trim().replace('\u{2212}', "-");
    let (whole, rest) = text.split_at(text.rfind([',', '.']).unwrap_or(text.len()));
    let mut groups =
        whole.split(|c| SPACERS.contains(&c) || (",.".contains(c) && !rest.starts_with(c)));
    let first = groups.next()?;
    let mut plain = first.to_owned();
    for group in groups {
        let leads = matches!(first.trim_start_matches(['-', '+']).len(), 1..=3);
        plain += Some(group).filter(|group| leads && group.len() == 3)?;
    }
    Some(plain + rest).filter(|plain| plain.as_bytes() != cell)
}

pub fn is_number(cell: &[u8]) -> bool {
    let plain = |cell: &[u8]| with_point(cell).or_else(|| with_comma(cell)).is_some();
    plain(cell) || undressed(cell).is_some_and(|cell| plain(cell.as_bytes()))
}

/// Whether a cell that is no number stands for a missing one, as `NaN`, `n/a` and nothing do.
/// A cell with digits in it is a damaged number instead.
pub fn is_missing(cell: &[u8]) -> bool {
    cell.starts_with(b"#") || !String::from_utf8_lossy(cell).chars().any(char::is_numeric)
}

/// Whether the comma of a number could as well group thousands, as in `1,234`.
fn could_group(cell: &[u8]) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    matches!(digits, [b'1'..=b'9', .., b',', _, _, b'0'..=b'9'] if digits.len() <= 7)
}

/// A line, and a cell of it.
type Seen = Option<(usize, String)>;

/// Reads the numbers of one file, and notes how they mark their decimals.
#[derive(Default)]
pub struct Numbers {
    point: Seen,
    comma: Seen,
    comma_is_decimal: bool,
}

impl Numbers {
    /// `comma_is_decimal` says that no comma of the file groups thousands.
    pub fn new(comma_is_decimal: bool) -> Self {
        Self { comma_is_decimal, ..Self::default() }
    }

    #[inline]
    pub fn read(&mut self, cell: &[u8], line: usize) -> Option<f64> {
        let seen = || Some((line, String::from_utf8_lossy(cell).into_owned()));
        if let Some(value) = with_point(cell) {
            if self.point.is_none() && cell.contains(&b'.') {
                self.point = seen();
            }
            return Some(value);
        }
        let Some(value) = with_comma(cell) else {
            return self.read_dressed(cell, line);
        };
        if self.comma.is_none() {
            self.comma = seen();
        }
        self.comma_is_decimal |= !could_group(cell);
        Some(value)
    }

    #[cold]
    fn read_dressed(&mut self, cell: &[u8], line: usize) -> Option<f64> {
        self.read(undressed(cell)?.as_bytes(), line)
    }

    /// Fails unless the numbers read so far have only one meaning.
    pub fn check(&self) -> Result<(), String> {
        match (&self.point, &self.comma) {
            (Some((line, point)), Some((other, comma))) => Err(format!(
                "line {line} has `{point}` and line {other} has `{comma}`, so one of the two marks \
                 may group thousands. Save the log with one decimal mark and no grouping"
            )),
            (None, Some((line, comma))) if !self.comma_is_decimal => Err(format!(
                "line {line}: the comma in `{comma}` may mark decimals or group thousands. Say \
                 `decimal_comma = true` in the problem file, or save the log with no grouping"
            )),
            _ => Ok(()),
        }
    }
}
