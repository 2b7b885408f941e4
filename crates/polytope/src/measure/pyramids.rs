//! A bounded set, cut into pyramids.
//!
//! A face is tiled by pyramids from its first vertex over the facets that lack it. Each face is
//! measured once, so a cube in `d` dimensions costs `2ᵈ` faces and not `d!` simplices. Every term is
//! positive: nothing cancels.

use std::collections::HashMap;

use crate::Result;
use crate::error::Meter;
use crate::incidence::{List, Subfaces};
use crate::numbers::unrolled;

/// What remembering a face costs, in steps.
const FACE: usize = 400;

pub(super) struct Face {
    /// The volume in the face's own dimension `k`, times `k!`.
    pub measure: f64,
    /// The vertices of a simplex of that dimension in the face. The last is the apex.
    pub simplex: List,
    /// The base of each pyramid, and the measure of the pyramids up to it. None for a simplex.
    pub bases: Vec<(usize, f64)>,
}

pub(super) struct Pyramids<'a> {
    /// Each face comes after its bases.
    pub faces: Vec<Face>,
    known: HashMap<List, usize>,
    subfaces: Subfaces<'a>,
    points: &'a [f64],
    dimension: usize,
    edges: Vec<f64>,
    meter: Meter,
}

impl<'a> Pyramids<'a> {
    pub fn new(subfaces: Subfaces<'a>, points: &'a [f64], dimension: usize, meter: Meter) -> Self {
        let (faces, known, edges) = Default::default();
        Self { faces, known, subfaces, points, dimension, edges, meter }
    }

    /// Measures the face with these vertices, which has `rank - 1` dimensions. Returns its number.
    pub fn measure(&mut self, vertices: List, rank: usize) -> Result<usize> {
        self.meter.spend(FACE + vertices.len());
        self.meter.check(self.faces.len())?;
        if let Some(&face) = self.known.get(&vertices) {
            return Ok(face);
        }
        let mut face = Face { measure: 0.0, simplex: List::new(), bases: Vec::new() };
        if vertices.len() == rank {
            face.measure = self.simplex(&vertices).0;
            face.simplex.clone_from(&vertices);
        } else {
            let (apex, mut tallest) = (vertices[0], -1.0);
            let is_base = |_, part: &[u32]| part[0] != apex && part.len() + 1 >= rank;
            for (_, base) in self.subfaces.of(&vertices, is_base, &mut self.meter) {
                let (mut simplex, number) = if base.len() + 1 == rank {
                    (base, None)
                } else {
                    let number = self.measure(base, rank - 1)?;
                    (self.faces[number].simplex.clone(), Some(number))
                };
                simplex.push(apex);
                let (size, height) = self.simplex(&simplex);
                if size > tallest {
                    tallest = size;
                    face.simplex.clone_from(&simplex);
                }
                let number = number.unwrap_or_else(|| self.add_base(simplex, size / height));
                face.measure += height * self.faces[number].measure;
                face.bases.push((number, face.measure));
            }
        }
        self.faces.push(face);
        self.known.insert(vertices, self.faces.len() - 1);
        Ok(self.faces.len() - 1)
    }

    /// Adds the base of a simplex, whose measure is a by-product of the simplex's own.
    fn add_base(&mut self, mut simplex: List, measure: f64) -> usize {
        simplex.pop();
        self.faces.push(Face { measure, simplex, bases: Vec::new() });
        self.faces.len() - 1
    }

    /// The measure of a simplex and the height of its last vertex, by Gram and Schmidt's method.
    fn simplex(&mut self, vertices: &[u32]) -> (f64, f64) {
        unrolled(
            self.dimension,
            #[inline(always)]
            |n| self.orthogonalize(vertices, n),
        )
    }

    #[inline(always)]
    fn orthogonalize(&mut self, vertices: &[u32], n: usize) -> (f64, f64) {
        self.meter.spend(2 * n * vertices.len().pow(2));
        let point = |vertex: u32| &self.points[vertex as usize * n..][..n];
        self.edges.resize((vertices.len() - 1) * n, 0.0);
        for (edge, &vertex) in self.edges.chunks_exact_mut(n.max(1)).zip(&vertices[1..]) {
            let ends = point(vertex).iter().zip(point(vertices[0]));
            edge.iter_mut().zip(ends).for_each(|(edge, (x, y))| *edge = x - y);
        }
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f64>();
        let (mut measure, mut height, mut rest) = (1.0, 1.0, &mut self.edges[..]);
        while let Some((edge, later)) = rest.split_at_mut_checked(n.max(1)) {
            // Vertices can be too near for floats to tell apart.
            let square = dot(edge, edge).max(f64::MIN_POSITIVE);
            let inverse = square.recip();
            height = square.sqrt();
            measure *= height;
            for other in later.chunks_exact_mut(n) {
                let share = dot(edge, other) * inverse;
                other.iter_mut().zip(&*edge).for_each(|(x, e)| *x -= share * e);
            }
            rest = later;
        }
        (measure, height)
    }
}
