//! Dates and times of day, as seconds. Only their differences matter.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};

/// A time with the day read first, and with the month read first. The two differ only for a date
/// like 04/03/2031, and one is NaN for 24/12/2031. The log as a whole shows which is meant.
pub type Readings = [f64; 2];

/// Each form of a date, in both of its readings.
const DATES: [[&str; 2]; 8] = [
    ["%d/%m/%Y", "%m/%d/%Y"],
    ["%d-%m-%Y", "%m-%d-%Y"],
    ["%d.%m.%Y"; 2],
    ["%Y/%m/%d"; 2],
    ["%Y-%m-%d"; 2],
    ["%d %b %Y"; 2],
    ["%d-%b-%Y"; 2],
    ["%b %d, %Y"; 2],
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// Reads the times of one file.
#[derive(Default)]
pub struct Clock {
    /// The last date, which most rows repeat.
    last: (String, Readings),
}

fn seconds(at: DateTime) -> f64 {
    at.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64()
}

fn midnight(date: &str) -> Option<Readings> {
    let read = |form| Date::strptime(form, date).map_or(f64::NAN, |date| seconds(date.into()));
    DATES.iter().map(|forms| forms.map(read)).find(|both| both.iter().any(|at| !at.is_nan()))
}

impl Clock {
    pub fn read(&mut self, cell: &[u8]) -> Option<Readings> {
        let text = str::from_utf8(cell).ok()?;
        self.in_parts(text).or_else(|| {
            let zoned = text.parse::<Timestamp>().map(|at| at.as_duration().as_secs_f64());
            zoned.or_else(|_| text.parse().map(seconds)).ok().map(|at| [at; 2])
        })
    }

    /// A date, a time of day, or both with a space between them.
    fn in_parts(&mut self, text: &str) -> Option<Readings> {
        let hour =
            |colon: usize| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let (date, time) = text.split_at(text.find(':').map_or(text.len(), hour));
        let date = date.trim_end_matches([' ', ',', 'T']);
        let since = match time.replace(',', ".") {
            time if time.is_empty() && !date.is_empty() => Time::midnight(),
            time => TIMES.iter().find_map(|form| Time::strptime(form, &time).ok())?,
        };
        if date != self.last.0 {
            self.last = (date.into(), midnight(date)?);
        }
        Some(self.last.1.map(|day| day + since.duration_since(Time::midnight()).as_secs_f64()))
    }
}
