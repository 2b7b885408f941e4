//! The search for a plant of one model whose tube fits the limits.
//!
//! The model error is bounded as tightly as is worth the time. If that is not enough, the limits
//! that have room to spare are narrowed: the error of every output shrinks with them.

use certificate::{Lumping, Models};
use dense::Matrix;
use problem::Bounds;

use super::lump::{self, TIGHTEST, domain};
use super::tube::Tube;
use crate::frame::{Frame, Kind, LOOSER};
use crate::request::{Request, Stage, Stop};
use crate::steady::{deepest_steady_state, plain_gain};

/// Sizes of blocks, each tried if the model error still takes more than this share of some limit.
const BLOCKS: [(usize, f64); 3] = [(4, 0.05), (8, 0.25), (TIGHTEST, 0.8)];

/// A block larger than this many corners, times the outputs and the squared regressors, is too slow.
const MOST_WORK: usize = 60_000_000;

/// Limits are narrowed while the noise takes more than this share of one of them.
const CROWDED: f64 = 0.99;

/// A share that is this many times too large is beyond what a larger block or narrowing can mend.
const HOPELESS: f64 = 3.0;

/// The most rounds of narrowing.
const ROUNDS: usize = 12;

/// A round must lower the largest share by this part of its excess over [`CROWDED`].
const PROGRESS: f64 = 0.03;

/// A plant with one model, whose noise includes the error of that model.
pub(super) struct Lumped {
    pub frame: Frame,
    pub lumping: Lumping,
    pub tube: Tube,
    /// The models, which remember the corners of this lumping.
    pub models: Models,
    /// The frame before the model error was added to its noise.
    bare: Frame,
    block: usize,
}

impl Lumped {
    fn new(
        request: &Request<'_>,
        bare: Frame,
        mut models: Models,
        block: usize,
    ) -> Result<Self, Stop> {
        request.tell(Stage::Models)?;
        let lumping = lump::lump(&bare, &mut models, request.models.nominal(), block)?;
        let mut frame = bare.clone();
        frame.noise.widen(0, &lumping.error, &frame.scale);
        let tube = Tube::best(&frame, &frame.step(&lumping.model));
        let tube = tube.ok_or(Stop::Empty { proved: false })?;
        Ok(Self { frame, lumping, tube, models, bare, block })
    }

    /// The largest share of a limit that the noise would take if the model were known.
    fn worst_without_error(&self) -> f64 {
        let step = self.bare.step(&self.lumping.model);
        Tube::new(&self.bare, &step, self.tube.gain.clone()).map_or(0.0, |tube| tube.worst())
    }

    pub fn search(request: &Request<'_>, models: Models) -> Result<Self, Stop> {
        let mut frame = request.frame.clone();
        let step = frame.step(request.models.nominal());
        let rest = plain_gain(&step).and_then(|gain| deepest_steady_state(&frame, &step, &gain));
        rest.iter().for_each(|pair| frame.recentre(pair));
        let mut best = Self::new(request, frame, models, 1)?;
        let layout = best.frame.layout;
        let entries = domain(&best.frame).lower.len();
        for (block, share) in BLOCKS {
            let own = best.worst_without_error();
            let work = (layout.outputs * entries * entries) << block.min(entries);
            let hopeful = own < 1.0 && (best.block == 1 || best.tube.worst() < HOPELESS);
            if hopeful
                && best.tube.worst() - own > share
                && best.block < entries
                && work <= MOST_WORK
            {
                best = Self::new(request, best.bare, best.models, block)?;
            }
        }
        for _ in 0..ROUNDS {
            let worst = best.tube.worst();
            if !(CROWDED..HOPELESS).contains(&worst) || best.worst_without_error() > CROWDED {
                break;
            }
            let next = Self::new(request, best.narrowed(), best.models.clone(), best.block)?;
            if next.tube.worst() > worst - PROGRESS * (worst - CROWDED) {
                break;
            }
            best = next;
        }
        Ok(best)
    }

    /// The frame with each output's and input's range narrowed about the centre, the more the less of it is taken.
    fn narrowed(&self) -> Frame {
        let (mut frame, layout) = (self.bare.clone(), self.bare.layout);
        let axes = Matrix::identity(frame.scale.len());
        let step = self.frame.step(&self.lumping.model);
        let reaches =
            super::tube::reaches(&self.frame, &step, &self.tube.gain, &axes).unwrap_or_default();
        let (middles, Bounds { lower, upper }) = (frame.centre.clone(), &frame.extent);
        let farther = |(j, middle): (usize, &f64)| (upper[j] - middle).max(middle - lower[j]);
        let radii: Vec<f64> = middles.iter().enumerate().map(farther).collect();
        let shares: Vec<f64> = reaches
            .iter()
            .enumerate()
            .map(|(j, reach)| reach * frame.scale[j] / radii[j])
            .collect();
        // Volume is dear, so a round goes only as far toward equal shares as the excess calls for.
        let worst = self.tube.worst();
        let stride = (3.0 * (worst - CROWDED)).clamp(0.1, 0.5);
        let outputs = (0..layout.lags)
            .map(|age| (layout.output_at(0), layout.output_at(age), age, Kind::Output));
        let inputs = (0..=layout.past_inputs())
            .map(|age| (layout.input_at(0), layout.input_at(age), age, Kind::Input));
        for (signals, places, age, kind) in outputs.chain(inputs) {
            for (signal, place) in signals.zip(places) {
                let share =
                    shares.get(signal).map_or(1.0, |share| (share / worst).clamp(0.05, 1.0));
                let (middle, radius) = (middles[signal], radii[signal] * share.powf(stride));
                let kind = if age == 0 { kind } else { Kind::Memory };
                for sign in [1.0, -1.0] {
                    frame.add(
                        [(place, sign)].into_iter(),
                        sign * middle + radius,
                        LOOSER * age as f64,
                        kind,
                    );
                }
                let reach = radius + LOOSER * (age + 1) as f64 * frame.scale[place];
                frame.extent.lower[place] = frame.extent.lower[place].max(middle - reach);
                frame.extent.upper[place] = frame.extent.upper[place].min(middle + reach);
            }
        }
        frame
    }
}
