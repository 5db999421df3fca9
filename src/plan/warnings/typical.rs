//! A phase's mean worker, and whether its prompt fits its model.

use super::topic::Topic;
use crate::scenario::{Agent, Model, Phase, Width, Work};
use crate::units::{Rate, Tokens, Usd, grouped};
use crate::workload::round_half_up;

/// What a phase's mean worker does, if every earlier worker finishes.
pub struct Typical {
    /// Its first prompt without the results, and what each result adds.
    own_prompt: f64,
    result_tokens: f64,
    first_prompt: f64,
    last_prompt: f64,
    /// For each quota, the least that it takes.
    pub takes: [f64; 4],
}

impl Typical {
    pub fn of(phase: &Phase, model: &Model, results: u64) -> Self {
        let (own_prompt, scale, turns, output, tool_tokens) = match &phase.work {
            Work::Request { base, input, output, .. } => {
                let output = base.output.0 as f64 * output.as_ref().unwrap_or(input).mean();
                (base.input.0 as f64 * input.mean(), input.mean(), 1.0, output, 0.0)
            }
            Work::Agent(agent) => (
                agent.prompt.mean(),
                1.0,
                agent.turns.mean().max(1.0),
                agent.output.mean(),
                agent.tool_tokens.mean(),
            ),
            Work::Samples(work) => {
                let mean = work.samples.mean();
                (mean.first_prompt, 1.0, mean.requests, mean.output / mean.requests, 0.0)
            }
        };
        let (result_tokens, output) =
            (phase.input_per_result.0 as f64 * scale, output.min(phase.max_output.0 as f64));
        let first_prompt = own_prompt + result_tokens * results as f64;
        let (last_prompt, all_prompts, unread) = if let Work::Samples(work) = &phase.work {
            let (mean, added) = (work.samples.mean(), first_prompt - own_prompt);
            (mean.longest_prompt + added, mean.prompt + turns * added, mean.unread + added)
        } else {
            let last_prompt = first_prompt + (turns - 1.0) * (output + tool_tokens);
            let last_prompt = match &phase.work {
                Work::Agent(Agent { compact: Some(compact), .. }) => {
                    last_prompt.min(first_prompt.max(compact.at.0 as f64))
                }
                _ => last_prompt,
            };
            (last_prompt, turns * (first_prompt + last_prompt) / 2.0, last_prompt)
        };
        let input = if phase.cache && model.caches && !model.quotas.count_cache_reads {
            (unread - phase.shared_prefix.0 as f64).max(0.0)
        } else {
            all_prompts
        };
        let counted = phase
            .max_output
            .limited()
            .filter(|_| model.quotas.count_max_output)
            .map_or(output, |most| most.0 as f64);
        let all_tokens = all_prompts.max(turns * phase.max_output.limited().unwrap_or_default().0 as f64);
        Self {
            own_prompt,
            result_tokens,
            first_prompt,
            last_prompt,
            takes: [turns, input, turns * counted, all_tokens],
        }
    }

    /// The arithmetic of a prompt that passes `limit`, and how to bring it under.
    fn passes(&self, phase: &Phase, results: u64, limit: Tokens) -> (String, String) {
        let fitting = ((limit.0 as f64 - self.own_prompt) / self.result_tokens).floor();
        if self.result_tokens == 0.0 || fitting < 1.0 {
            return (format!("{} tokens", tokens(self.first_prompt)), "Shorten the prompt".to_owned());
        }
        let (own, each, all) =
            (tokens(self.own_prompt), tokens(self.result_tokens), tokens(self.first_prompt));
        let fix = match phase.width {
            Width::FanIn(_) => format!("Lower its fan_in to {fitting} or less"),
            _ => format!("Merge in a tree: put a phase with fan_in = {fitting} or less before it"),
        };
        (format!("{own} + {} results × {each} = {all} tokens", grouped(results)), fix)
    }
}

pub fn tokens(mean: f64) -> Tokens {
    Tokens(round_half_up(mean))
}

/// What is wrong with a phase's mean prompt, if anything.
pub fn prompt_trouble(
    index: usize,
    phase: &Phase,
    model: &Model,
    typical: &Typical,
    results: u64,
) -> Option<(Topic, String)> {
    let (name, context) = (&phase.name, model.context);
    if !typical.last_prompt.is_finite() {
        None
    } else if tokens(typical.first_prompt) > context {
        let (sum, fix) = typical.passes(phase, results, context);
        let text = format!(
            "`{name}` has a prompt of {sum}, but {} takes {context}, so it fails. {fix}.",
            model.name
        );
        Some((Topic::Context(index), text))
    } else if tokens(typical.last_prompt) > context {
        let (first, last) = (tokens(typical.first_prompt), tokens(typical.last_prompt));
        let text = format!(
            "the prompt of a mean `{name}` agent grows from {first} to {last} tokens, but {} takes {context}, so it fails midway. Give it fewer turns or tool_tokens.",
            model.name
        );
        Some((Topic::Context(index), text))
    } else if tokens(typical.first_prompt) > model.long_above && model.long_rates.input > model.rates.input {
        let ((sum, fix), prompt) =
            (typical.passes(phase, results, model.long_above), tokens(typical.first_prompt));
        let cost = |rate: Rate| Usd::checked(i128::from(rate.0) * i128::from(prompt.0));
        let (long, usual) = (cost(model.long_rates.input)?, cost(model.rates.input)?);
        let text = format!(
            "`{name}` has a prompt of {sum}, above the {} at which {} charges more: {long} for the prompt instead of {usual}. {fix}.",
            model.long_above, model.name
        );
        Some((Topic::PriceCliff(index), text))
    } else {
        None
    }
}
