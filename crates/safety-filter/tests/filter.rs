//! The filter in lent storage, on tables whose answers have a closed form.

#![allow(clippy::unwrap_used)]

use safety_filter::{Error, Filter, Guard, Status, Tables};

/// `|x| <= 1`, `|u| <= 2` and `|v| <= 100`; in units of those limits, `|x + u + v| <= 0.5`.
const TABLES: Tables = Tables {
    states: 1,
    inputs: 2,
    centre: &[0.0; 3],
    scale: &[1.0, 2.0, 100.0],
    input_lower: &[-2.0, -100.0],
    input_upper: &[2.0, 100.0],
    gain: &[-0.5, -0.5],
    holds: &[],
    state_rows: 1,
    input_rows: 2,
    columns: &[1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0],
    lower: &[-1.0, -1.0, -1.0, -0.5],
    upper: &[1.0, 1.0, 1.0, 0.5],
};

fn answer(state: f64, wanted: [f64; 2]) -> Result<(Status, [f64; 2]), Error> {
    let (mut storage, mut input) = ([0.0; TABLES.storage()], [0.0; 2]);
    let status = Filter::new(TABLES, &mut storage)?.step(&[state], &wanted, &mut input)?;
    Ok((status, input))
}

#[test]
fn a_safe_input_comes_back_bit_for_bit_even_at_its_limit() {
    for wanted in [[0.1, 1e-300], [2.0, -100.0], [1.0 / 3.0, -0.7]] {
        assert_eq!(answer(0.1, wanted), Ok((Status::Passed, wanted)));
    }
}

#[test]
fn a_correction_is_shared_by_the_inputs_in_proportion_to_their_ranges() {
    let (status, [u, v]) = answer(0.5, [1.0, 10.0]).unwrap();
    assert_eq!(status, Status::Corrected);
    assert!((u / 2.0 - 0.2).abs() < 1e-6 && (v / 100.0 + 0.2).abs() < 1e-6);
}

#[test]
fn the_wildest_request_gets_an_input_within_the_limits() {
    for state in [0.9, -1.5, 1e300, f64::MIN] {
        for wanted in [[f64::MAX, f64::MIN], [1e12, 3.0], [-1e300, -1e300]] {
            let (status, [u, v]) = answer(state, wanted).unwrap();
            assert!(u.abs() <= 2.0 && v.abs() <= 100.0);
            assert_eq!(status == Status::Outside, state.abs() > 1.0);
            assert!(status == Status::Outside || (state + u / 2.0 + v / 100.0).abs() <= 0.5);
        }
    }
}

#[test]
fn from_far_outside_every_input_pulls_back_in_full() {
    assert_eq!(answer(3.0, [2.0, 100.0]), Ok((Status::Outside, [-2.0, -100.0])));
}

#[test]
fn a_bad_request_short_storage_and_unsound_tables_are_errors() {
    assert_eq!(answer(f64::NAN, [0.0; 2]), Err(Error::NotFinite { name: "state" }));
    assert_eq!(answer(0.0, [0.0, f64::INFINITY]), Err(Error::NotFinite { name: "input" }));
    let mut storage = [0.0; TABLES.storage()];
    let mut filter = Filter::new(TABLES, &mut storage).unwrap();
    let long = filter.step(&[0.0; 2], &[0.0; 2], &mut [0.0; 2]);
    assert_eq!(long, Err(Error::Length { name: "state", expected: 1, found: 2 }));
    assert!(matches!(Filter::new(TABLES, &mut storage[1..]), Err(Error::Length { .. })));
    let crossed = Tables { lower: &[2.0, -1.0, -1.0, -0.5], ..TABLES };
    assert_eq!(Filter::new(crossed, &mut storage).err(), Some(Error::Tables));
}
