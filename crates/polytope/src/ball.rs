//! The largest ball inside a set.

use exact::integer::{self, IBig};

use crate::convert::homogeneous;
use crate::numbers::{Estimate, Table, largest};
use crate::program::Program;
use crate::{Polytope, Result};

/// The length of a normal is irrational, and is taken to this many binary places.
const PLACES: usize = 64;

/// A ball in the Euclidean norm.
#[derive(Clone, Debug, PartialEq)]
pub struct Ball {
    /// A point of the set.
    pub center: Vec<f64>,
    /// Zero for a flat set, and infinity for one that holds balls of any size.
    pub radius: f64,
}

/// The halfspaces `g · x + |g| r ≤ h`, in one more coordinate `r`.
fn with_radius(rows: &Table) -> Table {
    let width = rows.width();
    let mut entries = Vec::with_capacity(rows.len() * (width + 1));
    for row in (0..rows.len()).map(|i| rows.get(i)) {
        let size = largest(row[1..].iter().map(|x| x.value)).max(f64::MIN_POSITIVE);
        let length = size * row[1..].iter().map(|x| (x.value / size).powi(2)).sum::<f64>().sqrt();
        let carried: f64 = row[1..].iter().map(|x| x.error).sum();
        let error = 2.0 * carried + (width + 2) as f64 * f64::EPSILON * length + f64::MIN_POSITIVE;
        entries.extend_from_slice(row);
        entries.push(Estimate { value: -length, error });
    }
    let parent = rows.clone();
    Table::lazy(width + 1, entries, &[rows], move |i| {
        let mut row: Vec<IBig> = parent.exact(i).iter().map(|x| x << PLACES).collect();
        row.push(-integer::length(&row[1..]));
        crate::numbers::reduced(row)
    })
}

impl Polytope {
    /// The largest ball in the set, or one of them. `None` for an empty set.
    pub fn chebyshev_ball(&self) -> Result<Option<Ball>> {
        let (width, meter) = (self.width() + 1, &mut self.meter());
        let radius = Table::unit(width).columns((0..width).rev().map(Some));
        let rows = Table::join(width, &[&radius, &with_radius(&self.rows()?)]);
        let Some(mut program) = Program::new(&homogeneous(&rows), meter)? else { return Ok(None) };
        let mut best = program.lowest(&radius.negated(), 0, meter)?;
        let is_bounded = best.is_point(0);
        if !is_bounded {
            best = program.lowest(&radius, 0, meter)?;
        }
        let mut center = best.to_generators()?.0;
        center.pop();
        let radius = best.columns([Some(0), Some(width - 1)]).to_generators()?.0[0];
        Ok(Some(Ball { center, radius: if is_bounded { radius } else { f64::INFINITY } }))
    }
}
