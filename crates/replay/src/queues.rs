//! Lists of exchanges in recorded order, which keep the work for one request bounded.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

/// How many exchanges a queue offers from its first unused one on.
const AHEAD: usize = 24;
/// How many it offers before that one, to be repeated.
const BEHIND: usize = 8;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Exchanges by the hash of something that they have in common.
#[derive(Default)]
pub struct Queues(HashMap<u64, Queue>);

#[derive(Default)]
struct Queue {
    exchanges: Vec<usize>,
    first_unused: usize,
}

impl Queues {
    pub fn push(&mut self, key: u64, exchange: usize) {
        self.0.entry(key).or_default().exchanges.push(exchange);
    }

    /// For when no exchange is used any more.
    pub fn rewind(&mut self) {
        self.0.values_mut().for_each(|queue| queue.first_unused = 0);
    }

    pub fn len(&self, key: u64) -> usize {
        self.0.get(&key).map_or(0, |queue| queue.exchanges.len())
    }

    /// The exchanges around the first unused one of each queue, in order.
    pub fn candidates(&mut self, keys: &[u64], is_used: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut found = Vec::new();
        for key in keys {
            if let Some(Queue { exchanges, first_unused }) = self.0.get_mut(key) {
                *first_unused += exchanges[*first_unused..].iter().take_while(|&&it| is_used(it)).count();
                found.extend(exchanges[first_unused.saturating_sub(BEHIND)..].iter().take(BEHIND + AHEAD));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
