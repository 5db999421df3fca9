//! What to ask a planner.

/// A prompt that asks for a plan of at most `most_agents` for this job, in the format that
/// [`Proposal::find`](super::Proposal::find) reads. Its sample of the format is not itself a plan.
pub fn planner_prompt(job: &str, most_agents: usize) -> String {
    format!(
        r#"Plan how to divide the job below among AI agents. Do not do the job yourself.

The agents all start at the same moment. Each sees its own prompt and nothing else: not the job, not
this message, not the other prompts. They cannot talk, wait for each other or read each other's
output, and nothing merges what they produce.

- Use as few agents as the job calls for, and at most {most_agents}. Each one costs money.
- Make every prompt self-contained: give the goal, the facts that it needs, and what to deliver.
- Make the prompts independent. None may need, check or combine another's output, and no two may
  change the same file.
- If the job cannot be split into independent parts, use n = 1, with one prompt for all of it.

Answer with one JSON object and nothing else:

{{"n": <the number of agents>, "rationale": "<why, in a sentence or two>", "tasks": ["<a prompt>", ...]}}

n is a whole number without quotes, and tasks is a list of exactly n strings.

The job:

{job}
"#
    )
}
