//! Getting one request accepted: stagger, pacing, outages and 429s.

use super::{Conversation, Stage, Waiter};
use crate::engine::offer::length;
use crate::engine::run::{Context, Flight, Run};
use crate::engine::{Bottleneck, Delay, Fate, TooLarge, What};
use crate::provider::{Prompt, Quota, backoff};
use crate::scenario::RateLimited;
use crate::units::{Nanos, Tokens};

/// The longest that a first request is held for the shared prefix.
const LONGEST_STAGGER: Nanos = Nanos::seconds(5);

impl Run {
    /// Sends a slot's request, or puts it off.
    #[inline(always)]
    pub(super) fn send(&mut self, cx: &mut Context, slot: usize) -> Result<(), TooLarge> {
        match self.requests.latest(slot).position() {
            Some(_) => self.send_as::<true>(cx, slot),
            None => self.send_as::<false>(cx, slot),
        }
    }

    /// Compiled twice, so that requests which are not `MEASURED` pay nothing for those that are.
    #[inline]
    fn send_as<const MEASURED: bool>(&mut self, cx: &mut Context, slot: usize) -> Result<(), TooLarge> {
        let (plan, now, phase) = (cx.plan, self.core.now, self.flights[slot].phase);
        let phase_plan = &plan.phases[usize::from(phase)];
        let conversation = &mut self.requests.conversations[slot];
        let measured = if MEASURED {
            cx.draws.phases[usize::from(phase)].workload.measured(&phase_plan.recipe, &conversation.request)
        } else {
            None
        };
        let serving = conversation.offer as usize;
        let (offer, entry) = (&phase_plan.needs.models[serving], phase_plan.first_entry + serving);
        let (provider, tokens) = (offer.provider, conversation.request.prompt);
        if length(&conversation.request, measured) > offer.tariff.context {
            // It takes an event, as any response does, so that the order of things is the same in both builds.
            self.wake(slot, Stage::Rejected, now);
            return Ok(());
        }
        let mut prompt = Prompt::uncached(tokens);
        if let Some(caching) = &offer.caching {
            let shared = &self.requests.shared_entries[entry];
            if offer.stagger
                && let Some(readable) = shared.being_written(now)
                && conversation.turn == 0
                && !conversation.staggered
                && caching.shared_part(tokens) > Tokens::ZERO
            {
                conversation.staggered = true;
                self.delay(cx, slot, Delay::Stagger, readable.min(now + LONGEST_STAGGER));
                return Ok(());
            }
            prompt = offer.split(
                (now, conversation.turn),
                &conversation.request,
                measured,
                &conversation.own_entry,
                shared,
            );
        }

        let (platform, meter) = (&plan.scenario.platform, offer.meter.as_ref());
        let shortage = meter.and_then(|meter| meter.shortage(&self.requests.buckets[provider], now, prompt));
        if meter.is_some() && platform.rate_limited == RateLimited::Wait {
            // Once the shared prefix can be read, the request takes less of the quota.
            let readable = self.requests.shared_entries[entry].being_written(now).unwrap_or(Nanos::UNLIMITED);
            if !self.pace(cx, slot, provider, shortage.map(|(fits, quota)| (fits.min(readable), quota))) {
                return Ok(());
            }
        }
        if platform.is_down(now) {
            return self.reject(cx, slot, None);
        }
        if shortage.is_some() {
            return self.reject(cx, slot, shortage);
        }
        if let Some(meter) = meter {
            meter.accept(&mut self.requests.buckets[provider], now, prompt);
        }

        let (conversation, totals) = (&mut self.requests.conversations[slot], &mut self.core.totals);
        let Conversation { ref request, noise, time, truncated, turn, .. } = *conversation;
        if MEASURED || offer.caching.is_some() {
            let shared = &mut self.requests.shared_entries[entry];
            offer.commit((now, noise), (request, prompt), measured, &mut conversation.own_entry, shared);
        }
        conversation.due = offer.bill(prompt, request.output, measured);
        if conversation.due.is_too_large() || totals.cache_read + totals.cache_write > Tokens::MAX {
            return Err(TooLarge::Usage);
        }
        totals.truncated += u64::from(truncated);
        totals.cache_read += prompt.read;
        totals.cache_write += prompt.written;
        let output = request.output;
        self.wake(slot, Stage::Responding, now + time);
        if cx.observer.is_some() {
            self.show_slot(cx, slot, What::Sent { turn, prompt, output, truncated });
        }
        Ok(())
    }

