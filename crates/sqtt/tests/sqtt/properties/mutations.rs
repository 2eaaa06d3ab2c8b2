//! Small random changes to a trace.

use proptest::prelude::*;
use proptest::sample::Index;

#[derive(Clone, Debug)]
pub enum Mutation {
    Flip(u8),
    Overwrite(Vec<u8>),
    Insert(Vec<u8>),
    Remove(usize),
}

pub fn mutations() -> impl Strategy<Value = Vec<(Index, Mutation)>> {
    let bytes = || prop::collection::vec(any::<u8>(), 1..12);
    let mutation = prop_oneof![
        (0..8u8).prop_map(Mutation::Flip),
        bytes().prop_map(Mutation::Overwrite),
        bytes().prop_map(Mutation::Insert),
        (1..64usize).prop_map(Mutation::Remove),
    ];
    prop::collection::vec((any::<Index>(), mutation), 1..6)
}

pub fn mutated(original: &[u8], mutations: &[(Index, Mutation)]) -> Vec<u8> {
    let mut trace = original.to_vec();
    for (at, mutation) in mutations {
        let at = at.index(trace.len() + 1);
        mutate(&mut trace, at, mutation);
    }
    trace
}

fn mutate(trace: &mut Vec<u8>, at: usize, mutation: &Mutation) {
    let (replaced, with) = match mutation {
        Mutation::Flip(bit) => (1, vec![trace.get(at).unwrap_or(&0) ^ 1 << bit]),
        Mutation::Overwrite(bytes) => (bytes.len(), bytes.clone()),
        Mutation::Insert(bytes) => (0, bytes.clone()),
        Mutation::Remove(count) => (*count, Vec::new()),
    };
    trace.splice(at..trace.len().min(at + replaced), with);
}
