//! Playing an agent's turns ahead of the clock, as one long response.
//!
//! A turn concerns nobody else if it reads only its own cache entry and nothing refuses or delays it. Its bill is
//! then counted early, and the largest of the turns' needs is held throughout. That makes every account look
//! fuller than it is. While they all still have room, no verdict can differ; otherwise [`Bet::QuietTurns`] is lost.

use super::bets::Bet;
use crate::engine::attempt::{Attempt, State};
use crate::engine::client::Conversation;
use crate::engine::context::Context;
use crate::engine::gateway::Caller;
use crate::engine::job::Job;
use crate::engine::span::{Interrupt, Knob};
use crate::engine::world::World;
use crate::provider::{CacheEntry, Entries};
use crate::scenario::Scope;
use crate::units::{Nanos, Tokens, Usage, Usd};

/// The most turns in one go, so that a long run still pauses.
const MOST_TURNS: u32 = 1024;

/// Goes on from the request that has just been accepted, whose response `ends` then. If it plays any turn, it
/// schedules the end of the last, and returns true.
#[inline(always)]
pub fn play_ahead<const MEASURED: bool>(
    world: &mut World,
    job: &mut Job,
    cx: &mut Context,
    slot: u32,
    ends: Nanos,
) -> Result<bool, Interrupt> {
    let phase = cx.phase(world.attempts[slot].group.phase);
    let is_in_reach = phase.shortcuts.turns
        && cx.bets_on(Bet::QuietTurns)
        && world.client[slot].script.has_request_left()
        && (world.buckets.is_empty() || !phase.shortcuts.metered);
    match is_in_reach.then(|| room(world, job, cx, slot)).flatten().filter(|&(_, until)| ends < until) {
        Some(room) => play::<MEASURED>(world, job, cx, (slot, ends), room),
        None => Ok(false),
    }
}

/// What the turns' bills and needs must stay below, and the time before which they must end.
#[inline(always)]
fn room(world: &mut World, job: &Job, cx: &Context, slot: u32) -> Option<(Usage, Nanos)> {
    let (attempt, scenario) = (&world.attempts[slot], cx.scenario());
    let mut usage = Usage::MAX - job.totals.billed;
    usage.usd = usage.usd.min(cx.phase(attempt.group.phase).worker_max_usd - attempt.spent);
    if scenario.scope == Scope::Request {
        usage = usage.least(job.gate().account().spare());
    }
    if cx.has_session {
        let most = Usd(cx.span.lowest(Knob::SessionUsd) / 4 * 3);
        usage.usd = usage.usd.min(most - job.bill_at(cx, world.now).min(most));
    }
    let job_ends = job.started() + scenario.platform.lifetime;
    let mut until =
        world.client[slot].timeout_at.min(job_ends).min(world.outages.clear_until()).min(Nanos::MAX);
    if !scenario.budgets.is_empty() {
        let (spare, window_ends) = world.gateway.spare(Caller::of(cx, job, slot, world.now));
        (usage, until) = (usage.least(spare), until.min(window_ends));
    }
    attempt.due.is_below(usage).then_some((usage, until))
}

