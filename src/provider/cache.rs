//! The prompt cache: which tokens of a prompt are read, which written, and what that leaves behind.

use super::tariff::Prompt;
use crate::scenario::{Model, Phase, Work};
use crate::units::{Nanos, Tokens};

/// A cached prefix. The default has expired.
#[derive(Clone, Copy, Debug, Default)]
pub struct CacheEntry {
    tokens: Tokens,
    readable: Nanos,
    /// The shorter prefix that can be read until then.
    older_tokens: Tokens,
    expires: Nanos,
}

impl CacheEntry {
    /// One that holds nothing, and never expires.
    pub fn lasting() -> Self {
        Self { expires: Nanos::UNLIMITED, ..Self::default() }
    }

    #[inline]
    pub fn is_live(&self, now: Nanos) -> bool {
        self.readable <= now && now < self.expires
    }

    /// Whether any request has written or renewed it.
    #[inline]
    pub fn was_written(&self) -> bool {
        self.tokens > Tokens::ZERO
    }

    /// How many tokens can be read now.
    #[inline]
    fn available(&self, now: Nanos) -> Tokens {
        let tokens = if self.readable <= now { self.tokens } else { self.older_tokens };
        if now < self.expires { tokens } else { Tokens::ZERO }
    }

    /// When it will be readable, if a request is writing it now.
    #[inline]
    pub fn being_written(&self, now: Nanos) -> Option<Nanos> {
        (now < self.readable).then_some(self.readable)
    }
}

/// How one phase uses one model's cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caching {
    shared_prefix: Tokens,
    /// An agent writes its whole prompt, for its next turn to read.
    writes_all: bool,
    min: Tokens,
    ttl: Nanos,
}

impl Caching {
    /// `None` if nothing would ever be cached.
    pub fn of(phase: &Phase, model: &Model) -> Option<Self> {
        let writes_all = phase.work.has_turns();
        let shared_prefix =
            if phase.shared_prefix >= model.cache_min { phase.shared_prefix } else { Tokens::ZERO };
        let is_logged = matches!(&phase.work, Work::Samples(work) if work.samples.has_cached_tokens());
        let in_use = phase.cache && model.caches && (writes_all || is_logged || shared_prefix > Tokens::ZERO);
        in_use.then_some(Self { shared_prefix, writes_all, min: model.cache_min, ttl: model.cache_ttl })
    }

    /// The part of a prompt that is cached for all the phase's workers.
    #[inline]
    pub fn shared_part(&self, prompt: Tokens) -> Tokens {
        if prompt < self.min { Tokens::ZERO } else { self.shared_prefix.min(prompt) }
    }

    /// How a prompt is charged if nothing is in the cache: all that it may write.
    #[inline(always)]
    pub fn cold(&self, prompt: Tokens) -> Prompt {
        self.split(Nanos::ZERO, prompt, &CacheEntry::default(), &CacheEntry::default())
    }

    /// How a prompt sent now is charged, given the worker's own entry and the phase's shared one.
    #[inline(always)]
    pub fn split(&self, now: Nanos, prompt: Tokens, own: &CacheEntry, shared: &CacheEntry) -> Prompt {
        if prompt < self.min {
            return Prompt::uncached(prompt);
        }
        let read = own.available(now).max(shared.available(now)).min(prompt);
        let cached = if self.writes_all { prompt } else { self.shared_part(prompt) };
        Prompt { uncached: prompt - cached, written: cached - read, read }
    }

    #[inline(always)]
    pub fn shared_prefix(&self) -> Tokens {
        self.shared_prefix
    }

    /// Until when a request that is sent from now on finds the whole shared prefix, if one does now.
    #[inline(always)]
    pub fn warm_until(&self, now: Nanos, shared: &CacheEntry) -> Option<Nanos> {
        (shared.is_live(now) && shared.tokens == self.shared_prefix).then_some(shared.expires)
    }

    /// All that such a request changes, unless it is an agent's.
    #[inline(always)]
    pub fn renew(&self, now: Nanos, shared: &mut CacheEntry) {
        shared.expires = now + self.ttl;
    }

    /// The entry of a request whose use of the cache was logged. The log says what the worker's next
    /// request found at the time it is `due`, so only a wait beyond that can make the entry expire.
    #[inline]
    pub fn kept_as_logged(&self, now: Nanos, due: Nanos, for_an_hour: bool) -> CacheEntry {
        let ttl = if for_an_hour { self.ttl.max(Nanos::HOUR) } else { self.ttl };
        CacheEntry { readable: now, expires: (now + ttl).max(due + Nanos(1)), ..CacheEntry::default() }
    }

    /// Updates the entries for a request that the provider has accepted.
    #[inline(always)]
    pub fn commit(
        &self,
        now: Nanos,
        prompt: Prompt,
        first_token: impl FnOnce() -> Nanos,
        own: &mut CacheEntry,
        shared: &mut CacheEntry,
    ) {
        let (expires, shared_part) = (now + self.ttl, self.shared_part(prompt.total()));
        // A request that reads its own, longer entry does not touch the shared one.
        if shared_part > Tokens::ZERO && prompt.read <= shared_part {
            let written = now + first_token();
            if now >= shared.expires || shared_part > shared.tokens {
                (shared.older_tokens, shared.tokens, shared.readable) = (prompt.read, shared_part, written);
            } else if shared_part == shared.tokens {
                shared.readable = shared.readable.min(written);
            }
            shared.expires = expires;
        }
        if self.writes_all && prompt.total() >= self.min {
            // Only this worker reads it, and not before this response has ended.
            *own = CacheEntry { tokens: prompt.total(), readable: now, older_tokens: Tokens::ZERO, expires };
        }
    }
}
