//! Which things touch which: lists of indices, and the questions asked of them.

use smallvec::SmallVec;

use crate::error::Meter;

/// Lists up to this length need no allocation.
pub(crate) const INLINE: usize = 8;

/// A list of indices that is commonly short.
pub(crate) type List = SmallVec<[u32; INLINE]>;

/// What a look at one entry of a list costs, in steps.
const VISIT: usize = 10;

/// A list of lists. Those of a transposed one are sorted.
#[derive(Clone, Debug)]
pub(crate) struct Incidence {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Incidence {
    pub fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, index: usize) -> &[u32] {
        &self.items[self.starts[index]..self.starts[index + 1]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.len()).map(|i| self.get(i))
    }

    /// For each item below `count`, the lists that hold it.
    pub fn transposed(&self, count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        self.items.iter().for_each(|&item| starts[item as usize + 1] += 1);
        (0..count).for_each(|i| starts[i + 1] += starts[i]);
        let (mut next, mut items) = (starts.clone(), vec![0; self.items.len()]);
        for (index, list) in self.iter().enumerate() {
            for &item in list {
                items[next[item as usize]] = index as u32;
                next[item as usize] += 1;
            }
        }
        Self { starts, items }
    }

    /// Of these sorted lists, those that hold all of `items`, of which there is at least one.
    pub fn holding(&self, transposed: &Self, items: &[u32]) -> impl Iterator<Item = usize> {
        let holders = items.iter().map(|&item| transposed.get(item as usize));
        let fewest = holders.min_by_key(|lists| lists.len()).unwrap_or_default();
        let holds =
            |&list: &usize| items.iter().all(|item| self.get(list).binary_search(item).is_ok());
        fewest.iter().map(|&list| list as usize).filter(holds)
    }
}

/// Finds the facets of a face: its largest proper intersections with the facets of the whole.
pub(crate) struct Subfaces<'a> {
    /// For each generator, the facets of the whole that hold it.
    facets_of: &'a Incidence,
    /// For each facet of the whole, the generators that it shares with the face. Left empty.
    shared: Vec<List>,
}

impl<'a> Subfaces<'a> {
    pub fn new(facets_of: &'a Incidence, facets: usize) -> Self {
        Self { facets_of, shared: vec![List::new(); facets] }
    }

    /// The facets of `face`, each as the facet of the whole that cuts it out and its generators.
    /// Only those are looked at that `wanted` accepts.
    pub fn of(
        &mut self,
        face: &[u32],
        wanted: impl Fn(usize, &[u32]) -> bool,
        meter: &mut Meter,
    ) -> Vec<(usize, List)> {
        let mut touched = Vec::new();
        for &generator in face {
            let facets = self.facets_of.get(generator as usize);
            meter.spend(VISIT * facets.len());
            for &facet in facets {
                if self.shared[facet as usize].is_empty() {
                    touched.push(facet as usize);
                }
                self.shared[facet as usize].push(generator);
            }
        }
        let mut is_largest = |facet: usize, part: &[u32]| {
            if face.len() == self.facets_of.len() {
                return true;
            }
            let holders = part.iter().map(|&generator| self.facets_of.get(generator as usize));
            let rivals = holders.min_by_key(|facets| facets.len()).unwrap_or_default();
            meter.spend(VISIT * (rivals.len() + part.len()));
            rivals.iter().all(|&other| {
                let rival = &self.shared[other as usize];
                let wins =
                    (rival.len(), other as usize) > (part.len(), facet) && rival.len() < face.len();
                !(wins && part.iter().all(|generator| rival.binary_search(generator).is_ok()))
            })
        };
        let found = (touched.iter().map(|&facet| (facet, &self.shared[facet][..])))
            .filter(|&(facet, part)| part.len() < face.len() && wanted(facet, part))
            .filter(|&(facet, part)| is_largest(facet, part))
            .map(|(facet, part)| (facet, List::from_slice(part)))
            .collect();
        touched.iter().for_each(|&facet| self.shared[facet].clear());
        found
    }
}
