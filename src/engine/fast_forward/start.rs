//! Starting an attempt on a quote, with no conversation.

use crate::engine::attempt::State;
use crate::engine::context::Context;
use crate::engine::job::Job;
use crate::engine::life;
use crate::engine::queue::Entry;
use crate::engine::quote::{Quote, Quotes};
use crate::engine::world::World;
use crate::plan::{PhasePlan, TooLarge};
use crate::provider::{Buckets, Meter, Prompt};
use crate::random::BLOCK;
use crate::units::Nanos;
use crate::workload::{AttemptId, BlockId};

/// A block takes as long as this many single quotes.
const FEWEST_FOR_A_BLOCK: u64 = 4;

/// The block of quotes that a first attempt is in.
#[inline(always)]
pub fn block<'a>(cx: &'a mut Context, phase: &PhasePlan, id: AttemptId) -> &'a Quotes {
    let (scope, (workload, quotes)) = (cx.scenario().scope, cx.draws.with_quotes(phase));
    let block = BlockId { lineage: id.lineage, series: 0, number: id.worker / BLOCK as u32 };
    quotes.get(block, |quotes| quotes.fill(workload, phase, scope, id))
}

/// Whether these workers' quotes are in blocks.
#[inline(always)]
pub fn are_usual(phase: &PhasePlan, entry: &Entry, choice: u8) -> bool {
    entry.attempt == 0 && choice == 0 && entry.results == phase.usual_results && phase.recipe.batch.is_none()
}

/// Takes a quoted request from the buckets, if it fits them.
#[inline(always)]
pub fn fits(meter: &Meter, buckets: &mut Buckets, now: Nanos, quote: &Quote) -> bool {
    meter.try_accept(buckets, now, Prompt::uncached(quote.usage.tokens - quote.output))
}

/// Has the provider answer the attempt that has just been seated, if nothing stands in its way. Returns whether.
#[inline(always)]
pub fn start_quoted(
    world: &mut World,
    job: &Job,
    cx: &mut Context,
    slot: u32,
    entry: &Entry,
) -> Result<bool, TooLarge> {
    let phase = cx.phase(entry.group.phase);
    if !phase.shortcuts.quotes || cx.observer.is_some() || world.is_down(cx)? {
        return Ok(false);
    }
    let (id, choice) = (world.id_of(job, entry), world.attempts[slot].choice);
    let is_crowd = phase.memory.workers >= FEWEST_FOR_A_BLOCK * phase.memory.groups;
    let quote = match is_crowd && are_usual(phase, entry, choice) {
        true => block(cx, phase, id).of(id.worker),
        false => single(cx, phase, id, entry, choice),
    };
    let Some(fate) = quote.fate else { return Ok(false) };
    if phase.shortcuts.metered {
        let endpoint = phase.endpoints.at(choice);
        let has_turn = |meter| {
            world.client.is_line_empty(endpoint.model)
                && fits(meter, &mut world.buckets[endpoint.model], world.now, &quote)
        };
        if !endpoint.meter.as_ref().is_none_or(has_turn) {
            return Ok(false);
        }
    }
    let attempt = &mut world.attempts[slot];
    (attempt.state, attempt.is_quoted) = (State::Responding, true);
    (attempt.due, attempt.output, attempt.fate) = (quote.usage, quote.output, fate);
    world.calendar.schedule(slot, world.now + quote.time);
    Ok(true)
}

#[inline(never)]
fn single(cx: &mut Context, phase: &PhasePlan, id: AttemptId, entry: &Entry, choice: u8) -> Quote {
    let (scope, workload) = (cx.scenario().scope, cx.draws.workload(phase));
    let opening = life::opening(workload, phase, id, choice, entry.results);
    Quote::of(phase, scope, choice, &opening, workload.measured(&phase.recipe, &opening.request))
}
