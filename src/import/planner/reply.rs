//! Which of a reply's objects is the plan, and whether it is valid.

use super::objects::{Node, Object, Outermost, outermost};
use super::{Proposal, Rejection};
use crate::units::Usd;
use std::collections::BTreeMap;

/// How deep JSON may lie in the strings of other JSON. Each level reads the text once more.
const MOST_LEVELS: u32 = 4;
/// The part of an envelope that records what the planner tried, and is not its answer.
const DENIALS: &str = "permission_denials";
/// How much of a failed call's message is passed on.
const MESSAGE_CHARS: usize = 200;

pub fn find(reply: &str) -> Result<Proposal, Rejection> {
    let mut search = Search::default();
    let planner_cost = search.read(reply, MOST_LEVELS)?;
    let proposal = search.plan.unwrap_or(Err(search.near_miss.unwrap_or(Rejection::NoPlan)))?;
    Ok(Proposal { planner_cost, ..proposal })
}

#[derive(Default)]
struct Search {
    /// The verdict on the last object that was clearly meant as a plan.
    plan: Option<Result<Proposal, Rejection>>,
    /// As much as that one says. Every later one must say the same.
    claim: Option<Claim>,
    /// What is wrong with an object that only resembles a plan. It is told if there is no better.
    near_miss: Option<Rejection>,
}

/// What a plan, valid or not, would launch.
struct Claim {
    n: Option<f64>,
    tasks: Vec<Option<String>>,
    is_whole: bool,
}

impl Claim {
    fn of(object: &Object) -> Self {
        Self {
            n: if let Some(&Node::Number(n)) = object.get("n") { Some(n) } else { None },
            tasks: listed_tasks(object).iter().map(|task| task.as_text().map(str::to_owned)).collect(),
            is_whole: object.is_whole,
        }
    }

    /// Whether a later plan repeats this one or, if this one broke off, goes on from it.
    fn agrees_with(&self, later: &Self) -> bool {
        if self.is_whole {
            self.n == later.n && self.tasks == later.tasks
        } else {
            (self.n.is_none() || self.n == later.n) && later.tasks.starts_with(&self.tasks)
        }
    }
}

/// What one text says of the planner's call.
#[derive(Default)]
struct Call {
    /// By session. A session's totals are cumulative, so only its last counts.
    costs: BTreeMap<String, Usd>,
    /// How the last result ended, if there was one.
    ended: Option<Result<(), Rejection>>,
    is_stream: bool,
    /// Strings in other objects that may hold a plan.
    strings: Vec<String>,
}

impl Search {
    /// Looks through a text, and returns what its envelopes say that the planner cost.
    fn read(&mut self, text: &str, levels: u32) -> Result<Option<Usd>, Rejection> {
        let Some(levels) = levels.checked_sub(1) else { return Ok(None) };
        let mut call = Call::default();
        for found in outermost(text) {
            self.visit_object(&found.object, &found, &mut call, levels)?;
        }
        call.ended.unwrap_or(if call.is_stream { Err(Rejection::CutOff) } else { Ok(()) })?;
        // Other tools' envelopes keep the answer in a string too, under keys of their own.
        if self.plan.is_none() && self.near_miss.is_none() {
            for string in &call.strings {
                if let Some(cost) = self.read(string, levels)? {
                    call.costs.entry(String::new()).or_insert(cost);
                }
            }
        }
        let total = call.costs.values().map(|cost| i128::from(cost.0)).reduce(|sum, cost| sum + cost);
        total.map(|total| Usd::checked(total).ok_or(Rejection::BadCost)).transpose()
    }

