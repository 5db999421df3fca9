//! Prompts that seem to need another agent's output. It goes by English wording, so it only warns.

/// What a prompt calls a fellow agent.
const PEERS: &[&str] = &["agent", "subagent", "worker", "task", "subtask", "teammate"];
/// Words that make such a noun one of the others.
const OTHER: &[&str] = &[
    "other",
    "another",
    "previous",
    "prior",
    "preceding",
    "earlier",
    "above",
    "upstream",
    "sibling",
    "first",
    "second",
    "third",
    "last",
    "all",
];
/// Words for taking from someone, or waiting for them.
const RELIANCE: &[&str] = &[
    "output",
    "result",
    "finding",
    "answer",
    "from",
    "after",
    "once",
    "when",
    "wait",
    "until",
    "based",
    "depend",
    "use",
    "using",
    "take",
    "merge",
    "combine",
    "review",
    "produced",
    "wrote",
    "written",
    "created",
    "built",
    "designed",
    "generated",
    "defined",
    "found",
    "made",
];
/// Words before `the NAME agent` that make it a source.
const SOURCE: &[&str] = &["from", "by", "after", "once", "until"];
const NEGATIONS: &[&str] =
    &["not", "no", "never", "without", "don't", "cannot", "can't", "won't", "independent", "independently"];
const QUOTED_CHARS: usize = 100;

/// A task that seems to need another agent's output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependence {
    /// Its number, from 1.
    pub task: usize,
    /// The start of the sentence that suggests so.
    pub sentence: String,
}

impl Dependence {
    pub(super) fn of(task: usize, prompt: &str) -> Option<Self> {
        let sentences = prompt.split(['\n', ';', '!', '?']).flat_map(|line| line.split(". "));
        let (_, sentence) = sentences.enumerate().find(|&(index, text)| relies(text, task, index == 0))?;
        let mut chars = sentence.trim().chars();
        let start: String = chars.by_ref().take(QUOTED_CHARS).collect();
        Some(Self { task, sentence: start + if chars.next().is_some() { "…" } else { "" } })
    }
}

/// Whether a word is in a list, as it is or with an `s`.
fn among(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
        || word.strip_suffix('s').is_some_and(|stem| list.contains(&stem.trim_end_matches('\'')))
}

fn relies(sentence: &str, own_number: usize, opens_prompt: bool) -> bool {
    let sentence = sentence.to_lowercase().replace('’', "'");
    let words =
        sentence.split(|c: char| !c.is_alphanumeric() && c != '\'').map(|word| word.trim_matches('\''));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let names_another = |at: usize| {
        let word = words[at];
        // Further down, a step is more likely one of the prompt's own.
        if !(among(word, PEERS) || opens_prompt && among(word, &["step", "stage"])) {
            return false;
        }
        let before = |back: usize| at.checked_sub(back).map_or("", |at| words[at]);
        let is_agent = among(word, &["agent", "subagent"]);
        match words.get(at + 1).copied().unwrap_or_default() {
            // `Step 1: use …` is a heading.
            next if next.parse::<usize>().is_ok() => {
                next.parse() != Ok(own_number) && words.get(at + 2) != Some(&"of") && (at > 0 || is_agent)
            }
            "b" | "c" | "one" | "two" | "three" if is_agent => true,
            "a" if is_agent => before(1) != "the",
            _ => {
                OTHER.contains(&before(1)) && (before(1) != "all" || is_agent)
                    || OTHER.contains(&before(2)) && (is_agent || before(2) == "other")
                    || is_agent
                        && before(2) == "the"
                        && (SOURCE.contains(&before(3)) || before(4) == "wait" || word != "agent")
            }
        }
    };
    let negated_from = words.iter().position(|word| NEGATIONS.contains(word)).unwrap_or(words.len());
    // `Do not start until agent 1 is done` relies on it all the same.
    let end = if words.contains(&"until") { words.len() } else { negated_from };
    (0..end).any(names_another) && words[..end].iter().any(|word| among(word, RELIANCE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_that_lean_on_another_agent_are_noticed() {
        for prompt in [
            "Use the output of agent 1 to write the API.",
            "Write the page. Once Task #1 is done, link to it.",
            "Take the previous agent’s results and rank them.",
            "Merge the other agents' findings.",
            "Implement the tables designed by the schema agent.",
            "Wait for the schema agent, then migrate.",
            "Using the output of the previous step, write tests.",
            "Do not start until worker 3 has finished.",
            "Combine the results of all agents.",
            "Review what agent A wrote.",
        ] {
            assert!(Dependence::of(2, prompt).is_some(), "{prompt}");
        }
    }

    #[test]
    fn independent_prompts_are_left_alone() {
        for prompt in [
            "You are agent 2 of 8: write your output to b.md.",
            "Do not use the output of other agents.",
            "Other agents cover the rest; you cannot see their results.",
            "Parse the user agent from each line.",
            "Step 1: use grep. Use the output of the previous step to count.",
            "List all tasks from the backlog.",
            "Write the results of task 2 to a file.",
        ] {
            assert_eq!(Dependence::of(2, prompt), None, "{prompt}");
        }
    }
}
