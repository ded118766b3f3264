//! The kinds of object that the controller drives.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Driven {
    Rollout,
    AnalysisRun,
    Experiment,
}

impl Driven {
    pub(super) const ALL: [Self; 3] = [Self::Rollout, Self::AnalysisRun, Self::Experiment];
}
