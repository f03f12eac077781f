//! How the times of operators add up in a nested plan (Böhm, §3.2.2).

#[derive(Debug, Clone, PartialEq)]
pub enum Timing {
    Operator(f64),
    List(Vec<Timing>),
    /// The first path whose predicate is true is taken. What takes none is charged for every predicate.
    Switch(Vec<SwitchPath>),
    /// Lanes that are started in this order, and all awaited.
    Fork(Vec<Timing>),
    Iteration {
        rounds: f64,
        body: Box<Timing>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct SwitchPath {
    pub probability: f64,
    /// The time to test it.
    pub predicate: f64,
    pub body: Timing,
}

impl Timing {
    /// The expected elapsed time, in the unit of its parts.
    pub fn seconds(&self, thread_start: f64) -> f64 {
        match self {
            Self::Operator(seconds) => *seconds,
            Self::List(parts) => parts.iter().fold(0.0, |sum, part| sum + part.seconds(thread_start)),
            Self::Switch(paths) => {
                let (mut reaching, mut sum) = (1.0_f64, 0.0);
                for path in paths {
                    sum += reaching * path.predicate + path.probability * path.body.seconds(thread_start);
                    reaching = (reaching - path.probability).max(0.0);
                }
                sum
            }
            Self::Fork(lanes) => {
                let end = |(lane, place): (&Self, u32)| lane.seconds(thread_start) + f64::from(place) * thread_start;
                lanes.iter().zip(1..).map(end).fold(0.0, f64::max)
            }
            Self::Iteration { rounds, body } => rounds * body.seconds(thread_start),
        }
    }
}
