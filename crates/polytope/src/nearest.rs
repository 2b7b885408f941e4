//! The nearest point of a set, by a quadratic program in coordinates about the target.

use active_set::{QuadraticProgram, Status};

use crate::convert::Side;
use crate::numbers::{Formula, Table, largest};
use crate::set::Source;
use crate::{Error, Polytope, Result};

/// The generators of a table, less the point `origin`.
fn seen_from(generators: &Table, origin: &Table) -> Result<(Vec<f64>, Vec<f64>)> {
    generators.map(Formula::Sum, &origin.map_alone(Formula::Reflect)).to_generators()
}

/// The step from `origin` to the point within some halfspaces that is nearest to `target`.
fn within_halfspaces(side: &Side, target: &Table, origin: &Table) -> Result<Option<Vec<f64>>> {
    let n = target.width() - 1;
    let mut program = QuadraticProgram::new(n);
    for (table, is_equality) in [(&side.linear, true), (&side.proper, false)] {
        let (g, h) = table.map(Formula::Shift, origin).to_halfspaces()?;
        for (row, &bound) in g.chunks_exact(n).zip(&h) {
            program.push_row(row, if is_equality { bound } else { f64::NEG_INFINITY }, bound);
        }
    }
    let status = program.nearest(&seen_from(target, origin)?.0);
    Ok((status == Status::Optimal).then(|| program.point().to_vec()))
}

/// The step from `target` to the hull of some generators. The shortest `a` with `a · x ≥ 1` on the
/// hull is normal to the farthest plane between them, so the step is `a / |a|²`.
fn within_hull(generators: &Table, target: &Table) -> Result<Option<Vec<f64>>> {
    let n = target.width() - 1;
    let (points, rays) = seen_from(generators, target)?;
    let (mut program, size) = (QuadraticProgram::new(n), largest(points.iter().copied()));
    for (vectors, bound) in [(&points, size), (&rays, 0.0)] {
        vectors.chunks_exact(n).for_each(|row| _ = program.push_row(row, bound, f64::INFINITY));
    }
    let status = program.nearest(&vec![0.0; n]);
    let square: f64 = program.point().iter().map(|a| a * a).sum();
    let step = || program.point().iter().map(|a| a / square * size).collect();
    Ok((status == Status::Optimal && square.is_normal()).then(step))
}

impl Polytope {
    /// The point of the set that is nearest to `point` in the Euclidean norm, which is `point`
    /// itself if the set holds it. `None` for an empty set.
    ///
    /// The answer is found in floating point, so it may lie outside the set by a rounding error.
    pub fn nearest_point(&self, point: &[f64]) -> Result<Option<Vec<f64>>> {
        if self.contains(point)? {
            return Ok(Some(point.to_vec()));
        }
        let Some(mut oracle) = self.oracle()? else { return Ok(None) };
        let (target, width) = (self.read_point("the point", point)?, self.width());
        let mut origin = target.clone();
        let mut step = match self.source() {
            Source::Generators(generators) => within_hull(generators, &target)?,
            _ => {
                let side = Side { proper: self.rows()?, linear: Table::empty(width) };
                within_halfspaces(&side, &target, &origin)?
            }
        };
        if step.is_none()
            && let Some(facets) = self.facets()?
        {
            // Rounding can leave a flat set empty, but not about a point of its own.
            origin = oracle.lowest(&Table::unit(width), 0, &mut self.meter())?;
            step = within_halfspaces(facets, &target, &origin)?;
        }
        let step = step.filter(|step| step.iter().all(|x| x.is_finite()));
        let step =
            Table::from_floats(width, [vec![1.0], step.ok_or(Error::IllConditioned)?].concat());
        Ok(Some(step.map(Formula::Sum, &origin).to_generators()?.0))
    }
}