    fn delay(&mut self, cx: &mut Context, slot: usize, delay: Delay, until: Nanos) {
        self.wake(slot, Stage::Delayed, until);
        self.show_slot(cx, slot, What::Delayed(delay));
        if let Delay::Paced(quota) | Delay::RateLimited(quota) = delay {
            let until = until
                .min(self.requests.conversations[slot].timeout_at)
                .min(cx.plan.scenario.platform.lifetime);
            let counted = &mut self.requests.counted_until[quota as usize];
            let uncounted = until - self.core.now.max(*counted);
            self.core.totals.waited[Bottleneck::Quota(quota).index()] += uncounted.max(Nanos::ZERO);
            *counted = until.max(*counted);
        }
    }

    /// Keeps a model's requests in one line, of which only the first watches the buckets. Returns whether
    /// this one may go now.
    fn pace(
        &mut self,
        cx: &mut Context,
        slot: usize,
        provider: usize,
        shortage: Option<(Nanos, Quota)>,
    ) -> bool {
        let (conversation, line) =
            (&mut self.requests.conversations[slot], &mut self.requests.lines[provider]);
        let is_first = conversation.in_line || line.is_empty();
        let (delay, until) = match shortage {
            _ if !is_first => (Delay::InLine, Nanos::UNLIMITED),
            Some((until, quota)) => (Delay::Paced(quota), until),
            None => {
                self.leave_line(slot);
                return true;
            }
        };
        if !std::mem::replace(&mut conversation.in_line, true) {
            line.push_back(Waiter { slot, ticket: conversation.ticket });
        }
        self.delay(cx, slot, delay, until);
        false
    }

    /// If the attempt is in a line it leaves, and if it was the first, the next one's turn comes.
    #[inline]
    pub(super) fn leave_line(&mut self, slot: usize) {
        if !std::mem::take(&mut self.requests.conversations[slot].in_line) {
            return;
        }
        let provider = self.requests.provider(slot);
        let (conversations, line) = (&self.requests.conversations, &mut self.requests.lines[provider]);
        let has_left = |waiter: &mut Waiter| {
            !conversations[waiter.slot].in_line || conversations[waiter.slot].ticket != waiter.ticket
        };
        if line.pop_front_if(has_left).is_some() {
            while line.pop_front_if(has_left).is_some() {}
            if let Some(&next) = line.front() {
                self.wake(next.slot, Stage::Delayed, self.core.now);
            }
        }
    }

    /// The provider turns the request away: with a 429 for this shortage, or else by an outage.
    fn reject(
        &mut self,
        cx: &mut Context,
        slot: usize,
        shortage: Option<(Nanos, Quota)>,
    ) -> Result<(), TooLarge> {
        let (now, conversation) = (self.core.now, &mut self.requests.conversations[slot]);
        let (turn, rejection) = (conversation.turn, conversation.rejections);
        conversation.rejections += 1;
        self.core.totals.rate_limited += u64::from(shortage.is_some());
        let delay = shortage.map_or(Delay::Outage, |(_, quota)| Delay::RateLimited(quota));
        if rejection >= cx.plan.scenario.platform.request_retries {
            self.show_slot(cx, slot, What::Delayed(delay));
            return self.end(cx, slot, if shortage.is_some() { Fate::RateLimited } else { Fate::Outage });
        }
        let Flight { id, phase, .. } = self.flights[slot];
        let wait = match shortage {
            Some((fits, _)) => (fits - now).round_up_to(Nanos::SECOND),
            None => backoff(
                rejection,
                cx.draws.phases[usize::from(phase)].workload.backoff_word(id, turn, rejection),
            ),
        };
        self.delay(cx, slot, delay, now + wait);
        Ok(())
    }
}
