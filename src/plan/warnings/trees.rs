//! Trees that grow without end, or that can deadlock.

use crate::budget::UNLIMITED;
use crate::plan::prepared::Plan;
use crate::scenario::{Caps, Nesting, Scenario, Spawn, WhenFull, limit};
use crate::units::{Tokens, Usd, grouped};

/// The spawns that follow from a phase of the order, generation by generation, with the phases that make them.
fn generations(scenario: &Scenario, root: usize) -> impl Iterator<Item = (usize, &Spawn)> {
    let of = |phase: usize| Some((phase, scenario.phases[phase].spawn.as_ref()?));
    std::iter::successors(of(root), move |(_, spawn)| of(spawn.phase))
        .take(scenario.max_depth.min(limit::DEPTH as i64) as usize)
}

/// Recursion in which each generation is expected to be no smaller than the last, with no `max_depth` to end it.
pub fn recursion(scenario: &Scenario, caps: &Caps) -> Option<String> {
    let growing = |root| {
        let (phase, spawn) =
            generations(scenario, root).nth(limit::PHASES).filter(|_| scenario.max_depth == UNLIMITED)?;
        let mut cycle = vec![spawn];
        cycle.extend(
            generations(scenario, spawn.phase)
                .take_while(|(other, _)| *other != phase)
                .map(|(_, spawn)| spawn),
        );
        let growth: f64 = cycle.iter().map(|spawn| spawn.count.mean() * spawn.rounds.mean()).product();
        (growth >= 1.0).then_some((&scenario.phases[phase].name, growth))
    };
    let (name, growth) = scenario.order().find_map(growing)?;
    let bounds = [
        ("max_workers", caps.limits.max_workers != UNLIMITED),
        ("max_usd", caps.limits.max_usd != Usd::UNLIMITED),
        ("max_tokens", caps.limits.max_tokens != Tokens::UNLIMITED),
        ("session_usd", caps.session_usd != Usd::UNLIMITED),
        ("max_agents", scenario.platform.max_agents != UNLIMITED),
    ];
    let end = match bounds.iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => format!("only {key} bounds the recursion, and the job can use all of it"),
        None => "nothing bounds the recursion".to_owned(),
    };
    let growth = (growth * 100.0).round() / 100.0;
    Some(format!("each `{name}` worker leads to {growth} more on average, so {end}. Set max_depth."))
}

/// The most parents that can wait for children at once, if they keep their slots meanwhile.
pub fn most_parents(plan: &Plan) -> f64 {
    let scenario = plan.scenario();
    let of_root = |root| {
        let workers = plan.outline(root).workers as f64;
        let sums = generations(scenario, root).fold((0.0, workers), |(parents, generation), (_, spawn)| {
            let children = spawn.count.range().1.ceil();
            if children * generation > 0.0 {
                (parents + generation, generation * children)
            } else {
                (parents, 0.0)
            }
        });
        sums.0
    };
    scenario.order().map(of_root).fold(0.0, f64::max)
}

/// The highest `max_concurrent` at which waiting parents can fill every slot, or 0.
pub fn deadlocks_up_to(plan: &Plan) -> i64 {
    let parents = most_parents(plan);
    let deadlocks_at = |&slots: &i64| {
        let mut caps = Caps::NONE;
        caps.limits.max_concurrent = slots;
        deadlock(plan.scenario(), &caps, parents).is_some()
    };
    [UNLIMITED, (parents as i64).clamp(1, UNLIMITED - 1)].into_iter().find(deadlocks_at).unwrap_or(0)
}

pub fn deadlock(scenario: &Scenario, caps: &Caps, parents: f64) -> Option<String> {
    let (own, threads) = (caps.limits.max_concurrent, scenario.platform.max_threads);
    let (key, slots) = match scenario.nesting {
        Nesting::Release => return None,
        // A child that is refused ends at once, and its parent goes on.
        Nesting::Hold if own <= threads && scenario.when_full == WhenFull::Refuse => return None,
        Nesting::Hold if own <= threads => ("max_concurrent", own),
        Nesting::Hold | Nesting::PerParent => ("max_threads", threads),
    };
    let (most, or_raise) = match parents {
        ..1e7 => (
            format!("up to {}", grouped(parents as u64)),
            format!("raise {key} above {}", grouped(parents as u64)),
        ),
        _ => ("any number of".to_owned(), "bound them with max_depth and a `max` on spawn.count".to_owned()),
    };
    (slots != UNLIMITED && parents >= slots as f64).then(|| format!(
        "{most} parents can wait for children at once, each in a slot, but {key} is {}, so the job can deadlock. Set nesting = \"release\", or {or_raise}.",
        grouped(slots)
    ))
}
