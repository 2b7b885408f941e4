//! Sets whose answers are known in closed form, at the edges of what floats and budgets allow.

use std::f64::consts::{PI, TAU};

use polytope::{Budget, Error, Polytope, Result};

use crate::{dot, near};

fn cube(n: usize) -> Polytope {
    Polytope::from_bounds(&vec![-1.0; n], &vec![1.0; n]).unwrap()
}

/// The set `|x₁| + .. + |xₙ| ≤ 1`, by its `2ⁿ` rows.
fn cross(n: usize) -> Polytope {
    let g: Vec<f64> = (0..n << n).map(|k| [1.0, -1.0][(k / n) >> (k % n) & 1]).collect();
    Polytope::from_halfspaces(n, &g, &vec![1.0; 1 << n]).unwrap()
}

fn circle(sides: usize) -> Polytope {
    let angles = (0..sides).map(|k| TAU * k as f64 / sides as f64);
    let g: Vec<f64> = angles.flat_map(|angle| [angle.cos(), angle.sin()]).collect();
    Polytope::from_halfspaces(2, &g, &vec![1.0; sides]).unwrap()
}

#[test]
fn degenerate_solids_have_their_known_counts_and_volumes() -> Result<()> {
    assert_eq!((cube(9).vertices()?.vertices.len(), cube(9).volume()?), (9 << 9, 512.0));
    assert_eq!((cross(6).vertices()?.vertices.len(), cross(6).halfspaces()?.h.len()), (72, 64));
    assert!(near(cross(6).volume()?, 64.0 / 720.0));
    assert!(near(cross(6).chebyshev_ball()?.unwrap().radius, 6f64.sqrt().recip()));
    // The cyclic polytope with m points in four dimensions has m (m - 3) / 2 facets.
    let curve: Vec<f64> =
        (0..30).flat_map(|t| [1, 2, 3, 4].map(|k| f64::from(t).powi(k))).collect();
    assert_eq!(Polytope::from_vertices(4, &curve)?.halfspaces()?.h.len(), 30 * 27 / 2);
    Ok(())
}

#[test]
fn many_dimensions_need_no_vertices() -> Result<()> {
    assert_eq!(cube(60).support(&[1.0; 60])?, 60.0);
    assert_eq!(cube(60).chebyshev_ball()?.unwrap().radius, 1.0);
    assert!(cube(24).minkowski_sum(&cube(24))?.equals(&cube(24).scale(2.0)?)?);
    // Nor do points need facets: this hull has 2³⁰.
    let mut points = vec![0.0; 61 * 30];
    (0..60).for_each(|k| points[k * 30 + k / 2] = [1.0, -1.0][k % 2]);
    let hull = Polytope::from_vertices(30, &points)?;
    assert_eq!(hull.vertices()?.vertices, points[..60 * 30]);
    assert!(hull.contains(&[0.03125; 30])? && !hull.contains(&[0.034; 30])?);
    assert!(hull.nearest_point(&[1.0; 30])?.unwrap().iter().all(|&x| near(x, 1.0 / 30.0)));
    Ok(())
}

#[test]
fn sizes_near_the_ends_of_the_floats_are_like_any_other() -> Result<()> {
    for size in [1e-300, 1e-100, 1e100, 1e300] {
        let square = Polytope::from_bounds(&[-size, size], &[size, 3.0 * size])?;
        let is = |found: f64, share: f64| near(found / size, share);
        assert!(is(square.chebyshev_ball()?.unwrap().radius, 1.0), "{size}");
        assert!(is(square.nearest_point(&[5.0 * size, 0.0])?.unwrap()[1], 1.0), "{size}");
        assert!(is(square.centroid()?[1], 2.0) && is(square.polygon()?[2][1], 3.0), "{size}");
        assert!(is(square.minkowski_sum(&square)?.support(&[1.0, 1.0])?, 8.0), "{size}");
        match square.volume() {
            Ok(volume) => assert!(is(volume / size, 4.0)),
            Err(error) => assert_eq!((error, (size * size).is_normal()), (Error::Range, false)),
        }
    }
    Ok(())
}

#[test]
fn decimals_are_taken_as_typed_only_when_asked() -> Result<()> {
    let points = [0.1, 0.3, 0.2, 0.6, 0.7, 2.1];
    assert_eq!(Polytope::from_vertices(2, &points)?.affine_dimension()?, Some(2));
    let typed = Polytope::from_vertices(2, &points)?.with_decimals();
    assert_eq!(typed.vertices()?.vertices, [0.1, 0.3, 0.7, 2.1]);
    assert!(typed.contains(&[0.3, 0.9])?);
    Ok(())
}

