//! Who held what when all of a job's workers waited for one another.

use super::tree::by_phase;
use crate::budget::Obstacle;
use crate::decide::deadlock::Remedies;
use crate::engine::{Event, Money, Stop, What, Who};
use crate::report::words::count;
use crate::scenario::{Nesting, Scenario};
use crate::units::{Nanos, Usage, Usd, grouped};
use std::collections::{BTreeMap, BTreeSet};

/// A job at one instant.
#[derive(Clone, Default)]
struct Moment {
    at: Nanos,
    money: Money,
    /// Parents that wait for their children, by phase.
    parents: BTreeMap<usize, u64>,
    /// The latest whom the gate told to wait, and its need.
    waiter: Option<(Who, Usage)>,
}

#[derive(Default)]
pub struct Deadlock {
    now: Moment,
    in_flight: usize,
    parents_slots: BTreeSet<usize>,
    /// The deadlock that ended the job, or else the first that a timeout ended.
    stuck: Option<Moment>,
}

impl Deadlock {
    pub fn hear(&mut self, &Event { at, who, what, money }: &Event) {
        let only_parents_waited =
            at > self.now.at && self.in_flight > 0 && self.in_flight == self.parents_slots.len();
        if what == What::Halted(Stop::Deadlock) {
            self.stuck = Some(Moment { at, money, ..self.now.clone() });
        } else if only_parents_waited && self.stuck.is_none() {
            self.stuck = Some(self.now.clone());
        }
        (self.now.at, self.now.money) = (at, money);
        match (what, who.slot) {
            (What::Waits { need, .. }, _) => self.now.waiter = Some((who, need)),
            (What::Started(_), _) => self.in_flight += 1,
            (What::Spawned(_), Some(slot)) => {
                self.parents_slots.insert(slot);
                *self.now.parents.entry(who.phase).or_default() += 1;
            }
            (What::Resumed | What::Ended(_), Some(slot)) => {
                self.in_flight -= usize::from(what != What::Resumed);
                if self.parents_slots.remove(&slot) {
                    *self.now.parents.entry(who.phase).or_default() -= 1;
                }
            }
            _ => {}
        }
    }

    /// When the job got stuck, on the run's clock.
    pub fn at(&self) -> Option<Nanos> {
        self.stuck.as_ref().map(|moment| moment.at)
    }

    /// Who held what, for a job that arrived at this time and whose workers all waited for this.
    pub fn lines(&self, scenario: &Scenario, arrived: Nanos, obstacle: Obstacle) -> Vec<String> {
        let Some(Moment { at, money, parents, waiter }) = &self.stuck else {
            return vec!["for a time, every worker waited for another".to_owned()];
        };
        let (limits, all) = (scenario.caps.limits, parents.values().sum::<u64>());
        let need = waiter.map_or(Usage::ZERO, |(_, need)| need);
        let (held, lacks) = match obstacle {
            Obstacle::HeldUsd | Obstacle::Usd => {
                let free = (limits.max_usd - money.recorded - money.held).max(Usd::ZERO);
                let kept = if free >= need.usd { ", but set aside for later phases" } else { "" };
                (
                    format!(
                        "{} of max_usd {}, of which {} was spent",
                        money.held, limits.max_usd, money.recorded
                    ),
                    format!("{}, and only {free} was free{kept}", need.usd),
                )
            }
            Obstacle::HeldTokens | Obstacle::Tokens => (
                format!("the rest of max_tokens {}", limits.max_tokens),
                format!("{} tokens, which only a parent's end would free", need.tokens),
            ),
            Obstacle::Slots | Obstacle::Workers => {
                let threads = scenario.platform.max_threads;
                let (key, slots) =
                    match threads < limits.max_concurrent || scenario.nesting == Nesting::PerParent {
                        true => ("max_threads", threads),
                        false => ("max_concurrent", limits.max_concurrent),
                    };
                (
                    format!("every slot of {key} {}", grouped(slots)),
                    "a slot, which only a parent's end would free".to_owned(),
                )
            }
        };
        let whose = match parents.iter().find(|(_, waiting)| **waiting == all) {
            Some((&phase, _)) => format!("of “{}”", scenario.phases[phase].name),
            None => format!("({})", by_phase(scenario, parents)),
        };
        let whom = count(all, "waiting parent");
        let mut lines = vec![format!("after {}, {whom} {whose} held {held}", *at - arrived)];
        lines.extend(waiter.map(|(who, _)| {
            format!(
                "next in line, a worker of “{}” at depth {} needed {lacks}",
                scenario.phases[who.phase].name, who.depth
            )
        }));
        lines
    }
}

/// The settings that end a deadlock, a line each.
pub fn remedy_lines(remedies: &Remedies) -> Vec<String> {
    let flags = |settings: &Vec<String>| {
        let meaning = match settings[0].split('=').next() {
            _ if settings.len() > 1 => "a waiting parent holds neither a slot nor money",
            Some("nesting") => "a waiting parent gives up its slot",
            Some("scope") => "money and tokens are held for one request at a time",
            Some("max_depth") => "a shallower tree, which does less",
            _ => "enough here, but a larger tree can still fill it",
        };
        format!("--set {} ({meaning})", settings.join(" --set "))
    };
    let tried = if remedies.runs == 1 { "this run".to_owned() } else { count(remedies.runs, "run") };
    let heading = match remedies.choices.len() {
        0 => "no one change of nesting, scope, a cap or max_depth ends it".to_owned(),
        1 => format!("this gave no deadlock in {tried}:"),
        _ => format!("each of these gave no deadlock in {tried}:"),
    };
    [heading].into_iter().chain(remedies.choices.iter().map(flags)).collect()
}
