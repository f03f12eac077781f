//! Sends messages through stages that bounded queues join. All messages wait at the entrance from the start.
//!
//! A stage takes the head of each of its queues, works, and then blocks until every queue behind it has room.

use std::collections::VecDeque;

use super::{Agenda, Chance, Spread, Trial, WORK};
use crate::Cancel;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SimulatedStages {
    /// Fewer than were asked for, if the budget allowed no more.
    pub messages: usize,
    /// Until the last has left.
    pub seconds: f64,
    /// From a message's entering the first stage to its leaving the last.
    pub latency: Spread,
    pub longest_queue: usize,
    /// How often a stage got a message out of its turn.
    pub out_of_order: usize,
}

#[derive(Default)]
struct Stage {
    /// Queues, by number.
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    state: State,
    taken: usize,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Idle,
    Working,
    /// It has yet to hand on this message.
    Holding(usize),
}

/// `links` are the two ends of each queue.
pub(in crate::advice) fn simulate(
    times: &[f64],
    links: &[(usize, usize)],
    capacity: usize,
    trial: &Trial,
    cancel: &Cancel,
) -> SimulatedStages {
    let count = trial.count.min(WORK / (times.len() + links.len()).max(1)).max(1);
    let mut stages: Vec<Stage> = times.iter().map(|_| Stage::default()).collect();
    for (queue, &(from, to)) in links.iter().enumerate() {
        stages[from].outputs.push(queue);
        stages[to].inputs.push(queue);
    }
    let mut queues = vec![VecDeque::new(); links.len()];
    let (mut chance, mut agenda, mut now) = (Chance::of(trial), Agenda::new(), 0.0);
    let (mut entered, mut left) = (vec![None; count], vec![(0.0, 0); count]);
    let mut result = SimulatedStages::default();
    let mut woken: Vec<usize> = (0..stages.len()).collect();
    while !cancel.is_cancelled() {
        while let Some(index) = woken.pop() {
            let stage = &mut stages[index];
            if let State::Holding(message) = stage.state
                && stage.outputs.iter().all(|queue| queues[*queue].len() < capacity)
            {
                for &queue in &stage.outputs {
                    queues[queue].push_back(message);
                    result.longest_queue = result.longest_queue.max(queues[queue].len());
                    woken.push(links[queue].1);
                }
                stage.state = State::Idle;
            }
            let is_fed = stage.taken < count && stage.inputs.iter().all(|queue| !queues[*queue].is_empty());
            if matches!(stage.state, State::Idle) && is_fed {
                let mut message = stage.taken;
                for &queue in &stage.inputs {
                    message = queues[queue].pop_front().expect("no input is empty");
                    result.out_of_order += usize::from(message != stage.taken);
                    woken.push(links[queue].0);
                }
                entered[message].get_or_insert(now);
                (stage.state, stage.taken) = (State::Working, stage.taken + 1);
                agenda.add(now + times[index] * chance.factor(), (index, message));
            }
        }
        let Some((at, (index, message))) = agenda.pop() else { break };
        now = at;
        left[message] = (now, left[message].1 + 1);
        stages[index].state = State::Holding(message);
        woken.push(index);
    }
    let whole = entered.iter().zip(&left).filter(|(_, (_, passed))| *passed == times.len());
    let latencies: Vec<f64> = whole.filter_map(|(entered, (left, _))| Some(left - (*entered)?)).collect();
    let messages = latencies.len();
    SimulatedStages { messages, seconds: now, latency: Spread::of(latencies), ..result }
}
