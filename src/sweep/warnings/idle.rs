//! Settings that do not do what they seem to.

use crate::budget::Limits;
use crate::scenario::{Caps, KeptBack, Scenario};
use crate::units::{Rate, Tokens, Usd};

/// A price below $0.001 a million tokens was most likely meant for one token.
const SUSPECT_RATE: Rate = Rate(1000);

/// Those that are idle under any caps.
pub fn in_scenario(scenario: &Scenario) -> Vec<String> {
    let mut texts = Vec::new();
    for (index, model) in scenario.models.iter().enumerate() {
        let name = &model.name;
        if [model.rates.input, model.rates.output].iter().any(|&rate| rate > Rate(0) && rate < SUSPECT_RATE) {
            texts.push(format!("{name} costs less than $0.001 for a million tokens. If its prices are for one token, multiply them by 1,000,000."));
        }
        let mut users = scenario.phases.iter().filter(|phase| phase.models.contains(&index));
        if let Some(phase) =
            users.find(|phase| model.quotas.count_max_output && phase.max_output == Tokens::UNLIMITED)
        {
            texts.push(format!("{name} has count_max_output, but `{0}` has no max_output, so its output is counted at the end. Set {0}.max_output.", phase.name));
        }
    }
    texts
}

/// Those that mislead under these caps.
pub fn under(scenario: &Scenario, caps: &Caps) -> impl Iterator<Item = &'static str> {
    let gate_has_budget =
        Limits { max_concurrent: Limits::NONE.max_concurrent, ..caps.limits } != Limits::NONE;
    let sets_aside = scenario.phases.iter().any(|phase| phase.set_aside != KeptBack::Nothing);
    let checks = [(
        sets_aside && caps.session_usd != Usd::UNLIMITED && !gate_has_budget,
        "set_aside lowers the gate's caps, not session_usd, so it keeps nothing back here. Set max_usd too.",
    )];
    checks.into_iter().filter_map(|(holds, text)| holds.then_some(text))
}
