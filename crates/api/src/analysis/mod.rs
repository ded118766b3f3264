//! AnalysisRuns and the templates they are made from.

mod cached;
mod job;
mod metric;
mod phase;
mod provider_table;
mod run;
mod status;
mod template;

pub use self::cached::*;
pub use self::job::*;
pub use self::metric::*;
pub use self::phase::*;
pub use self::provider_table::*;
pub use self::run::*;
pub use self::status::*;
pub use self::template::*;

/// Set together with `spec.terminate` when we end a run or an Experiment early. Such a run ends `Successful`, as one
/// that a user terminates does, and this is what tells the two apart.
pub const CUT_SHORT_ANNOTATION: &str = "rollweir.io/cut-short";
