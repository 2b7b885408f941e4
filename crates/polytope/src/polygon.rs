//! The outline of a set in the plane.

use crate::{Error, Polytope, Result};

impl Polytope {
    /// The vertices of a bounded set in the plane, anticlockwise from the leftmost, as a drawing
    /// needs them. A segment has two, a point one and an empty set none.
    ///
    /// # Errors
    /// [`Error::Needs`] if the set is unbounded, or not in the plane.
    pub fn polygon(&self) -> Result<Vec<[f64; 2]>> {
        let needs = Error::Needs("a bounded set with two coordinates");
        if self.dimension() != 2 {
            return Err(needs);
        }
        let Some(lattice) = self.lattice()? else { return Ok(Vec::new()) };
        let table = lattice.generators.table();
        let (points, rays) = table.to_generators()?;
        if !rays.is_empty() {
            return Err(needs);
        }
        let points = points.as_chunks::<2>().0;
        let mut order: Vec<usize> = (0..points.len()).collect();
        if points.len() > 2 {
            // Walking along the edges gives the true order, however thin the set is.
            let ends = lattice.facets_of.transposed(points.len());
            let mut edge = lattice.facets_of.get(0)[0];
            for k in 1..points.len() {
                let other = |pair: &[u32], one: u32| pair[0] + pair[1] - one;
                order[k] = other(ends.get(edge as usize), order[k - 1] as u32) as usize;
                edge = other(lattice.facets_of.get(order[k]), edge);
            }
            let [a, b, c] = [0, 1, 2].map(|k| table.exact(order[k]));
            let minor = |i: usize, j: usize| &b[i] * &c[j] - &b[j] * &c[i];
            if &a[0] * minor(1, 2) + &a[2] * minor(0, 1) < &a[1] * minor(0, 2) {
                order.reverse();
            }
        }
        let mut outline: Vec<[f64; 2]> = order.into_iter().map(|i| points[i]).collect();
        let first = (0..outline.len()).reduce(|a, b| if outline[b] < outline[a] { b } else { a });
        outline.rotate_left(first.unwrap_or(0));
        Ok(outline)
    }
}
