//! Models' names as people and logs write them, and which of them mean a listed model.

/// The provider under which genai-prices reads `provider/model`, and tells a bare name's provider.
pub const ANY_PROVIDER: &str = "litellm";

/// A model's name and provider, as a list is asked for them.
#[derive(Clone, Debug)]
pub struct Asked {
    pub provider: String,
    pub name: String,
}

impl Asked {
    pub fn new(provider: Option<&str>, name: &str) -> Self {
        let name = name.trim().to_lowercase();
        // Claude Code marks a long context as `[1m]`, Gemini's API has `models/`, and some logs leave out `claude-`.
        let name = name.trim_end_matches("[1m]").trim_start_matches("models/");
        let is_bare = ["opus-", "sonnet-", "haiku-", "fable-"].iter().any(|family| {
            name.strip_prefix(family).is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
        });
        let name = if is_bare { format!("claude-{name}") } else { name.to_owned() };
        let provider = provider.unwrap_or(match &name[..] {
            // Bedrock's names hold `vendor.model`.
            name if name.contains("anthropic.") && !name.contains('/') => "aws",
            // The list cannot tell whose these are.
            name if ["text-embedding-3-", "text-embedding-ada-", "ft:gpt-"]
                .iter()
                .any(|start| name.starts_with(start)) =>
            {
                "openai"
            }
            _ => ANY_PROVIDER,
        });
        Self { provider: provider.to_owned(), name }
    }
}

/// Whether a name means the entry `id` that it matched. Many entries match every name that begins with
/// theirs or contains it, so also a faster mode, a free tier or a smaller model, at another price.
/// `matches` says whether some other name finds the same entry.
pub fn is_exact(name: &str, id: &str, matches: impl Fn(&str) -> bool) -> bool {
    // A fine-tuned model's name goes on with its owner's, and costs the same whoever that is.
    let id = id.to_lowercase();
    if name == id || name.ends_with(&format!("/{id}")) || name.contains("ft:gpt-") {
        return true;
    }
    let has_foreign_start = name.split_once('-').is_some_and(|(first, rest)| {
        !name.contains('/') && !first.contains('.') && !id.starts_with(first) && matches(rest)
    });
    let stem = || name.char_indices().map(|(end, _)| end).find(|&end| matches(&name[..end]));
    let has_foreign_end = matches(&format!("{name}-other"))
        && stem().is_some_and(|stem| {
            let cuts_a_word = name[stem..].starts_with(char::is_alphanumeric);
            let word = name[..stem].trim_end_matches(char::is_alphanumeric).len();
            !is_release(&name[if cuts_a_word { word } else { stem }..])
        });
    !has_foreign_start && !has_foreign_end
}

/// Whether the end of a name only says which release it is: `-20250514`, `-preview-05-06`, `-v1:0`.
fn is_release(end: &str) -> bool {
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let mut words = end.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_marker =
        |word: &str| matches!(word, "latest" | "preview") || word.strip_prefix('v').is_some_and(is_number);
    // A short number alone is another version of the model.
    let begins = words.next().is_some_and(|first| is_marker(first) || is_number(first) && first.len() >= 3);
    begins && words.all(|word| is_marker(word) || is_number(word))
}
