//! Every answer of the linear program is checked by its own proof, and boxed ones against minilp.

use active_set::{LentProgram, LinearProgram, Status, kernel, program_storage};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const INF: f64 = f64::INFINITY;

#[derive(Clone)]
struct Row(Vec<f64>, f64, f64);

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

fn uniform(rng: &mut ChaCha8Rng, n: usize) -> Vec<f64> {
    (0..n).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn integers(rng: &mut ChaCha8Rng, n: usize) -> Vec<f64> {
    (0..n).map(|_| f64::from(rng.random_range(-1..=1))).collect()
}

fn axis(n: usize, j: usize) -> Vec<f64> {
    (0..n).map(|k| f64::from(k == j)).collect()
}

fn program(n: usize, rows: &[Row]) -> LinearProgram {
    let mut program = LinearProgram::new(n);
    for Row(g, lower, upper) in rows {
        program.push_row(g, *lower, *upper);
    }
    program
}

/// Solves, and checks the answer by duality.
#[track_caller]
fn proved(program: &mut LinearProgram, rows: &[Row], c: &[f64], case: u64) -> Status {
    let status = program.maximize(c);
    assert_ne!(status, Status::Undecided, "case {case}");
    let x = program.point();
    let (mut sum, mut size, mut bound, mut bound_size) = (vec![0.0; c.len()], 0.0, 0.0, 0.0);
    for (row, multiplier) in program.multipliers() {
        let Row(g, lower, upper) = &rows[row];
        sum.iter_mut().zip(g).for_each(|(sum, g)| *sum += multiplier * g);
        size += multiplier.abs() * norm(g);
        let term = multiplier * if multiplier > 0.0 { upper } else { lower };
        bound += term;
        bound_size += term.abs();
    }
    if status == Status::Empty {
        assert!(norm(&sum) <= 1e-11 * size && bound < 0.0, "case {case}: {sum:?} {bound}");
        return status;
    }
    for Row(g, lower, upper) in rows {
        let (value, slack) = (dot(g, x), 1e-10 * norm(g) * norm(x));
        assert!(lower - slack <= value && value <= upper + slack, "case {case}: infeasible");
        let (rate, slack) = (dot(g, program.ray()), 1e-10 * norm(g) * norm(program.ray()));
        assert!(
            (rate <= slack || *upper == INF) && (rate >= -slack || *lower == -INF),
            "case {case}"
        );
    }
    if status == Status::Unbounded {
        assert!(dot(c, program.ray()) > 0.0, "case {case}");
    } else {
        let miss: Vec<f64> = sum.iter().zip(c).map(|(a, b)| a - b).collect();
        assert!(norm(&miss) <= 2e-12 * size, "case {case}: misses by {}", norm(&miss) / size);
        let gap = (bound - program.value()).abs();
        assert!(gap <= 1e-10 * (bound_size + size * norm(x)), "case {case}: gap {gap}");
    }
    status
}

/// A row of one of several kinds of program, most of them degenerate.
fn random_row(rng: &mut ChaCha8Rng, kind: u64, centre: &[f64], span: &[Vec<f64>]) -> Row {
    let n = centre.len();
    let g = match kind {
        0 | 1 => uniform(rng, n),
        2..=4 => integers(rng, n),
        5 => {
            let weights = uniform(rng, span.len());
            (0..n).map(|j| span.iter().zip(&weights).map(|(v, w)| v[j] * w).sum()).collect()
        }
        6 => {
            let size = 10_f64.powi(-rng.random_range(0..9));
            let near = &span[rng.random_range(0..span.len())];
            near.iter().zip(uniform(rng, n)).map(|(a, b)| a + size * b).collect()
        }
        _ => uniform(rng, n).iter().map(|g| if rng.random_bool(0.3) { *g } else { 0.0 }).collect(),
    };
    let at = if kind == 4 { 0.0 } else { dot(&g, centre) };
    let mut room = || match kind {
        _ if rng.random_bool(0.35) => INF,
        1 => rng.random_range(-0.05..1.0),
        2 => f64::from(rng.random_range(0..3)),
        3 | 4 => 0.0,
        _ if rng.random_bool(0.1) => 0.0,
        _ => rng.random_range(0.0..1.0),
    };
    let (below, above) = (room(), room());
    Row(g, if kind == 3 || kind == 4 { -INF } else { at - below }, at + above)
}

#[test]
fn every_answer_carries_its_proof_through_changes_of_direction_rows_and_bounds() {
    let mut seen = [0; 3];
    for case in 0..4000 {
        let rng = &mut ChaCha8Rng::seed_from_u64(case);
        let (kind, n) = (case % 8, rng.random_range(1..if case % 11 == 0 { 40 } else { 9 }));
        let centre = if kind < 5 { integers(rng, n) } else { uniform(rng, n) };
        let span: Vec<_> = (0..n.div_ceil(2)).map(|_| uniform(rng, n)).collect();
        let count = rng.random_range(0..if case % 3 == 0 { 60 * n } else { 5 * n });
        let mut rows: Vec<Row> =
            (0..count).map(|_| random_row(rng, kind, &centre, &span)).collect();
        let mut program = program(n, &rows);
        let mut first = Vec::new();
        for round in 0..10 {
            let row = random_row(rng, kind, &centre, &span);
            let c =
                if rng.random() { row.0.clone() } else { random_row(rng, kind, &centre, &span).0 };
            seen[proved(&mut program, &rows, &c, case) as usize] += 1;
            let tight = program.multipliers().next();
            match round {
                0 => first.extend(program.multipliers()),
                7 => program.resume(first.iter().copied()),
                _ => {}
            }
            if let Some((tight, _)) = tight.filter(|_| rng.random()) {
                let Row(_, lower, upper) = &mut rows[tight];
                (*lower, *upper) =
                    if rng.random() { (-INF, INF) } else { (*lower - 1.0, *upper + 1.0) };
                program.set_bounds(tight, *lower, *upper);
            } else if rng.random() {
                program.push_row(&row.0, row.1, row.2);
                rows.push(row);
            }
        }
    }
    assert!(seen.iter().all(|count| *count > 500), "{seen:?}");
}

/// A limit on a slow chain of integrators, at each step of a long prediction: hundreds of nearly
/// parallel rows, of which any few leave a vast polytope.
#[test]
fn nearly_parallel_rows_are_decided_and_met() {
    for case in 0..60 {
        let rng = &mut ChaCha8Rng::seed_from_u64(case);
        let (n, period) = (rng.random_range(3..20), rng.random_range(0.01..0.2));
        let coupling: Vec<Vec<f64>> = (0..n).map(|_| uniform(rng, n)).collect();
        let mut rows: Vec<Row> = (0..n).map(|j| Row(axis(n, j), -1e2, 1e2)).collect();
        for first in 0..rng.random_range(1..4) {
            let (mut g, mut room) = (axis(n, first), 1.0);
            for _ in 0..rng.random_range(30..150) {
                rows.push(Row(g.clone(), -room, room));
                let rate = |j: usize| g[(j + n - 1) % n] - g[j] + 0.1 * dot(&coupling[j], &g);
                (g, room) = ((0..n).map(|j| g[j] + period * rate(j)).collect(), 0.998 * room);
            }
        }
        let mut program = program(n, &rows);
        for round in 0..20 {
            if round % 4 == 0 {
                program = self::program(n, &rows);
            }
            let Row(g, ..) = &rows[rng.random_range(0..rows.len())];
            let noise = 10_f64.powi(-rng.random_range(0..16));
            let c: Vec<f64> = g.iter().zip(uniform(rng, n)).map(|(g, e)| g + noise * e).collect();
            assert_eq!(proved(&mut program, &rows, &c, case), Status::Optimal);
        }
    }
}

fn boxed(rng: &mut ChaCha8Rng, n: usize, kind: u64) -> Vec<Row> {
    let centre = uniform(rng, n);
    let count = rng.random_range(1..12 * n);
    let general = (0..count).map(|_| random_row(rng, kind, &centre, &[]));
    general.chain((0..n).map(|j| Row(axis(n, j), -3.0, 3.0))).collect()
}

#[test]
fn boxed_programs_agree_with_minilp() {
    for case in 0..600 {
        let rng = &mut ChaCha8Rng::seed_from_u64(case);
        let n = rng.random_range(1..8);
        let (rows, c) = (boxed(rng, n, 1), uniform(rng, n));
        let mut other = minilp::Problem::new(minilp::OptimizationDirection::Maximize);
        let variables: Vec<_> = c.iter().map(|c| other.add_var(*c, (-3.0, 3.0))).collect();
        for Row(g, lower, upper) in &rows {
            for (side, bound) in
                [(minilp::ComparisonOp::Ge, lower), (minilp::ComparisonOp::Le, upper)]
            {
                if bound.is_finite() {
                    other.add_constraint(
                        variables.iter().copied().zip(g.iter().copied()),
                        side,
                        *bound,
                    );
                }
            }
        }
        let mut program = program(n, &rows);
        match (program.maximize(&c), other.solve()) {
            (Status::Optimal, Ok(other)) => {
                assert!((program.value() - other.objective()).abs() < 1e-7)
            }
            (Status::Empty, Err(minilp::Error::Infeasible)) => {}
            (status, _) => panic!("case {case}: {status:?}"),
        }
    }
}

#[test]
fn the_scales_of_rows_and_columns_do_not_change_the_value() {
    for case in 0..1500 {
        let rng = &mut ChaCha8Rng::seed_from_u64(case);
        let n = rng.random_range(1..10);
        let (rows, c) = (boxed(rng, n, [0, 0, 2, 7][case as usize % 4]), uniform(rng, n));
        let range = if case % 4 < 2 { 12.0 } else { 3.0 };
        let units: Vec<f64> = uniform(rng, n).iter().map(|e| 10_f64.powf(range * e)).collect();
        let convert = |g: &[f64], by: f64| g.iter().zip(&units).map(|(g, u)| g * u * by).collect();
        let rescale = |Row(g, lower, upper): &Row| {
            let by = 10_f64.powf(rng.random_range(-30.0..30.0));
            Row(convert(g, by), lower * by, upper * by)
        };
        let scaled: Vec<Row> = rows.iter().map(rescale).collect();
        let (mut plain, mut scaled) = (program(n, &rows), program(n, &scaled));
        let direction: Vec<f64> = convert(&c, 1.0);
        assert_eq!(proved(&mut plain, &rows, &c, case), Status::Optimal);
        assert_eq!(scaled.maximize(&direction), Status::Optimal, "case {case}");
        assert!((plain.value() - scaled.value()).abs() < 1e-8, "case {case}");
    }
}

#[test]
fn entries_that_are_only_rounding_do_not_set_a_scale() {
    let rows = [Row(vec![1.0, 1e-17], -1.0, 1.0), Row(vec![0.0, 1.0], -1.0, 1.0)];
    let mut program = program(2, &rows);
    assert_eq!(program.maximize(&[1.0, 1.0]), Status::Optimal);
    assert!((program.value() - 2.0).abs() < 1e-12);
}

#[test]
fn beales_cycling_example_ends() {
    let mut rows = vec![
        Row(vec![0.25, -60.0, -0.04, 9.0], -INF, 0.0),
        Row(vec![0.5, -90.0, -0.02, 3.0], -INF, 0.0),
        Row(axis(4, 2), -INF, 1.0),
    ];
    rows.extend((0..4).map(|j| Row(axis(4, j), 0.0, INF)));
    let mut program = program(4, &rows);
    assert_eq!(proved(&mut program, &rows, &[0.75, -150.0, 0.02, -6.0], 0), Status::Optimal);
    assert!((program.value() - 0.05).abs() < 1e-14);
}

#[test]
fn malformed_data_decide_nothing() {
    for row in [Row(vec![f64::NAN], 0.0, 1.0), Row(vec![], 0.0, 1.0), Row(vec![1.0], f64::NAN, 1.0)]
    {
        let mut program = program(1, &[row]);
        assert_eq!((program.maximize(&[1.0]), program.value()), (Status::Undecided, INF));
    }
    let mut program = program(1, &[Row(vec![1.0], 0.0, 1.0)]);
    assert_eq!(program.maximize(&[INF]), Status::Undecided);
    assert_eq!(program.maximize(&[1.0]), Status::Optimal);
}

#[test]
fn a_program_may_have_no_variables() {
    assert_eq!(program(0, &[Row(vec![], -1.0, 1.0)]).maximize(&[]), Status::Optimal);
    assert_eq!(program(0, &[Row(vec![], 1.0, 2.0)]).maximize(&[]), Status::Empty);
}

#[test]
fn lent_storage_gives_the_same_bits_and_refuses_more_rows_than_fit() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let (rows, c) = (boxed(rng, 6, 0), uniform(rng, 6));
    let (reals, indices) = program_storage(6, rows.len());
    let (mut reals, mut indices) = (vec![f64::NAN; reals], vec![7; indices]);
    assert!(LentProgram::lent(6, &mut reals[..10], &mut indices).is_none());
    let mut lent = LentProgram::lent(6, &mut reals, &mut indices).unwrap();
    assert!(rows.iter().all(|Row(g, lower, upper)| lent.push_row(g, *lower, *upper).is_some()));
    let mut owned = program(6, &rows);
    assert_eq!((lent.maximize(&c), lent.point()), (owned.maximize(&c), owned.point()));
    assert!((0..17).any(|_| lent.push_row(&c, -INF, INF).is_none()));
}

#[test]
fn kernels_are_exact_on_integers_and_round_alike_on_every_path() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    for n in 1..40 {
        let (matrix, x) = (integers(rng, 3 * n), integers(rng, n));
        let (mut product, mut combination) = ([0.0; 3], vec![0.0; n]);
        kernel::matrix_vector(&matrix, &x, &mut product);
        assert!(matrix.chunks(n).zip(product).all(|(row, entry)| dot(row, &x) == entry));
        kernel::add_rows(2.0, &matrix, &product, &mut combination);
        assert_eq!(dot(&combination, &x), 2.0 * dot(&product, &product));
        let (a, b) = (uniform(rng, n), uniform(rng, n));
        assert_eq!(kernel::dot(&a, &b), kernel::dot_inline(&a, &b));
    }
}
