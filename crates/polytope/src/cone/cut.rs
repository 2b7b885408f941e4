//! One cut of the cone.

use super::{Cone, List, NONE};
use crate::Result;

/// What a new ray costs for each coordinate, in steps.
const RAY_COST: usize = 40;

/// Lists that are reused from cut to cut.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    removed: Vec<u32>,
    /// The rays on the cutting row: the old ones, then the new.
    facet: Vec<u32>,
    /// A number for each row, which is zero between uses.
    pub marks: Vec<u32>,
}

impl Cone {
    /// Cuts by `row`, which `start` lies outside.
    pub(super) fn cut(&mut self, row: u32, start: u32) -> Result<()> {
        self.cuts += 1;
        let mut removed = std::mem::take(&mut self.scratch.removed);
        let mut facet = std::mem::take(&mut self.scratch.facet);
        self.explore(row, start, &mut removed, &mut facet);
        let (old, collapses) = (facet.len(), removed.len() + facet.len() == self.count());
        for &ray in &facet {
            let mut neighbours = std::mem::take(&mut self.rays[ray as usize].neighbours);
            neighbours.retain(|other| !self.is_outside(*other));
            self.rays[ray as usize].neighbours = neighbours;
            self.rays[ray as usize].rows.push(row);
        }
        for &ray in &removed {
            self.split_edges(row, ray, &mut facet);
            self.meter.check(self.count() - removed.len())?;
        }
        self.meter.spend((facet.len() + removed.len()) * self.frame.rows.width * RAY_COST);
        if !collapses {
            self.link(&facet, old)?;
        }
        // The rays that a row removes are connected. So if it removes one that is gone and one that
        // is left, it removes one on the new facet. The old ones, whose signs cost more, come last.
        facet.rotate_left(old);
        for &ray in &removed {
            let mut waiting = self.rays[ray as usize].waiting;
            while waiting != NONE {
                let next = self.waiting[waiting as usize].next;
                if waiting != row {
                    self.attach(waiting, &facet);
                }
                waiting = next;
            }
            self.rays[ray as usize].alive = false;
        }
        self.vacant.append(&mut removed);
        if collapses {
            self.flatten();
        }
        facet.clear();
        (self.scratch.removed, self.scratch.facet) = (removed, facet);
        Ok(())
    }

    fn is_outside(&self, ray: u32) -> bool {
        let ray = &self.rays[ray as usize];
        ray.seen == self.cuts && ray.side < 0
    }

    /// Finds the rays outside `row`, and those on it, each of which is next to one outside.
    fn explore(&mut self, row: u32, start: u32, outside: &mut Vec<u32>, on: &mut Vec<u32>) {
        self.classify(row, start);
        outside.push(start);
        let mut next = 0;
        while let Some(&ray) = outside.get(next) {
            next += 1;
            for k in 0..self.rays[ray as usize].neighbours.len() {
                let other = self.rays[ray as usize].neighbours[k];
                if self.rays[other as usize].seen != self.cuts {
                    match self.classify(row, other) {
                        ..0 => outside.push(other),
                        0 => on.push(other),
                        1.. => {}
                    }
                }
            }
        }
    }

    /// Puts a new ray on each edge from `outside` to a ray that is strictly inside `row`.
    fn split_edges(&mut self, row: u32, outside: u32, facet: &mut Vec<u32>) {
        let neighbours = std::mem::take(&mut self.rays[outside as usize].neighbours);
        self.mark(outside, 1);
        for &inside in &neighbours {
            if self.rays[inside as usize].side <= 0 {
                continue;
            }
            let mut rows = List::from_slice(&self.rays[inside as usize].rows);
            let (list, mut shared) = (&mut rows[..], 0);
            for k in 0..list.len() {
                list[shared] = list[k];
                shared += self.scratch.marks[list[k] as usize] as usize;
            }
            rows.truncate(shared);
            rows.push(row);
            let ray = self.allocate(rows, List::from_slice(&[inside]));
            for other in &mut self.rays[inside as usize].neighbours {
                *other = if *other == outside { ray } else { *other };
            }
            self.interpolate(ray, inside, outside);
            facet.push(ray);
        }
        self.mark(outside, 0);
    }

    fn mark(&mut self, ray: u32, mark: u32) {
        self.rays[ray as usize]
            .rows
            .iter()
            .for_each(|&row| self.scratch.marks[row as usize] = mark);
    }
}
