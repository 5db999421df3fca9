//! Which agent started which.

use super::message::Speaker;
use crate::import::logs::reading::FanOut;
use foldhash::{HashMap, HashSet};

/// Deeper than any real tree: only a circle gets here.
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Tree {
    parents: HashMap<Speaker, Speaker>,
}

impl Tree {
    pub fn adopt(&mut self, parent: Speaker, agent: u32) {
        let child = Speaker { agent: Some(agent), ..parent };
        self.parents.extend((child != parent).then_some((child, parent)));
    }

    /// The agents that some parent names.
    pub fn children(&self) -> impl Iterator<Item = Speaker> {
        self.parents.keys().copied()
    }

    /// A subagent that no line claims is its session's.
    fn parent(&self, child: &Speaker) -> Option<Speaker> {
        child.agent.map(|_| self.parents.get(child).copied().unwrap_or(Speaker { agent: None, ..*child }))
    }

    /// The shape of the trees of these speakers, if any has a subagent.
    pub fn fan_out(&self, mut speakers: HashSet<Speaker>) -> Option<FanOut> {
        speakers.extend(self.parents.iter().flat_map(|(&child, &parent)| [child, parent]));
        let mut children: HashMap<Speaker, u64> = speakers.iter().map(|&speaker| (speaker, 0)).collect();
        for parent in speakers.iter().filter_map(|speaker| self.parent(speaker)) {
            *children.entry(parent).or_default() += 1;
        }
        let mut by_depth: Vec<Vec<u64>> = Vec::new();
        for (speaker, count) in children {
            let depth =
                std::iter::successors(Some(speaker), |child| self.parent(child)).take(DEEPEST).count() - 1;
            by_depth.resize(by_depth.len().max(depth + 1), Vec::new());
            by_depth[depth].push(count);
        }
        by_depth.iter_mut().for_each(|counts| counts.sort());
        (by_depth.len() > 1).then_some(FanOut { children: by_depth })
    }
}
