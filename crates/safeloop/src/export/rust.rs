//! The Rust module of a design. It needs no `std`.

use super::{Export, literals};

pub fn module(export: &Export<'_>) -> String {
    let safety_filter::Tables { states, inputs, state_rows, input_rows, .. } = export.tables;
    let (preamble, storage) = (export.preamble("//"), export.storage());
    // The debug form of a string is a literal.
    let (state_names, input_names) = (export.signals.whole_state(), &export.signals.inputs);
    let (state, input) = export.operating_point.split_at(states);
    let field = |(name, values): (&str, &[f64])| {
        format!("    {name}: &[\n{}    ],\n", literals(values, "f64::INFINITY", "        "))
    };
    let arrays = export.arrays().map(field).concat();
    format!(
        r#"{preamble}
/// The number of entries of the state.
pub const STATES: usize = {states};
/// The number of inputs.
pub const INPUTS: usize = {inputs};
/// How many numbers to lend to `Filter::new`.
pub const STORAGE: usize = {storage};

/// The entries of the state, in their order.
#[allow(dead_code)]
pub const STATE_NAMES: [&str; STATES] = {state_names:?};
/// The inputs, in their order.
#[allow(dead_code)]
pub const INPUT_NAMES: [&str; INPUTS] = {input_names:?};
/// The state and the input at which the design's gain holds the plant.
#[allow(dead_code)]
pub const OPERATING_POINT: ([f64; STATES], [f64; INPUTS]) = ({state:?}, {input:?});

/// The filter's constant data.
#[rustfmt::skip]
pub static TABLES: safety_filter::Tables<'static> = safety_filter::Tables {{
    states: STATES,
    inputs: INPUTS,
    state_rows: {state_rows},
    input_rows: {input_rows},
{arrays}}};
"#
    )
}
