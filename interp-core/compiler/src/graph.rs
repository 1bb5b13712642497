//! Directed graphs over numbered nodes. Nothing here recurses, so a chain of declarations may be of any length.

use alloc::{vec, vec::Vec};

pub struct Graph {
    /// The successors of node `n` are `targets[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    targets: Vec<u32>,
}

/// The strongly connected components of a graph.
pub struct Components {
    /// For each node, a number that only the nodes of its component share.
    pub of: Vec<u32>,
    /// Every node, after all that it reaches outside its own component. Components are not interleaved.
    pub order: Vec<u32>,
}

impl Components {
    pub fn together(&self, one: usize, other: usize) -> bool {
        self.of[one] == self.of[other]
    }

    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        self.order.chunk_by(|&one, &other| self.together(one as usize, other as usize))
    }
}

const UNSET: u32 = u32::MAX;

impl Graph {
    pub fn new(nodes: usize, edges: &[(u32, u32)]) -> Self {
        let mut starts = vec![0; nodes + 1];
        for &(from, _) in edges {
            starts[from as usize] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut targets = vec![0; edges.len()];
        for &(from, to) in edges.iter().rev() {
            starts[from as usize] -= 1;
            targets[starts[from as usize] as usize] = to;
        }
        Self { starts, targets }
    }

    pub fn successors(&self, node: usize) -> &[u32] {
        &self.targets[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Tarjan's algorithm, with a stack of its own.
    pub fn components(&self) -> Components {
        let nodes = self.starts.len() - 1;
        let mut found = Components { of: vec![UNSET; nodes], order: Vec::with_capacity(nodes) };
        // A node's place on `open`, and then the lowest place that it reaches.
        let mut lowest = vec![UNSET; nodes];
        let mut open: Vec<u32> = Vec::new();
        let mut path: Vec<(usize, usize, usize)> = Vec::new();
        for root in 0..nodes {
            let mut entering = (lowest[root] == UNSET).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    lowest[node] = open.len() as u32;
                    path.push((node, open.len(), 0));
                    open.push(node as u32);
                }
                let Some(&mut (node, place, ref mut next)) = path.last_mut() else { break };
                match self.successors(node).get(*next).map(|&successor| successor as usize) {
                    Some(successor) if lowest[successor] == UNSET => entering = Some(successor),
                    Some(successor) => {
                        *next += 1;
                        if found.of[successor] == UNSET {
                            lowest[node] = lowest[node].min(lowest[successor]);
                        }
                    }
                    None => {
                        path.pop();
                        if lowest[node] as usize == place {
                            for member in open.drain(place..).rev() {
                                found.of[member as usize] = node as u32;
                                found.order.push(member);
                            }
                        }
                    }
                }
            }
        }
        found
    }
}
