//! Replays what Argo did: its stories, the snapshots that it left, and its verdicts on other people's manifests.

mod cases;
mod manifests;
mod observer;
mod partner;
mod restore;
mod routers;
mod snapshots;
mod stories;
mod summary;