#[test]
fn samples_fill_a_set_evenly_and_repeat_with_their_seed() -> Result<()> {
    let set = cross(3).intersection(&Polytope::from_halfspaces(3, &[1.0, 2.0, 3.0], &[0.5])?)?;
    let samples = set.sample(20_000, 1)?;
    assert_eq!(samples[..30], set.sample(10, 1)?);
    assert_ne!(samples[..30], set.sample(10, 2)?);
    for (g, h) in [([1.0, 0.0, 0.0], 0.3), ([1.0, -1.0, 2.0], -0.5), ([1.0, 2.0, 3.0], 0.5)] {
        let part = set.intersection(&Polytope::from_halfspaces(3, &g, &[h])?)?;
        let (share, hits) =
            (part.volume()? / set.volume()?, samples.chunks(3).filter(|x| dot(x, &g) <= h));
        let deviation = (share * (1.0 - share)).abs().sqrt() / 20_000f64.sqrt();
        assert!((hits.count() as f64 / 20_000.0 - share).abs() <= 4.0 * deviation + 1e-12);
    }
    let flat = Polytope::from_vertices(3, &[0.0, 0.0, 0.7, 3.0, 0.0, 0.7, 0.0, 3.0, 0.7])?;
    assert!(flat.centroid()?.iter().zip([1.0, 1.0, 0.7]).all(|(&x, y)| near(x, y)));
    assert!(flat.sample(20, 0)?.chunks(3).all(|x| flat.contains(x).unwrap()));
    Ok(())
}

#[test]
fn approximations_of_a_disc_come_near_the_best_possible() -> Result<()> {
    // The best are regular polygons, and halving the widest gap leaves none twice as wide as theirs.
    let (outer, inner) =
        (circle(600).outer_approximation(16)?, circle(600).inner_approximation(16)?);
    assert!(outer.volume()? < 1.02 * 16.0 * (PI / 16.0).tan());
    assert!(inner.volume()? > PI * (PI / 8.0).cos().powi(2));
    Ok(())
}

#[test]
fn a_long_iteration_stays_exact() -> Result<()> {
    let mut set = cube(2);
    for _ in 0..400 {
        set = set.preimage(&[0.0, 1.0, -1.0, 0.0], &[0.1, 0.3])?;
    }
    assert!(set.equals(&cube(2))?);
    Ok(())
}

#[test]
fn a_budget_stops_each_kind_of_work() {
    let small = cube(50).with_budget(Budget { size: 500, ..Budget::default() });
    assert_eq!(small.vertices(), Err(Error::TooLarge(500)));
    let short = cross(6).with_budget(Budget { steps: 5000, ..Budget::default() });
    assert_eq!(short.halfspaces(), Err(Error::TooLong(5000)));
    assert_eq!(short.project(&[0, 1]).err(), Some(Error::TooLong(5000)));
    assert!(matches!(cube(2).sample(usize::MAX, 0), Err(Error::TooLong(_))));
}

#[test]
fn bad_arguments_are_errors() {
    let faults = [
        Polytope::from_halfspaces(2, &[1.0], &[1.0]).err(),
        Polytope::from_vertices(0, &[]).err(),
        Polytope::from_vertices(2, &[1.0, f64::NAN]).err(),
        Polytope::space(1000).err(),
        cube(2).intersection(&cube(3)).err(),
        cube(2).project(&[2]).err(),
        cube(2).project(&[]).err(),
        cube(2).slice(&[(0, 1.0), (0, 1.0)]).err(),
        cube(2).slice(&[(0, 1.0), (1, 1.0)]).err(),
        cube(2).image(&[1.0; 3], &[0.0; 2]).err(),
        cube(2).preimage(&[1.0; 3], &[0.0; 2]).err(),
        cube(2).support(&[f64::INFINITY, 0.0]).err(),
        cube(2).outer_approximation(2).err(),
        cube(3).polygon().err(),
        Polytope::space(2).unwrap().centroid().err(),
    ];
    assert_eq!(faults.iter().position(Option::is_none), None);
}

#[test]
fn a_set_with_a_slanted_line_and_a_ray_has_a_solid_inner_approximation() -> Result<()> {
    let bowl: Vec<f64> = (-4..=4).map(f64::from).flat_map(|t| [t, t * t, 0.0]).collect();
    let set =
        Polytope::from_generators(3, &bowl, &[0.0, 1.0, 0.0, 1.0, 3.0, 7.0, -1.0, -3.0, -7.0])?;
    let inner = set.inner_approximation(4)?;
    assert!(inner.is_subset(&set)? && inner.volume()? == f64::INFINITY);
    Ok(())
}
