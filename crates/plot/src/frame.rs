//! The layout of a panel: title, legend, axes and the area of the data. Lengths are in pixels.

use plotters::prelude::{ChartBuilder, Color as _, DrawingBackend, IntoDrawingArea, RGBColor};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{FontStyle, FontTransform, TextStyle};

use crate::Chart;
use crate::axis::Scale;
use crate::canvas::{Area, FINE, fitted, font, width_of};
use crate::series::{Mark, Series};

const INK: RGBColor = RGBColor(0x1d, 0x25, 0x30);
const MUTED: RGBColor = RGBColor(0x55, 0x60, 0x6e);
const RULE: RGBColor = RGBColor(0xb4, 0xbb, 0xc5);
const GRID: RGBColor = RGBColor(0xe9, 0xec, 0xf0);

const EDGE: i32 = 6;
const RIGHT: i32 = 18;
/// The height of a line of text.
const LINE: i32 = 18;
/// The width of a legend's sample.
const SAMPLE: i32 = 18;

pub fn draw(svg: &mut String, chart: &Chart, corner: [i32; 2], size: [i32; 2]) {
    let panel = Area { corner, size };
    let [width, height] = size;
    let top = heading(svg, chart, panel);
    let label_room = |label: &str| if label.is_empty() { 0 } else { LINE };
    let bottom = EDGE + LINE + label_room(&chart.x.label);
    let inner_height = (height - top - bottom).max(1);

    let mut ends = ends(chart);
    let y_scale = |ends| {
        let mut scale = chart.y.scale(ends, inner_height / 32);
        scale.ticks.iter_mut().for_each(|(_, text)| *text = fitted(text, width * 2 / 5));
        scale
    };
    let widest = y_scale(ends[1]).ticks.iter().map(|(_, text)| width_of(text)).max();
    let left = EDGE + label_room(&chart.y.label) + widest.unwrap_or(0).max(26) + 8;
    let inner = [(width - left - RIGHT).max(1), inner_height];
    if chart.equal_scales {
        ends = equalized(ends, inner);
    }
    let sparse = chart.x.scale(ends[0], inner[0] / 50);
    let widest = sparse.ticks.iter().map(|(_, text)| width_of(text)).max().unwrap_or(0);
    let (x, y) = (chart.x.scale(ends[0], inner[0] / (widest + 16).max(50)), y_scale(ends[1]));

    axes(svg, panel, [left, top, bottom], [x.clone(), y.clone()]);
    let centred = font(12.0, &MUTED).pos(Pos::new(HPos::Center, VPos::Center));
    let below = [left + inner[0] / 2, height - EDGE - LINE / 3];
    write(svg, panel, &fitted(&chart.x.label, inner[0]), &centred, below);
    let upright = centred.transform(FontTransform::Rotate270);
    let beside = [EDGE + LINE / 3, top + inner[1] / 2];
    write(svg, panel, &fitted(&chart.y.label, inner[1] + 2 * LINE), &upright, beside);

    let data = Area { corner: [corner[0] + left, corner[1] + top], size: inner };
    let known = |position: f64| if position.is_finite() { position } else { f64::NAN };
    for series in &chart.series {
        series.draw(svg, data, |[across, up]| {
            [x.share(known(chart.x.position(across))), y.share(known(chart.y.position(up)))]
        });
    }
}

/// The ends of both axes. Curves over time fill the width; shapes and dots get room around them.
fn ends(chart: &Chart) -> [[f64; 2]; 2] {
    let values = |axis: usize| chart.series.iter().flat_map(|s| &s.points).map(move |p| p[axis]);
    let curve =
        |s: &Series| matches!(s.mark, Mark::Line | Mark::Dashed | Mark::Band | Mark::Horizontal);
    let margin = if chart.series.iter().all(curve) && !chart.equal_scales { 0.0 } else { 0.04 };
    [chart.x.ends(values(0), margin), chart.y.ends(values(1), 0.06)]
}

fn equalized(ends: [[f64; 2]; 2], pixels: [i32; 2]) -> [[f64; 2]; 2] {
    let per_pixel = |axis: usize| (ends[axis][1] - ends[axis][0]) / f64::from(pixels[axis]);
    [0, 1].map(|axis| {
        let more = (per_pixel(1 - axis) - per_pixel(axis)).max(0.0) * f64::from(pixels[axis]) / 2.0;
        [ends[axis][0] - more, ends[axis][1] + more]
    })
}

/// Draws the title and the legend, and returns the height that they take.
fn heading(svg: &mut String, chart: &Chart, panel: Area) -> i32 {
    let room = panel.size[0] - 2 * EDGE;
    let from_left = Pos::new(HPos::Left, VPos::Center);
    let mut top = EDGE;
    if !chart.title.is_empty() {
        let mut bold = font(13.5, &INK).pos(from_left);
        bold.font = bold.font.style(FontStyle::Bold);
        write(svg, panel, &fitted(&chart.title, room * 6 / 7), &bold, [EDGE, top + LINE / 2]);
        top += LINE + 2;
    }
    let mut named: Vec<&str> = Vec::new();
    let mut left = EDGE;
    for series in &chart.series {
        if series.name.is_empty() || named.contains(&series.name.as_str()) {
            continue;
        }
        let name = fitted(&series.name, room - SAMPLE - 5);
        let width = SAMPLE + 5 + width_of(&name);
        if left > EDGE && left + width > EDGE + room {
            if top > panel.size[1] / 3 {
                break;
            }
            (left, top) = (EDGE, top + LINE);
        }
        let corner = [panel.corner[0] + left, panel.corner[1] + top + 1];
        series.draw_sample(svg, Area { corner, size: [SAMPLE, LINE - 2] });
        let style = font(12.0, &MUTED).pos(from_left);
        write(svg, panel, &name, &style, [left + SAMPLE + 5, top + LINE / 2]);
        left += width + 10;
        named.push(&series.name);
    }
    top + EDGE + if named.is_empty() { 0 } else { LINE }
}

fn axes(svg: &mut String, panel: Area, [left, top, bottom]: [i32; 3], [x, y]: [Scale; 2]) {
    panel.layer(svg, false, |backend| {
        ChartBuilder::on(&backend.into_drawing_area())
            .margin_top(top * FINE)
            .margin_right(RIGHT * FINE)
            .x_label_area_size(bottom * FINE)
            .y_label_area_size(left * FINE)
            .build_cartesian_2d(x, y)?
            .configure_mesh()
            .bold_line_style(GRID.stroke_width(FINE as u32))
            .axis_style(RULE.stroke_width(FINE as u32))
            .set_all_tick_mark_size(3 * FINE)
            .label_style(font(11.5, &MUTED))
            .draw()?;
        Ok(())
    });
}

fn write(svg: &mut String, panel: Area, text: &str, style: &TextStyle, [x, y]: [i32; 2]) {
    if !text.is_empty() {
        panel.layer(svg, false, |mut backend| {
            Ok(backend.draw_text(text, style, (x * FINE, y * FINE))?)
        });
    }
}
