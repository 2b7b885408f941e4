//! The palette.

use plotters::style::RGBColor;

/// A colour. The first four stay apart for readers with the common kinds of colour blindness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each name says it all")]
pub enum Color {
    Blue,
    Orange,
    Green,
    Purple,
    Sky,
    Brown,
    Red,
    Grey,
    Black,
}

impl Color {
    /// The colour of the series with this index. Never red, which is left for limits.
    pub fn nth(index: usize) -> Self {
        use Color::*;
        let cycle = [Blue, Orange, Green, Purple, Sky, Brown, Grey, Black];
        cycle[index % cycle.len()]
    }

    pub(crate) fn rgb(self) -> RGBColor {
        match self {
            Self::Blue => RGBColor(0x1f, 0x6f, 0xc4),
            Self::Orange => RGBColor(0xe8, 0x89, 0x1c),
            Self::Green => RGBColor(0x0f, 0x9d, 0x76),
            Self::Purple => RGBColor(0xa6, 0x55, 0xb5),
            Self::Sky => RGBColor(0x56, 0xb4, 0xe9),
            Self::Brown => RGBColor(0x8c, 0x5f, 0x3c),
            Self::Red => RGBColor(0xcf, 0x2f, 0x3a),
            Self::Grey => RGBColor(0x87, 0x90, 0x9c),
            Self::Black => RGBColor(0x1d, 0x25, 0x30),
        }
    }
}
