//! The search for a plant of one model whose tube fits the limits.
//!
//! The model error is bounded as tightly as is worth the time. If that is not enough, the limits
//! that have room to spare are narrowed: the error of every output shrinks with them.

use certificate::{Lumping, Models};

use super::domain::Domain;
use super::lump::{self, TIGHTEST};
use super::tube::{Tube, reaches};
use crate::frame::Frame;
use crate::request::{Request, Stage, Stop};
use crate::steady::{deepest_steady_state, plain_gain};

/// Sizes of blocks, each tried if the model error still takes more than this share of some limit.
const BLOCKS: [(usize, f64); 3] = [(4, 0.05), (8, 0.25), (TIGHTEST, 0.8)];

/// A block larger than this many corners, times the outputs and the squared regressors, is too slow.
const MOST_WORK: usize = 60_000_000;

/// Limits are narrowed if the noise takes more than this share of one of them.
const CROWDED: f64 = 0.99;

/// A share that is this many times too large is beyond what a larger block can mend.
const HOPELESS: f64 = 3.0;

/// The most rounds of narrowing.
const ROUNDS: usize = 16;

/// Until the tube fits, a round must lower the largest share by this part of its excess.
const PROGRESS: f64 = 0.03;

/// Once it fits, volume given up counts this many times as much as room won for steady states.
const DEARNESS: f64 = 3.0;

/// What a lumping is made from.
#[derive(Clone)]
struct Trial {
    /// The frame, with no model error in its noise.
    bare: Frame,
    domain: Domain,
    block: usize,
}

/// A plant with one model, whose noise includes the error of that model.
pub(super) struct Lumped {
    pub frame: Frame,
    pub lumping: Lumping,
    pub tube: Tube,
    /// The models, which remember the corners of this lumping.
    pub models: Models,
    trial: Trial,
}

impl Lumped {
    fn new(request: &Request<'_>, trial: Trial, mut models: Models) -> Result<Self, Stop> {
        request.tell(Stage::Models)?;
        let (mut frame, nominal) = (trial.bare.clone(), request.models.nominal());
        let lumping = lump::lump(&frame, &trial.domain, &mut models, nominal, trial.block)?;
        frame.noise.widen(0, &lumping.error, &frame.scale);
        let step = frame.step(&lumping.model);
        let mut tube = Tube::best(&frame, &step).ok_or(Stop::Empty { proved: false })?;
        if tube.worst() > CROWDED {
            tube = tube.recentred(&mut frame, &step).unwrap_or(tube);
        }
        Ok(Self { frame, lumping, tube, models, trial })
    }

    /// The largest share of a limit that the noise would take if the model were known.
    fn worst_without_error(&self) -> f64 {
        let (bare, gain) = (&self.trial.bare, self.tube.gain.clone());
        Tube::new(bare, &bare.step(&self.lumping.model), gain).map_or(0.0, |tube| tube.worst())
    }

    pub fn search(request: &Request<'_>, models: Models) -> Result<Self, Stop> {
        let mut bare = request.frame.clone();
        let step = bare.step(request.models.nominal());
        let rest = plain_gain(&step).and_then(|gain| deepest_steady_state(&bare, &step, &gain));
        rest.iter().for_each(|pair| bare.recentre(pair));
        let trial = Trial { domain: Domain::new(&bare, None), bare, block: 1 };
        let entries = trial.domain.bounds.lower.len();
        let mut best = Self::new(request, trial, models)?;
        for (block, share) in BLOCKS {
            let (worst, own) = (best.tube.worst(), best.worst_without_error());
            let work = (best.frame.layout.outputs * entries * entries) << block.min(entries);
            let hopeful = best.trial.block == 1 || worst < HOPELESS;
            if hopeful && worst - own > share && best.trial.block < entries && work <= MOST_WORK {
                best = Self::new(request, Trial { block, ..best.trial }, best.models)?;
            }
        }
        if best.tube.worst() <= CROWDED {
            return Ok(best);
        }
        let Some(domain) = Domain::sheared(&best.frame, request.models.samples()) else {
            return best.narrowed(request);
        };
        let block = best.trial.block.min(BLOCKS[1].0);
        let sheared = Trial { bare: best.trial.bare.clone(), domain, block };
        let sheared = Self::new(request, sheared, best.models.clone())?.narrowed(request)?;
        let plain = best.narrowed(request)?;
        Ok(if sheared.improves_on(&plain) { sheared } else { plain })
    }

    fn improves_on(&self, other: &Self) -> bool {
        let loss = |own: &Self| own.tube.loss() + DEARNESS * own.trial.domain.loss(&own.frame);
        let (worst, before) = (self.tube.worst(), other.tube.worst());
        match before > CROWDED {
            true => worst < before - PROGRESS * (before - CROWDED),
            false => worst <= CROWDED && loss(self) < loss(other),
        }
    }

    /// Narrows each coordinate of the domain, the more the less of it the tube takes, for as long
    /// as that helps.
    fn narrowed(mut self, request: &Request<'_>) -> Result<Self, Stop> {
        for _ in 0..ROUNDS {
            let (frame, worst, mut trial) = (&self.frame, self.tube.worst(), self.trial.clone());
            let (step, axes) = (frame.step(&self.lumping.model), trial.domain.axes(&trial.bare));
            let taken = reaches(frame, &step, &self.tube.gain, &axes).unwrap_or_default();
            let shares: Vec<f64> = taken.iter().map(|taken| taken / worst).collect();
            // A round goes only as far toward equal shares as the excess calls for.
            let stride = (3.0 * (worst - CROWDED)).clamp(0.15, 0.5);
            trial.domain.narrow(&mut trial.bare, &shares, stride);
            let next = Self::new(request, trial, self.models.clone())?;
            if !next.improves_on(&self) {
                break;
            }
            self = next;
        }
        Ok(self)
    }
}
