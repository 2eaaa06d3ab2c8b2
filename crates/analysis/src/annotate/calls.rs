//! The tree of inlined functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use wavesight_capture::SourceFrame;

use crate::{Attributed, Profile, RowCost};

/// A function, at one place where it is inlined.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Call {
    /// Its demangled name. A `ui_output` folder does not record it.
    pub function: Option<String>,
    /// The file that holds it.
    pub file: String,
    /// The line that it is inlined into; null for a function that is not inlined.
    pub called_from: Option<SourceFrame>,
    /// How many functions it is inside.
    pub depth: usize,
    /// What it cost here.
    #[serde(flatten)]
    pub cost: Attributed,
}

/// The tree of inlined functions, each with its own instructions. A function is followed by those
/// inlined into it, costliest first.
pub fn call_tree(profile: &Profile) -> Vec<(Call, Vec<&RowCost>)> {
    // The first of `children` is that of a root above all the calls; call n has the one after n.
    let (mut calls, mut children) = (Vec::new(), vec![BTreeMap::new()]);
    for row in profile.executed() {
        let (mut node, mut caller) = (0, None::<&SourceFrame>);
        for (depth, frame) in row.instruction.source.iter().rev().enumerate() {
            let key = (&frame.function, frame.function.is_none().then_some(&frame.file), caller);
            let next = children.len();
            node = *children[node].entry(key).or_insert(next);
            if node == next {
                children.push(BTreeMap::new());
                let call = Call {
                    function: frame.function.clone(),
                    file: frame.file.clone(),
                    called_from: caller.cloned(),
                    depth,
                    cost: Attributed::default(),
                };
                calls.push(Some((call, Vec::new())));
            }
            if let Some((call, own)) = &mut calls[node - 1] {
                let is_own = depth + 1 == row.instruction.source.len();
                call.cost.add(row.cycles, is_own);
                own.extend(is_own.then_some(row));
            }
            caller = Some(frame);
        }
    }
    let (mut ordered, mut pending) = (Vec::new(), vec![0]);
    while let Some(node) = pending.pop() {
        ordered.extend(usize::checked_sub(node, 1).and_then(|index| calls[index].take()));
        let mut inner = Vec::from_iter(children[node].values().copied());
        inner.sort_by_key(|&node| {
            Reverse(calls[node - 1].as_ref().map(|(call, _)| call.cost.inclusive_cycles))
        });
        pending.extend(inner.into_iter().rev());
    }
    ordered
}