    fn visit(
        &mut self,
        node: &Node,
        outer: &Outermost,
        call: &mut Call,
        levels: u32,
    ) -> Result<(), Rejection> {
        match node {
            Node::Object(object) => self.visit_object(object, outer, call, levels),
            Node::List(items) => items.iter().try_for_each(|item| self.visit(item, outer, call, levels)),
            Node::Text(text) if outer.error.is_none() && text.contains("tasks") => {
                call.strings.push(text.clone());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn visit_object(
        &mut self,
        object: &Object,
        outer: &Outermost,
        call: &mut Call,
        levels: u32,
    ) -> Result<(), Rejection> {
        if object.get("tasks").is_none() {
            if object.text("type") == Some("result") || object.get("total_cost_usd").is_some() {
                return self.open_envelope(object, outer, call, levels);
            }
            // What the planner thought, or read with a tool, is not its answer.
            if object.text("type").is_some() && object.text("session_id").is_some() {
                call.is_stream = true;
                return Ok(());
            }
        }
        self.consider(object, outer)?;
        // What lies in a task is part of that task, however much it looks like a plan.
        let mut others = object.fields.iter().filter(|(key, _)| key != "tasks");
        others.try_for_each(|(_, value)| self.visit(value, outer, call, levels))
    }

    fn open_envelope(
        &mut self,
        envelope: &Object,
        outer: &Outermost,
        call: &mut Call,
        levels: u32,
    ) -> Result<(), Rejection> {
        call.ended = Some(breakage(envelope, outer).or_else(|| failure(envelope)).map_or(Ok(()), Err));
        let mut cost = stated_cost(envelope)?;
        if call.ended == Some(Ok(())) {
            for (key, value) in envelope.fields.iter().filter(|(key, _)| key != DENIALS) {
                match value {
                    Node::Text(text) if key == "result" => cost = cost.or(self.read(text, levels)?),
                    other => self.visit(other, outer, call, levels)?,
                }
            }
        }
        if let Some(cost) = cost {
            let session = call.costs.entry(envelope.text("session_id").unwrap_or_default().to_owned());
            session.and_modify(|so_far| *so_far = cost.max(*so_far)).or_insert(cost);
        }
        Ok(())
    }

    fn consider(&mut self, object: &Object, outer: &Outermost) -> Result<(), Rejection> {
        let [has_n, has_rationale, has_tasks] =
            ["n", "rationale", "tasks"].map(|key| object.get(key).is_some());
        if !has_n && !has_tasks {
            return Ok(());
        }
        let verdict = breakage(object, outer).map_or_else(|| validate(object), Err);
        // `"n": "<how many>"` describes the format; `"n": "3"` tries to follow it.
        let counts = match object.get("n") {
            Some(Node::Number(_)) => true,
            Some(Node::Text(text)) => text.trim().parse::<u64>().is_ok(),
            Some(_) => false,
            None => has_rationale,
        };
        let is_meant = counts
            && if object.is_whole {
                !listed_tasks(object).is_empty()
            } else {
                !outer.is_template && (has_tasks || has_rationale)
            };
        if !is_meant {
            if has_tasks || self.near_miss.is_none() {
                self.near_miss = verdict.err().filter(|_| object.is_whole || !outer.is_template);
            }
            return Ok(());
        }
        let claim = Claim::of(object);
        match (&self.claim, &self.plan) {
            // A plan that breaks off after another may have been the correction.
            (Some(_), _) if !claim.is_whole => return verdict.map(drop),
            (Some(earlier), Some(Err(broken))) if !earlier.is_whole && !earlier.agrees_with(&claim) => {
                return Err(broken.clone());
            }
            (Some(earlier), _) if !earlier.agrees_with(&claim) => return Err(Rejection::TwoPlans),
            _ => {}
        }
        (self.plan, self.claim) = (Some(verdict), Some(claim));
        Ok(())
    }
}

fn listed_tasks(object: &Object) -> &[Node] {
    if let Some(Node::List(tasks)) = object.get("tasks") { tasks } else { &[] }
}

fn breakage(object: &Object, outer: &Outermost) -> Option<Rejection> {
    let error = outer.error.as_ref().filter(|_| !object.is_whole)?;
    Some(if error.is_eof() { Rejection::CutOff } else { Rejection::Malformed(error.to_string()) })
}

fn failure(envelope: &Object) -> Option<Rejection> {
    let subtype = envelope.text("subtype").filter(|subtype| subtype.starts_with("error"));
    (subtype.is_some() || envelope.get("is_error") == Some(&Node::Flag(true))).then(|| {
        let message = subtype.or(envelope.text("result")).filter(|message| !message.is_empty());
        let words = message.unwrap_or("it gives no reason").chars().take(MESSAGE_CHARS);
        Rejection::CallFailed(words.map(|c| if c.is_whitespace() { ' ' } else { c }).collect())
    })
}

fn stated_cost(envelope: &Object) -> Result<Option<Usd>, Rejection> {
    match envelope.get("total_cost_usd").or(envelope.get("cost_usd")) {
        None | Some(Node::Null | Node::Unread) => Ok(None),
        Some(&Node::Number(dollars)) if dollars >= 0.0 => {
            Usd::checked(libm::round(dollars * Usd::DOLLAR.0 as f64) as i128)
                .map(Some)
                .ok_or(Rejection::BadCost)
        }
        Some(_) => Err(Rejection::BadCost),
    }
}

fn validate(plan: &Object) -> Result<Proposal, Rejection> {
    let once = |key| match (plan.get(key), plan.all(key).nth(1)) {
        (None, _) => Err(Rejection::Missing(key)),
        (Some(value), None) => Ok(value),
        _ => Err(Rejection::Twice(key)),
    };
    let (n, tasks) = (once("n")?, once("tasks")?);
    let bad_n = |found: String| Rejection::Unfit { key: "n", found, wanted: "a whole number, 1 or more" };
    let n = match *n {
        Node::Number(n) if n >= 1.0 && n == libm::trunc(n) => n as u64,
        Node::Number(n) => return Err(bad_n(format!("{n:?}").trim_end_matches(".0").to_owned())),
        ref other => return Err(bad_n(other.kind().to_owned())),
    };
    let Node::List(tasks) = tasks else {
        return Err(Rejection::Unfit {
            key: "tasks",
            found: tasks.kind().to_owned(),
            wanted: "a list of strings",
        });
    };
    if n != tasks.len() as u64 {
        return Err(Rejection::Miscounted { n, tasks: tasks.len() });
    }
    let prompt = |(task, number): (&Node, usize)| {
        task.as_text().map(str::to_owned).ok_or(Rejection::BadTask(number, task.kind()))
    };
    let proposal = Proposal::new(tasks.iter().zip(1..).map(prompt).collect::<Result<_, _>>()?)?;
    let rationale = plan.text("rationale").filter(|text| !text.trim().is_empty());
    Ok(Proposal { rationale: rationale.map(str::to_owned), ..proposal })
}
