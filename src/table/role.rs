//! What a column can hold.

/// What a column of a table, or a field of a record, holds. The counts come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Prompt tokens that are, unless something shows otherwise, the uncached ones.
    Input,
    /// Prompt tokens that are uncached by their very name.
    Uncached,
    /// All prompt tokens, cached or not.
    Prompt,
    /// Output tokens.
    Output,
    /// Tokens read from the cache.
    CacheRead,
    /// Tokens written to the cache.
    CacheWrite,
    /// Tokens written to it for the usual five or thirty minutes.
    CacheWriteShort,
    /// Tokens written to it for an hour or twelve.
    CacheWriteLong,
    /// Reasoning tokens, which may or may not be part of the output.
    Reasoning,
    /// The prompt tokens of tools' results, where they are counted apart.
    ToolPrompt,
    /// All tokens.
    Total,
    /// The audio among the prompt tokens.
    AudioInput,
    /// The audio among the tokens read from the cache.
    AudioCached,
    /// The audio among the output tokens.
    AudioOutput,
    /// The images among the prompt tokens.
    ImageInput,
    /// The images among the output tokens.
    ImageOutput,
    /// Web searches.
    Searches,
    /// How many requests the row sums.
    Requests,
    /// Dollars in all.
    Cost,
    /// Dollars that the provider behind a gateway charged.
    UpstreamCost,
    /// Dollars beside the price of the tokens.
    Fee,
    /// The model's name.
    Model,
    /// Who serves the model.
    Provider,
    /// The service tier, such as `batch`, `flex` or `priority`.
    Tier,
    /// Whether it went through a batch API.
    Batch,
    /// Whether a gateway used the user's own key, so that its cost is only its fee.
    OwnKey,
    /// `fast`, in a fast mode.
    Speed,
    /// Where it was served: `us` costs more.
    Region,
    /// The range of prompt lengths that a sum covers, such as `> 200k`.
    PromptLengths,
    /// How long its cache writes last, such as `1h`.
    CacheLifetime,
    /// What the rows of one worker share.
    Worker,
    /// What the workers of one job share.
    Job,
    /// Whose job it is.
    Tenant,
    /// What copies of the row share.
    Id,
    /// Whether it failed.
    Status,
    /// When it began.
    Start,
    /// When it ended.
    End,
    /// How long it took.
    Duration,
    /// The time from the end of its worker's previous request.
    Gap,
    /// Nothing that bears on the bill.
    Ignore,
}

impl Role {
    /// Each role, with what a user calls it.
    pub const ALL: [(Self, &str); 40] = [
        (Self::Input, "input"),
        (Self::Uncached, "uncached"),
        (Self::Prompt, "prompt"),
        (Self::Output, "output"),
        (Self::CacheRead, "cache_read"),
        (Self::CacheWrite, "cache_write"),
        (Self::CacheWriteShort, "cache_write_5m"),
        (Self::CacheWriteLong, "cache_write_1h"),
        (Self::Reasoning, "reasoning"),
        (Self::ToolPrompt, "tool_prompt"),
        (Self::Total, "total"),
        (Self::AudioInput, "audio_input"),
        (Self::AudioCached, "audio_cached"),
        (Self::AudioOutput, "audio_output"),
        (Self::ImageInput, "image_input"),
        (Self::ImageOutput, "image_output"),
        (Self::Searches, "searches"),
        (Self::Requests, "requests"),
        (Self::Cost, "cost"),
        (Self::UpstreamCost, "upstream_cost"),
        (Self::Fee, "fee"),
        (Self::Model, "model"),
        (Self::Provider, "provider"),
        (Self::Tier, "tier"),
        (Self::Batch, "batch"),
        (Self::OwnKey, "byok"),
        (Self::Speed, "speed"),
        (Self::Region, "region"),
        (Self::PromptLengths, "prompt_lengths"),
        (Self::CacheLifetime, "cache_ttl"),
        (Self::Worker, "worker"),
        (Self::Job, "job"),
        (Self::Tenant, "tenant"),
        (Self::Id, "id"),
        (Self::Status, "status"),
        (Self::Start, "start"),
        (Self::End, "end"),
        (Self::Duration, "duration"),
        (Self::Gap, "gap"),
        (Self::Ignore, "ignore"),
    ];

    /// What a user calls it.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Whether it holds whole numbers.
    pub fn is_count(self) -> bool {
        self <= Self::Requests
    }

    /// Whether it holds money.
    pub fn is_money(self) -> bool {
        (Self::Cost..=Self::Fee).contains(&self)
    }

    /// Whether it holds numbers of tokens.
    pub fn is_tokens(self) -> bool {
        self < Self::Searches
    }
}
