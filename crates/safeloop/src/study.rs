//! A problem file together with its logs.

use std::path::Path;

use certificate::Labels;
use problem::{Layout, Problem, Samples};
use sysid_smi::{ModelSet, Options};

use crate::files::excerpt;
use crate::findings::no_models;
use crate::log::{Column, Log, Place, lines_of, survey};
use crate::outcome::Failure;
use crate::problem_file::ProblemFile;
use crate::signals::Signals;
use crate::words::counted;

/// Everything that is known of a plant.
pub struct Study {
    pub file: ProblemFile,
    pub log: Log,
}

impl Study {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        Self::of(ProblemFile::read(path)?)
    }

    /// Reads the logs that the file names.
    pub fn of(file: ProblemFile) -> Result<Self, Failure> {
        Ok(Self { log: Log::read(&file.sources, &file.columns)?, file })
    }

    pub fn problem(&self) -> &Problem {
        &self.file.problem
    }

    pub fn layout(&self) -> Layout {
        self.problem().layout()
    }

    /// The steps of the logs. A log that has none is bad input.
    pub fn samples(&self) -> Result<Samples, Failure> {
        let (layout, every) = (self.layout(), self.file.every);
        let samples =
            self.log.samples(&layout, every).map_err(|error| self.file.failure(&error))?;
        match self.log.files().first() {
            Some(log) if samples.is_empty() => {
                let needed = (layout.lags + layout.delay) * every + 1;
                let fault = format!("no run has the {needed} unbroken rows that one step takes");
                Err(Failure::in_file(log, fault))
            }
            _ => Ok(samples),
        }
    }

    /// The models that explain these steps of the logs.
    pub fn identify(&self, samples: Samples) -> Result<ModelSet, Failure> {
        ModelSet::new(self.problem(), samples, &Options::default())
            .map_err(|error| no_models(self, &error))
    }

    /// What a design keeps of the logs' names and timing.
    pub fn labels(&self) -> Labels {
        let (layout, every, mut states) = (self.layout(), self.file.every, self.names());
        let time = self.log.names.get(states.len()).cloned();
        let mut inputs = states.split_off(layout.outputs);
        let measured = inputs.split_off(layout.inputs);
        let period = self.log.period.map(|period| period * every as f64);
        Labels { states, inputs, measured, time, every: (every > 1).then_some(every), period }
    }

    /// The logs read again with a time column that the problem file does not name, and its name.
    pub fn with_clock(&self) -> Option<(String, Log)> {
        let ProblemFile { sources, columns, .. } = &self.file;
        let header = survey(&sources.first()?.path, columns).ok()?;
        let (name, timed) = columns.with_clock(&header)?;
        Some((name.to_owned(), Log::read(sources, &timed).ok()?))
    }

    /// The lines that record these samples.
    pub fn places(&self, samples: &[usize]) -> Vec<Place> {
        self.log.places(&self.layout(), self.file.every, samples)
    }

    /// The names of the outputs, the inputs and the measured disturbances, in that order.
    pub fn names(&self) -> Vec<String> {
        let Layout { outputs, inputs, measured, .. } = self.layout();
        let name = |(k, column): (usize, &Column)| match (self.log.names.get(k), column) {
            (Some(name), _) | (None, Column::Name(name)) => name.clone(),
            (None, Column::Number(place)) => place.to_string(),
        };
        self.file.columns.all().take(outputs + inputs + measured).enumerate().map(name).collect()
    }

    /// A name for each entry of the whole state and then the input, such as `volts[-1]` for the
    /// step before, and last for the constant.
    fn pair_names(&self) -> Vec<String> {
        let mut signals = Signals::new(&self.labels(), self.layout());
        let groups = [&mut signals.outputs, &mut signals.inputs, &mut signals.measured];
        groups.into_iter().flatten().for_each(|name| *name = excerpt(name));
        [signals.whole_state(), signals.inputs, vec!["offset".into()]].concat()
    }

    /// A name for each entry of the whole state.
    pub fn state_names(&self) -> Vec<String> {
        self.pair_names().into_iter().take(self.layout().states()).collect()
    }

    /// A name for each entry of the regressor.
    pub fn regressor_names(&self) -> Vec<String> {
        let names = self.pair_names();
        self.layout().regressor_places().iter().map(|&place| names[place].clone()).collect()
    }

    /// Where the knowledge of the plant comes from, as a phrase.
    pub fn source(&self, steps: usize) -> String {
        let files = self.log.files();
        let logs = match files {
            [] if self.problem().models.is_empty() => return "the prior bounds".into(),
            [] => return counted(self.problem().models.len(), "given model"),
            [one] => one.display().to_string(),
            _ => counted(files.len(), "log"),
        };
        let split = match &self.log.splits()[..] {
            [] => String::new(),
            splits => format!(" (with a gap before {})", lines_of(splits)),
        };
        format!("{} of {logs}{split}", counted(steps, "step"))
    }
}
