//! How far the fleet's release gates let one update go (rule M).

use rollweir_api::{ConditionType, RolloutSpec, RolloutStatus};

/// Ends the message of an abort that another member of the group has caused.
pub const GROUP_ABORT: &str = "of its group was aborted";
const PLACE: &str = "; it joined the line at place ";

/// A point in an update, in the order in which they are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Start,
    /// The beginning of the step with this index.
    Step(usize),
    /// The end of the steps, or the blue-green switch.
    AllTraffic,
    Promotion,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clearance {
    pub start: Start,
    /// While there is one, the new revision's share may not rise.
    pub closed: Option<Gate>,
    /// The furthest that the rest of its group lets it go.
    pub lockstep: Option<(Mark, Gate)>,
    /// The member of its group whose abort it must follow.
    pub aborted_member: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Start {
    /// It has not asked, or has no answer yet.
    #[default]
    Undecided,
    Granted,
    Held(Gate),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub kind: GateKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GateKind {
    Freeze,
    Window,
    Brake,
    Limit,
    Group,
}

impl Mark {
    pub(super) fn of_step(spec: &RolloutSpec, index: usize) -> Self {
        if index < spec.steps().len() { Self::Step(index) } else { Self::AllTraffic }
    }
}

impl Clearance {
    /// The gate that stands before a mark, which may or may not raise the new revision's share.
    pub(super) fn gate_before(&self, mark: Mark, raises_share: bool) -> Option<&Gate> {
        let lockstep = self.lockstep.as_ref().filter(|(furthest, _)| *furthest < mark);
        self.closed.as_ref().filter(|_| raises_share).or(lockstep.map(|(_, gate)| gate))
    }
}

impl Gate {
    pub fn with_place(self, place: usize) -> Self {
        Self { message: format!("{}{PLACE}{place}", self.message), ..self }
    }

    /// A message without the place in line. A status is not written again for that alone, or a line of n updates
    /// would cost n² requests.
    pub fn stem(message: &str) -> &str {
        message.rsplit_once(PLACE).map_or(message, |(stem, _)| stem)
    }
}

impl GateKind {
    pub const ALL: [Self; 5] = [Self::Freeze, Self::Window, Self::Brake, Self::Limit, Self::Group];

    /// That of the `Waiting` condition.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Freeze => "ReleaseFreeze",
            Self::Window => "ReleaseWindow",
            Self::Brake => "ReleaseBrake",
            Self::Limit => "ReleaseLimit",
            Self::Group => "ReleaseGroup",
        }
    }

    /// The kind of gate that a status says it waits at.
    pub fn named_in(status: &RolloutStatus) -> Option<Self> {
        let waiting = status.condition(&ConditionType::Waiting)?;
        Self::ALL.into_iter().find(|kind| kind.reason() == waiting.reason)
    }
}
