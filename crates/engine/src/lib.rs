//! Every decision about rollouts, analysis and experiments, as pure functions.
