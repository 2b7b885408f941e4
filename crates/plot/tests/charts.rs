//! Charts are read back by an XML parser.

#![allow(clippy::expect_used)]

use plot::{Chart, Color};
use roxmltree::Document;

fn everything(name: &str, x: &[f64], y: &[f64]) -> Chart {
    let corners: Vec<[f64; 2]> = x.iter().zip(y).map(|(&x, &y)| [x, y]).collect();
    Chart::new(name)
        .labels(name, name)
        .line(name, x, y, Color::Blue)
        .steps("steps", x, y, Color::Green)
        .points("points", x, y, Color::Orange)
        .band("band", x, x, y, Color::Sky)
        .polygon("polygon", &corners, Color::Purple)
        .histogram("histogram", y, 10, Color::Grey)
        .ranges("ranges", x, y, Color::Brown)
        .horizontal("limit", y.first().copied().unwrap_or(f64::NAN), Color::Red)
}

/// The points of the longest line.
fn longest_line(svg: &str) -> Vec<[f64; 2]> {
    let document = Document::parse(svg).expect("well formed");
    let lines = document.descendants().filter_map(|node| node.attribute("points"));
    let pairs = lines.max_by_key(|points| points.len()).expect("a line").split_whitespace();
    let pairs = pairs.filter_map(|pair| pair.split_once(','));
    pairs.map(|(x, y)| [x, y].map(|text| text.parse().expect("a number"))).collect()
}

#[test]
fn any_data_gives_a_well_formed_picture() {
    let odd =
        [0.0, 1.0, 1.0 + f64::EPSILON, -3.0, 5e-324, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    let pairs = odd.iter().flat_map(|&a| odd.map(|b| vec![a, b]));
    for values in pairs.chain([vec![], vec![2.0]]) {
        let chart = everything("a", &values, &values);
        let ranged = chart.clone().y_range(values.first().copied().unwrap_or(1.0), 1.0);
        let charts = [chart.clone().log_x().log_y(), chart.clone().equal_scales(), ranged, chart];
        for (width, height) in [(0, 0), (400, 300)] {
            let svg = plot::grid(&charts, 2, width, height);
            Document::parse(&svg).unwrap();
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{values:?}");
        }
    }
}

#[test]
fn names_stay_text() {
    let name = "</text><script>\"&\u{0}";
    let svg = everything(name, &[1.0], &[2.0]).rows(&[name]).svg(900, 500);
    let document = Document::parse(&svg).unwrap();
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
    let texts = document.descendants().filter(|node| node.is_text()).filter_map(|n| n.text());
    assert_eq!(texts.filter(|text| text.contains("</text><script>\"&")).count(), 5);
}

#[test]
fn a_long_line_keeps_its_peaks() {
    let x: Vec<f64> = (0..1_000_000).map(f64::from).collect();
    let mut y = vec![0.0; x.len()];
    (y[333_333], y[777_777]) = (2.0, -1.0);
    let line = longest_line(&Chart::new("").line("", &x, &y, Color::Blue).svg(600, 300));
    assert!(line.len() < 3000);
    let heights = || line.iter().map(|point| line[0][1] - point[1]);
    let ratio = heights().fold(0.0, f64::max) / heights().fold(0.0, f64::min);
    assert!((ratio + 2.0).abs() < 0.01, "{ratio}");
}

#[test]
fn powers_are_straight_on_a_logarithmic_axis() {
    let x: Vec<f64> = (0..12).map(f64::from).collect();
    let y: Vec<f64> = x.iter().map(|x| 0.1f64.powf(*x)).collect();
    let line = longest_line(&Chart::new("").log_y().line("", &x, &y, Color::Blue).svg(600, 300));
    assert_eq!(line.len(), 12);
    assert!(line.windows(3).all(|p| (p[0][1] - 2.0 * p[1][1] + p[2][1]).abs() <= 2.0));
}