#[inline(never)]
fn play<const MEASURED: bool>(
    world: &mut World,
    job: &mut Job,
    cx: &mut Context,
    (slot, mut ends): (u32, Nanos),
    (room, until): (Usage, Nanos),
) -> Result<bool, Interrupt> {
    let Attempt { group, choice, mut due, mut endpoint, .. } = world.attempts[slot];
    let (phase, scenario, now) = (cx.phase(group.phase), cx.scenario(), world.now);
    let is_judged = scenario.scope == Scope::Request || !scenario.budgets.is_empty();
    let (workload, mut latest) = (cx.draws.workload(phase), world.client[slot]);
    let last_turn = phase.max_turns.min(latest.script.turn() + MOST_TURNS);
    let (mut paid, mut most_need, mut read, mut written) =
        (Usage::ZERO, Usage::ZERO, Tokens::ZERO, Tokens::ZERO);
    while latest.script.has_request_left() && latest.script.turns_taken() < last_turn {
        let mut next: Conversation = latest;
        let sent = ends + next.go_on(workload, &phase.recipe);
        let place = next.take_up(phase, choice, sent);
        let (serving, request, fee) = (phase.endpoints.at(place), &next.script.request, next.script.fee);
        let measured = if MEASURED { workload.measured(&phase.recipe, request) } else { None };
        if sent >= until || sent + next.time >= until || serving.unfit(request, measured).is_some() {
            break;
        }
        let mut shared = CacheEntry::default();
        let entries = Entries { own: &mut next.own_entry, shared: &mut shared };
        let prompt = serving.split((sent, next.script.turn()), request, measured, &entries);
        let bill = serving.bill(prompt, request.output, fee, measured);
        serving.commit((sent, next.noise), (request, prompt), measured, entries);
        let need = match is_judged {
            true => most_need.most(phase.needs.request_estimate(choice, request, fee)),
            false => Usage::ZERO,
        };
        let left = room - paid - due;
        if shared.was_written() || !bill.is_below(left) || !need.is_below(left) {
            break;
        }
        if let Some(meter) = &serving.meter {
            if !meter.gauges_until(now, sent + next.time) {
                break;
            }
            let gauge = &mut world.gauges[serving.model];
            if !meter.gauge(gauge, (sent, prompt), (sent + next.time, request.output)) {
                return Err(Interrupt::Lost(Bet::IdleQuotas));
            }
        }
        (paid, due, most_need, endpoint, ends) = (paid + due, bill, need, place, sent + next.time);
        (read, written) = (read + prompt.read, written + prompt.written);
        job.totals.truncated += u64::from(next.is_truncated);
        latest = next;
    }
    let requests = latest.requests - world.client[slot].requests;
    if requests == 0 {
        return Ok(false);
    }
    cx.count_events(2 * requests);
    job.bill(group.phase, paid, requests)?;
    (job.totals.cache_read, job.totals.cache_write) =
        (job.totals.cache_read + read, job.totals.cache_write + written);
    job.in_flight.ahead += 1;
    let attempt = &mut world.attempts[slot];
    (attempt.state, attempt.is_ahead, attempt.times_out, attempt.endpoint) =
        (State::Responding, true, false, endpoint);
    (attempt.due, attempt.output, attempt.spent) =
        (due, latest.script.request.output, attempt.spent + paid.usd);
    match scenario.scope {
        Scope::Worker => attempt.unrecorded += paid,
        Scope::Request => {
            job.gate_mut().pay_ahead(&mut attempt.hold, paid, phase.needs.with_margin(most_need)?)
        }
    }
    if !scenario.budgets.is_empty() {
        world.gateway.pay_ahead(Caller::of(cx, job, slot, now), (paid, most_need), ends);
    }
    world.calendar.schedule(slot, ends);
    world.client[slot] = latest;
    Ok(true)
}

/// The clock has reached the end of the turns that the attempt in a slot played ahead. That event was scheduled
/// early, so its place among others at the same instant is not known.
#[inline(always)]
pub fn catch_up(world: &mut World, job: &mut Job, slot: u32) -> Result<(), Interrupt> {
    world.attempts[slot].is_ahead = false;
    job.in_flight.ahead -= 1;
    if world.calendar.peek().is_none_or(|(at, _)| at > world.now) {
        Ok(())
    } else {
        Err(Interrupt::Lost(Bet::QuietTurns))
    }
}

/// Before the gate judges this need, and after it has recorded.
#[inline(always)]
pub fn ensure_gate_has_room(job: &Job, cx: &Context, need: Usage) -> Result<(), Interrupt> {
    let is_exact = job.in_flight.ahead == 0 || cx.scenario().scope == Scope::Worker;
    if is_exact || job.gate().account().has_room_for(need) {
        Ok(())
    } else {
        Err(Interrupt::Lost(Bet::QuietTurns))
    }
}
