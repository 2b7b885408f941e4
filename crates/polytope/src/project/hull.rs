//! The convex hull method of Lassez and Lassez: the hull of some points of the shadow is pushed
//! out, until a linear program confirms each of its facets.

use exact::integer::Elimination;

use crate::Result;
use crate::affine::embedded;
use crate::cone::Cone;
use crate::convert::{Side, finite_facets, homogeneous};
use crate::error::Meter;
use crate::numbers::{Estimate, Scalar, Table, reduced};
use crate::program::Program;

/// A set, seen from its first `kept` columns.
struct Shadow {
    program: Program,
    width: usize,
    kept: usize,
}

impl Shadow {
    /// For each halfspace that does not hold the shadow, a point or a ray that is outside it.
    fn outside(&mut self, halfspaces: &Table, meter: &mut Meter) -> Result<Table> {
        let (lifted, mut found) = (embedded(halfspaces, 0, self.width), Vec::<Table>::new());
        for index in 0..lifted.len() {
            let is_outside = |generator: &Table| {
                Estimate::dot(halfspaces.get(index), generator.get(0))
                    .sign()
                    .is_some_and(|s| s.is_lt())
            };
            meter.spend(8 * found.len() * self.kept);
            if !found.iter().rev().any(is_outside) {
                found.extend(self.program.outside(&lifted, index, meter)?);
            }
        }
        let found = Table::join(self.width, &found.iter().collect::<Vec<_>>());
        Ok(found.columns((0..self.kept).map(Some)))
    }

    /// Generators, the first a point, that span the shadow.
    fn spanning(&mut self, meter: &mut Meter) -> Result<Table> {
        let point = self.program.lowest(&Table::unit(self.width), 0, meter)?;
        let mut found = vec![point.columns((0..self.kept).map(Some))];
        let (mut normals, mut flat) = (Elimination::new(self.kept), Vec::new());
        normals.constrain(found[0].exact(0));
        while let Some(&free) = normals.free().iter().find(|free| !flat.contains(*free)) {
            let normal =
                Table::from_integers(self.kept, vec![reduced(normals.column(free).to_vec())]);
            let mut outside = self.outside(&normal, meter)?;
            if outside.len() == 0 {
                outside = self.outside(&normal.negated(), meter)?;
            }
            if outside.len() == 0 {
                flat.push(free);
            } else {
                normals.constrain(outside.exact(0));
                found.push(outside);
            }
        }
        Ok(Table::join(self.kept, &found.iter().collect::<Vec<_>>()))
    }
}

pub(super) fn grow(rows: &Table, kept: usize, meter: &mut Meter) -> Result<Option<Side>> {
    let Some(program) = Program::new(&homogeneous(rows), meter)? else { return Ok(None) };
    let mut shadow = Shadow { program, width: rows.width(), kept };
    let mut generators = shadow.spanning(meter)?;
    let mut cone = Cone::new(&generators, 0, meter)?;
    let (mut fresh, mut is_point): (Vec<u32>, Vec<bool>) = (cone.alive().collect(), Vec::new());
    while generators.len() > 0 {
        is_point.extend((0..generators.len()).map(|i| generators.is_point(i)));
        generators = shadow.outside(&cone.vectors(&fresh), meter)?;
        let before = cone.cuts();
        cone.add(&generators, meter)?;
        fresh = cone.made_after(before).collect();
    }
    Ok(Some(finite_facets(&mut cone, |rows| rows.iter().any(|&row| is_point[row as usize]))))
}
