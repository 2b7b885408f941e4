//! How a search for a largest invariant set can end.

use polytope::Polytope;

/// What is known when the search ends. Only [`Self::Found`] holds an invariant set.
#[derive(Clone, Debug)]
pub enum Search<T> {
    /// An invariant set, for every model and every disturbance.
    Found(T),
    /// A set that holds every invariant set has come to nothing, in floating point: there is none.
    Empty,
    /// The budget ran out, or the largest set is too near to vanishing to tell.
    Unfinished(OuterBound),
}

/// A set that holds every invariant set within the limits, to rounding. It need not be one itself.
#[derive(Clone, Debug)]
pub struct OuterBound(pub(crate) Polytope);

impl OuterBound {
    /// No state outside this is safe. A state inside it may be unsafe too.
    pub fn polytope(&self) -> &Polytope {
        &self.0
    }
}
