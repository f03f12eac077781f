//! The inbound queue as a tree with a level for each partitioning attribute, and the outbound queue that restores order.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

/// Messages are numbered in the order of their arrival. Siblings stand in the order of their making.
#[derive(Default)]
pub(in crate::advice) struct PartitionTree {
    /// The oldest first. Without attributes there is one partition, which has no key.
    order: VecDeque<Option<u64>>,
    partitions: FxHashMap<Option<u64>, Partition>,
    len: usize,
}

#[derive(Default)]
struct Partition {
    children: Vec<(u64, Partition)>,
    index: FxHashMap<u64, usize>,
    messages: VecDeque<usize>,
    len: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(in crate::advice) struct Batch {
    pub messages: Vec<usize>,
    /// How many partitions they lie in at each level below the top.
    pub subpartitions: Vec<usize>,
    /// How many were past the limit and had to be enqueued again one by one.
    pub requeued: usize,
}

impl PartitionTree {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// At the top level.
    pub fn partitions(&self) -> usize {
        self.order.len()
    }

    /// How many messages one with these keys would go ahead of. One that opens a partition overtakes nobody.
    pub fn overtaken_by(&self, keys: &[u64]) -> usize {
        let top = keys.first().copied();
        if !self.partitions.contains_key(&top) {
            return 0;
        }
        self.order.iter().rev().take_while(|key| **key != top).map(|key| self.partitions[key].len).sum()
    }

    /// `keys` holds the message's value for each level.
    pub fn enqueue(&mut self, keys: &[u64], message: usize) {
        let top = keys.first().copied();
        let mut partition = self.partitions.entry(top).or_insert_with(|| {
            self.order.push_back(top);
            Partition::default()
        });
        partition.len += 1;
        for &key in keys.iter().skip(1) {
            let place = *partition.index.entry(key).or_insert(partition.children.len());
            if place == partition.children.len() {
                partition.children.push((key, Partition::default()));
            }
            partition = &mut partition.children[place].1;
        }
        partition.messages.push_back(message);
        self.len += 1;
    }

    /// Takes the oldest top-level partition, so that none starves. What it holds past the limit goes to the tail.
    pub fn dequeue(&mut self, limit: usize) -> Option<Batch> {
        let top = self.order.pop_front()?;
        let mut batch = Batch { messages: Vec::new(), subpartitions: Vec::new(), requeued: 0 };
        if let Some(leaf) = self.partitions.get_mut(&top).filter(|partition| partition.messages.len() > limit) {
            batch.messages.extend(leaf.messages.drain(..limit));
            (leaf.len, self.len) = (leaf.len - limit, self.len - limit);
            self.order.push_back(top);
            return Some(batch);
        }
        let partition = self.partitions.remove(&top)?;
        self.len -= partition.len;
        self.empty(partition, &mut Vec::from_iter(top), limit, &mut batch);
        Some(batch)
    }

    fn empty(&mut self, partition: Partition, keys: &mut Vec<u64>, limit: usize, batch: &mut Batch) {
        for message in partition.messages {
            if batch.messages.len() < limit {
                batch.messages.push(message);
            } else {
                self.enqueue(keys, message);
                batch.requeued += 1;
            }
        }
        for (key, child) in partition.children {
            batch.subpartitions.resize(batch.subpartitions.len().max(keys.len()), 0);
            batch.subpartitions[keys.len() - 1] += usize::from(batch.messages.len() < limit);
            keys.push(key);
            self.empty(child, keys, limit, batch);
            keys.pop();
        }
    }
}

/// Holds a message's result until all that it overtook have run.
///
/// That is when a counter of the overtaken would reach 0. Unlike a counter, it stays right when the excess of a batch is
/// requeued, and a message that gives no result holds up nobody.
#[derive(Default)]
pub(in crate::advice) struct Outbound {
    next: usize,
    held: BTreeSet<usize>,
}

impl Outbound {
    /// Takes the messages that have run, and gives those that may leave, the oldest first.
    pub fn release(&mut self, run: Vec<usize>) -> Vec<usize> {
        self.held.extend(run);
        let first = self.next;
        while self.held.remove(&self.next) {
            self.next += 1;
        }
        (first..self.next).collect()
    }
}
