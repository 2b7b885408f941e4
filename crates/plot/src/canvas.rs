//! The SVG document, and the layers that plotters draws into it.

use std::error::Error;

use plotters::prelude::{FontFamily, IntoFont, RGBColor, SVGBackend, TextStyle};

/// Units of the canvas to a pixel. plotters rounds to whole units, which would make curves jagged.
pub const FINE: i32 = 10;

pub type Drawn = Result<(), Box<dyn Error>>;

/// A white document of this size in pixels.
pub fn document([width, height]: [i32; 2], draw: impl FnOnce(&mut String)) -> String {
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {} {}\" stroke-linejoin=\"round\" role=\"img\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
        width * FINE,
        height * FINE,
    );
    draw(&mut svg);
    svg + "</svg>\n"
}

/// A rectangle of the document, in pixels.
#[derive(Clone, Copy)]
pub struct Area {
    pub corner: [i32; 2],
    pub size: [i32; 2],
}

impl Area {
    /// Draws in a viewport of its own, which clips exactly where plotters would bend a line.
    pub fn layer(self, svg: &mut String, dashed: bool, draw: impl FnOnce(SVGBackend) -> Drawn) {
        let [x, y] = self.corner.map(|pixels| pixels * FINE);
        let [width, height] = self.size.map(|pixels| (pixels * FINE) as u32);
        let dashes = if dashed { " stroke-dasharray=\"55 35\"" } else { "" };
        svg.push_str(&format!("<g transform=\"translate({x} {y})\"{dashes}>"));
        // Writing to a string cannot fail, and no font is loaded.
        let _ = draw(SVGBackend::with_string(svg, (width, height)));
        svg.push_str("</g>\n");
    }
}

pub fn font(pixels: f64, color: &RGBColor) -> TextStyle<'static> {
    // plotters divides a size by 1.24 on its way into the SVG.
    let size = pixels * 1.24 * f64::from(FINE);
    (FontFamily::Name("Helvetica, Arial, sans-serif"), size).into_font().color(color)
}

/// About how many pixels wide a text is, at a size of 12.
pub fn width_of(text: &str) -> i32 {
    let width = |letter| match letter {
        ' ' | '.' | ',' | '(' | ')' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' => 4,
        'm' | 'w' | 'A'..='Z' => 9,
        '\u{2e80}'.. => 12,
        _ => 7,
    };
    text.chars().map(width).fold(0, i32::saturating_add)
}

/// The text without the characters that XML forbids, shortened to about this many pixels.
pub fn fitted(text: &str, pixels: i32) -> String {
    let allowed = |c: char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    let letters = text.chars().take(pixels.max(0) as usize);
    let mut text: String = letters.map(|c| if allowed(c) { c } else { ' ' }).collect();
    if width_of(&text) > pixels {
        while width_of(&text) > pixels - 12 && text.pop().is_some() {}
        text.push('…');
    }
    text
}
