//! An axis: its range, its ticks and their text.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// Values are cut to this size, so that the difference of two is finite.
const LARGEST: f64 = 1e300;
/// A range below this share of its values is drawn as a constant: ticks could not tell it apart.
const FLAT: f64 = 1e-10;

/// What the caller asked of an axis.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub logarithmic: bool,
    pub range: Option<[f64; 2]>,
    pub names: Vec<String>,
}

/// An axis fitted to its data. Its unit is the *position*: a value, or its logarithm.
#[derive(Clone)]
pub struct Scale {
    pub start: f64,
    pub end: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Not finite for a value that has no place on the axis.
    pub fn position(&self, value: f64) -> f64 {
        match self.logarithmic {
            true => value.log10(),
            false if value.is_finite() => value.clamp(-LARGEST, LARGEST),
            false => f64::NAN,
        }
    }

    /// The positions of the axis's two ends, with `margin` of the data's extent free beyond each.
    pub fn ends(&self, values: impl Iterator<Item = f64>, margin: f64) -> [f64; 2] {
        if !self.names.is_empty() {
            return [self.names.len() as f64 - 0.4, -0.6];
        }
        let fixed = self.range.and_then(|range| self.extent(range.into_iter()));
        let [least, most] = fixed.or_else(|| self.extent(values)).unwrap_or([0.0, 1.0]);
        let size = least.abs().max(most.abs());
        let room = match most - least {
            _ if size < 1.0 / LARGEST => 1.0,
            width if width <= FLAT * size => 0.1 * size,
            _ if fixed.is_some() => 0.0,
            width => margin * width,
        };
        [least - room, most + room]
    }

    fn extent(&self, values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
        let positions = values.map(|value| self.position(value)).filter(|at| at.is_finite());
        positions.map(|at| [at, at]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// The scale between these ends, with at most about `count` ticks.
    pub fn scale(&self, [start, end]: [f64; 2], count: i32) -> Scale {
        let count = f64::from(count.max(3));
        let ticks = if !self.names.is_empty() {
            (0..).map(f64::from).zip(self.names.iter().cloned()).collect()
        } else if !self.logarithmic {
            round_values(start, end, count)
        } else if end - start < 1.0 {
            let ticks = round_values(10f64.powf(start), 10f64.powf(end), count);
            ticks.into_iter().map(|(value, text)| (value.log10(), text)).collect()
        } else {
            decades(start, end, count)
        };
        Scale { start, end, ticks }
    }
}

/// The multiples, within a range, of a step that is 1, 2 or 5 times a power of ten.
fn round_values(start: f64, end: f64, count: f64) -> Vec<(f64, String)> {
    let least_step = (end - start) / count;
    let power = 10f64.powf(least_step.log10().floor());
    let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least_step);
    let step = factor.unwrap_or(10.0) * power;
    let multiples = (0..=count as i32).map(|k| ((start / step).ceil() + f64::from(k)) * step);
    let size = start.abs().max(end.abs());
    multiples.filter(|value| *value <= end).map(|value| (value, text(value, step, size))).collect()
}

/// The logarithms of powers of ten, and of their doubles and fivefolds where there is room.
fn decades(start: f64, end: f64, count: f64) -> Vec<(f64, String)> {
    let factors: &[f64] = if 2.5 * (end - start) <= count.max(5.0) { &[1., 2., 5.] } else { &[1.] };
    let stride = ((end - start) / count).ceil().max(1.0) as i32;
    let exponents =
        (start.max(-308.0).floor() as i32..=end.min(308.0) as i32).filter(|e| e % stride == 0);
    let powers = exponents.map(|exponent| 10f64.powi(exponent));
    let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * power));
    let ticks = values.map(|value| (value.log10(), text(value, value, value)));
    ticks.filter(|(at, _)| (start..=end).contains(at)).collect()
}

/// A tick's text, with the digits that `step` needs, on an axis whose values reach `size`.
fn text(value: f64, step: f64, size: f64) -> String {
    // The nudge keeps a power of ten that was rounded down in its own decade.
    let decade = |value: f64| (value.abs() * (1.0 + FLAT)).log10().floor();
    if value == 0.0 {
        "0".into()
    } else if (1e-3..1e6).contains(&size) {
        format!("{value:.*}", -decade(step).max(-20.0) as usize).replace('-', "−")
    } else {
        format!("{value:.*e}", (decade(value) - decade(step)).min(16.0) as usize).replace('-', "−")
    }
}

impl Scale {
    /// 0 at the start of the axis, and 1 at its end.
    pub fn share(&self, position: f64) -> f64 {
        (position - self.start) / (self.end - self.start)
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, position: &f64, (first, last): (i32, i32)) -> i32 {
        first + (self.share(*position).clamp(0.0, 1.0) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let wanted = !hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| wanted).map(|(position, _)| *position).collect()
    }

    fn range(&self) -> Range<f64> {
        self.start..self.end
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, position: &f64) -> String {
        let tick = self.ticks.iter().find(|(at, _)| at == position);
        tick.map(|(_, text)| text.clone()).unwrap_or_default()
    }
}
