//! Dominators and reachability in a directed graph whose root is node 0.

pub(super) struct Graph {
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

/// The dominator tree.
pub(super) struct Dominators {
    /// Each node's place in reverse postorder, in which only the edges of cycles lead back.
    pub order: Vec<usize>,
    immediate: Vec<usize>,
}

const UNREACHED: usize = usize::MAX;

impl Graph {
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let empty = vec![Vec::new(); nodes];
        let mut graph = Self { successors: empty.clone(), predecessors: empty };
        for (from, to) in edges {
            graph.successors[from].push(to);
            graph.predecessors[to].push(from);
        }
        graph
    }

    pub fn successors(&self, node: usize) -> &[usize] {
        &self.successors[node]
    }

    /// Marks what `starts` lead to, themselves included, without passing a marked node.
    pub fn mark_forwards(&self, starts: impl IntoIterator<Item = usize>, marks: &mut [bool]) {
        flood(&self.successors, starts, marks);
    }

    /// Marks what leads to `starts` in the same way, and returns the newly marked nodes.
    pub fn mark_backwards(
        &self,
        starts: impl IntoIterator<Item = usize>,
        marks: &mut [bool],
    ) -> Vec<usize> {
        flood(&self.predecessors, starts, marks)
    }

    fn reverse_postorder(&self) -> Vec<usize> {
        let mut seen = vec![false; self.successors.len()];
        let (mut order, mut path) = (Vec::new(), vec![(0, self.successors[0].iter())]);
        while let Some((node, rest)) = path.last_mut() {
            match rest.next_back() {
                Some(&next) if std::mem::replace(&mut seen[next], true) => {}
                Some(&next) => path.push((next, self.successors[next].iter())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// By the iterative algorithm of Cooper, Harvey and Kennedy.
    pub fn dominators(&self) -> Dominators {
        let nodes = self.reverse_postorder();
        let unreached = vec![UNREACHED; self.successors.len()];
        let mut tree = Dominators { order: unreached.clone(), immediate: unreached };
        nodes.iter().enumerate().for_each(|(place, &node)| tree.order[node] = place);
        tree.immediate[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &nodes[1..] {
                let known = self.predecessors[node].iter().copied();
                let known = known.filter(|&other| tree.immediate[other] != UNREACHED);
                let common = known.reduce(|a, b| tree.common(a, b)).unwrap_or(UNREACHED);
                changed |= std::mem::replace(&mut tree.immediate[node], common) != common;
            }
        }
        tree
    }
}

impl Dominators {
    fn common(&self, mut one: usize, mut other: usize) -> usize {
        while one != other {
            let later = if self.order[one] > self.order[other] { &mut one } else { &mut other };
            *later = self.immediate[*later];
        }
        one
    }

    /// Whether every path from the root to `node` passes `header`.
    pub fn dominates(&self, header: usize, node: usize) -> bool {
        let reached = self.order[node] != UNREACHED;
        reached && self.order[header] <= self.order[node] && self.common(header, node) == header
    }
}

fn flood(
    neighbours: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    marks: &mut [bool],
) -> Vec<usize> {
    let (mut pending, mut marked) = (Vec::from_iter(starts), Vec::new());
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut marks[node], true) {
            marked.push(node);
            pending.extend(&neighbours[node]);
        }
    }
    marked
}
