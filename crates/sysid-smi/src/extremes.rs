//! The predictions of a model set that go furthest.

use active_set::Status;
use dense::dot;

use crate::ModelSet;
use crate::pool::{Depth, Pool};

/// Finds the worst model for one step after another, each from the answer before.
#[derive(Clone, Debug)]
pub struct Extremes {
    models: ModelSet,
    pools: Vec<Pool>,
}

impl ModelSet {
    /// An adversary's view of the set.
    pub fn extremes(&self) -> Extremes {
        let shared = &*self.shared;
        let groups = shared.groups.iter().filter(|_| shared.problem.models.is_empty());
        let pools =
            groups.map(|group| Pool::new(&shared.log, group, &self.inside(group), Depth::None));
        Extremes { models: self.clone(), pools: pools.collect() }
    }
}

impl Extremes {
    /// The `Θ φ` that goes furthest along `direction`, over all models `Θ` of the set.
    ///
    /// None if a length is wrong, or a linear program fails.
    pub fn prediction(&mut self, regressor: &[f64], direction: &[f64]) -> Option<Vec<f64>> {
        ((direction.len(), regressor.len()) == self.models.nominal().shape()).then_some(())?;
        let listed = self.models.problem().models.iter().map(|model| model.apply(regressor));
        let furthest = listed.max_by(|a, b| dot(a, direction).total_cmp(&dot(b, direction)));
        let mut prediction = furthest.unwrap_or(vec![0.0; direction.len()]);
        for pool in &mut self.pools {
            let (whitened, group) = (pool.log.axes.apply(regressor), &pool.group);
            let weights =
                group.outputs.iter().zip(&group.units).map(|(&i, unit)| direction[i] * unit);
            let objective =
                weights.flat_map(|weight| whitened.iter().map(move |z| weight * z)).collect();
            let extreme =
                Some(pool.maximize(objective)).filter(|found| found.status == Status::Optimal)?;
            let values = pool.model(&extreme.point).apply(regressor);
            pool.group.outputs.iter().zip(values).for_each(|(&i, value)| prediction[i] = value);
        }
        Some(prediction)
    }
}
