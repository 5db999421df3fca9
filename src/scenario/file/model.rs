//! The tables `[models.NAME]`. The defaults that they state are those of a model that is not listed.

use crate::scenario::limit;
use crate::scenario::scalar::{CountCap, Duration, Noise, OrInf, PerMinute, Price, Ratio, Share, TokenCount};
use serde::Deserialize;

/// A model's prices, speed and quotas.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table of a model's keys")]
pub struct ModelTable {
    /// USD per million uncached prompt tokens.
    pub input: Option<Price>,
    /// USD per million output tokens.
    pub output: Option<Price>,
    /// USD per million prompt tokens written to the cache. Default: `input`.
    pub cache_write: Option<Price>,
    /// USD per million prompt tokens read from the cache. Default: `input`.
    pub cache_read: Option<Price>,
    /// How long a cache entry lives after the start of the last request that used it. Default "5m".
    pub cache_ttl: Option<OrInf<Duration>>,
    /// The shortest prefix that is cached. Default 512.
    pub cache_min: Option<TokenCount>,
    /// Other prices for a request whose prompt is long.
    #[serde(default)]
    pub long_prompt: LongPromptTable,
    /// The longest prompt. A longer one fails at once, unbilled, and is not retried.
    pub context: Option<CountCap<1>>,
    /// The time to the first token. Default "1.5s".
    pub first_token: Option<Duration>,
    /// Output speed. Default 60.
    pub tokens_per_second: Option<Ratio<{ limit::TOKENS }>>,
    /// Lognormal noise, with mean 1, on each request's time. Default 0; for a listed model 0.25, but
    /// not on a `duration` or a logged time.
    pub latency_sigma: Option<Noise>,
    /// A vendor's rate-limit tier, such as "build" or "openai-launch", which sets the quotas.
    pub tier: Option<String>,
    /// The quota of requests.
    pub requests_per_minute: Option<PerMinute>,
    /// The quota of input tokens.
    pub input_tokens_per_minute: Option<PerMinute>,
    /// The quota of output tokens.
    pub output_tokens_per_minute: Option<PerMinute>,
    /// One quota for all tokens: a request takes the greater of its whole prompt and `max_output`.
    pub tokens_per_minute: Option<PerMinute>,
    /// How much time's worth of each quota can be used at once. Default "60s".
    pub burst: Option<Duration>,
    /// The share of each quota that the rest of the account uses. Default 0.
    pub other_traffic: Option<Share>,
    /// Whether cache reads count against the input quota. Default false.
    pub count_cache_reads: Option<bool>,
    /// Whether `max_output` is taken from the output quota up front. Default false.
    pub count_max_output: Option<bool>,
}

/// What a request with a long prompt pays, on all its tokens. A price left out is the usual one.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with above and prices")]
pub struct LongPromptTable {
    /// The longest prompt, cached tokens included, that pays the usual prices.
    pub above: Option<CountCap<0>>,
    /// USD per million uncached prompt tokens.
    pub input: Option<Price>,
    /// USD per million output tokens.
    pub output: Option<Price>,
    /// USD per million prompt tokens written to the cache.
    pub cache_write: Option<Price>,
    /// USD per million prompt tokens read from the cache.
    pub cache_read: Option<Price>,
}
