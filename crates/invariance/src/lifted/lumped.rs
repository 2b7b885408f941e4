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
const MOST_WORK: usize = 20_000_000;

/// Limits are narrowed if the noise takes more than this share of one of them.
const CROWDED: f64 = 0.99;

/// A share that is this many times too large is beyond what a larger block can mend.
const HOPELESS: f64 = 3.0;

/// The most rounds of narrowing in a pass, and the most passes. Each pass ends with a true bound,
/// if its rounds have brought the largest share under [`NEARLY`].
const ROUNDS: usize = 12;
const PASSES: usize = 2;
const NEARLY: f64 = 1.2;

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
    /// If not empty, the noise takes each output's error times this. That is a guess, and no bound.
    discounts: Vec<f64>,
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
        for (i, (discount, error)) in trial.discounts.iter().zip(lumping.error.radii()).enumerate()
        {
            frame.noise.radii[i] -= (1.0 - discount) * error / frame.scale[i];
        }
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
        let trial =
            Trial { domain: Domain::new(&bare, None), bare, block: 1, discounts: Vec::new() };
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
        let sheared = Trial { domain, block, ..best.trial.clone() };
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

    /// The next trial: each coordinate of the domain narrowed, the more the less of it is taken.
    fn narrower(&self) -> Trial {
        let (frame, worst, mut trial) = (&self.frame, self.tube.worst(), self.trial.clone());
        let (step, axes) = (frame.step(&self.lumping.model), trial.domain.axes(&trial.bare));
        let taken = reaches(frame, &step, &self.tube.gain, &axes).unwrap_or_default();
        let shares: Vec<f64> = taken.iter().map(|taken| taken / worst).collect();
        // A round goes only as far toward equal shares as the excess calls for.
        let stride = (3.0 * (worst - CROWDED)).clamp(0.15, 0.5);
        trial.domain.narrow(&mut trial.bare, &shares, stride);
        trial
    }

    /// Narrows the domain for as long as that helps. Large blocks are slow, so the rounds use single
    /// entries, discounted by what the blocks gained when they were last tried.
    fn narrowed(mut self, request: &Request<'_>) -> Result<Self, Stop> {
        for _ in 0..PASSES {
            let models = self.models.clone();
            let rough = |trial: Trial| Self::new(request, trial, models.clone());
            let plain = Trial { block: 1, ..self.trial.clone() };
            let (tight, loose) =
                (self.lumping.error.radii(), rough(plain.clone())?.lumping.error.radii());
            let discounts = tight.iter().zip(loose).map(|(tight, loose)| tight / loose).collect();
            let (mut guess, mut moved) = (rough(Trial { discounts, ..plain })?, false);
            for _ in 0..ROUNDS {
                let next = rough(guess.narrower())?;
                if !next.improves_on(&guess) {
                    break;
                }
                (guess, moved) = (next, true);
            }
            if !moved || guess.tube.worst() > NEARLY {
                break;
            }
            let trial = Trial { block: self.trial.block, discounts: Vec::new(), ..guess.trial };
            let next = Self::new(request, trial, models)?;
            if !next.improves_on(&self) {
                break;
            }
            self = next;
            if self.tube.worst() <= CROWDED {
                break;
            }
        }
        Ok(self)
    }
}
