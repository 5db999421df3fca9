//! What is told only of some scenarios: a tree of workers, traffic, and a gateway's budgets.

use super::reading::Findings;
use crate::budget::UNLIMITED;
use crate::report::figures::{amount, exact_money};
use crate::report::words::{count, listed};
use crate::scenario::{Budget, Nesting, Per, Scenario};
use crate::sweep::Column;
use crate::units::grouped;

/// A section of the report.
pub struct Topic {
    /// Its anchor in the page.
    pub name: &'static str,
    /// Its heading.
    pub title: &'static str,
    /// What a scenario sets up, in sentences. One that has none does not have this topic.
    setup: fn(&Scenario) -> Vec<String>,
    /// Columns of `summary.csv`, each with a label. One that starts with a dot is every column that ends so.
    columns: &'static [(&'static str, &'static str)],
}

const ALL: &[Topic] = &[
    Topic {
        name: "tree",
        title: "The tree",
        setup: tree,
        columns: &[
            ("deadlock_prob", "deadlock"),
            ("depth_max", "deepest"),
            ("started_mean", "mean attempts"),
            ("peak_max", "most at once"),
            ("wasted_usd_mean", "mean waste"),
            ("expired_cache_usd_mean", "expired cache"),
        ],
    },
    Topic {
        name: "traffic",
        title: "Traffic",
        setup: traffic,
        columns: &[
            ("jobs_mean", "jobs in a run"),
            ("total_usd_mean", "mean total bill"),
            ("total_usd_p95", "p95 total bill"),
            ("total_usd_max", "highest total bill"),
            ("worst_tenant_complete_rate", "worst tenant complete"),
        ],
    },
    Topic {
        name: "budgets",
        title: "Budgets",
        setup: |scenario| scenario.budgets.iter().map(budget).collect(),
        columns: &[
            (".refusals_mean", "requests refused in a run"),
            (".overshoot_prob", "runs that exceed it"),
            (".overshoot_usd_max", "most over"),
        ],
    },
];

impl Topic {
    /// Those that a sweep has, each with its setup in the configuration nearest the focus that has one.
    pub fn of(findings: &Findings) -> impl Iterator<Item = (&'static Self, Vec<String>)> {
        ALL.iter().filter_map(|topic| {
            Some((topic, findings.scenarios.iter().map(topic.setup).find(|setup| !setup.is_empty())?))
        })
    }

    /// A configuration's figures, each under its label.
    pub fn figures(&self, findings: &Findings, cell: usize) -> Vec<(String, String)> {
        let figure = |column: &Column| {
            let label =
                self.columns.iter().find_map(|&(name, label)| match column.name.strip_suffix(name)? {
                    "" => Some(label.to_owned()),
                    owner => name.starts_with('.').then(|| format!("{owner}: {label}")),
                })?;
            Some((label, findings.shown(&column.name, column.of(&findings.results.rows[cell]))))
        };
        findings.results.columns.iter().filter_map(figure).collect()
    }
}

fn tree(scenario: &Scenario) -> Vec<String> {
    let spawns = scenario.phases.iter().filter_map(|phase| {
        Some(format!("“{}” spawns “{}”", phase.name, scenario.phases[phase.spawn.as_ref()?.phase].name))
    });
    let spawns: Vec<String> = spawns.collect();
    if spawns.is_empty() {
        return spawns;
    }
    let depth = match scenario.max_depth {
        UNLIMITED => "with no limit on depth".to_owned(),
        depth => format!("to a depth of {} at most", grouped(depth)),
    };
    let waiting = match scenario.nesting {
        Nesting::Hold => "A parent keeps its slot while it waits for its children.",
        Nesting::Release => "A parent gives up its slot while it waits for its children.",
        Nesting::PerParent => "Each parent has slots of its own for its children.",
    };
    vec![format!("{}, {depth}.", listed(&spawns)), waiting.to_owned()]
}

fn traffic(scenario: &Scenario) -> Vec<String> {
    let Some(traffic) = &scenario.traffic else { return Vec::new() };
    let (jobs, tenants) = (amount(traffic.expected_jobs()), count(traffic.tenants.count() as u64, "tenant"));
    let at_once = match traffic.max_jobs {
        UNLIMITED => String::new(),
        most => format!(", at most {} at once", grouped(most)),
    };
    vec![
        format!("A run plays about {jobs} jobs of {tenants} on one clock{at_once}."),
        "Bills and times are those of one job, unless they are called totals.".to_owned(),
    ]
}

fn budget(budget: &Budget) -> String {
    let caps = [
        budget.max_usd.limited().map(exact_money),
        budget.max_tokens.limited().map(|most| format!("{most} tokens")),
    ];
    let caps = Vec::from_iter(caps.into_iter().flatten());
    let caps = if caps.is_empty() { "any amount".to_owned() } else { listed(&caps) };
    let whom = if budget.per == Per::Tenant { "each tenant" } else { "all jobs together" };
    let window = budget.window.limited().map_or("in all".to_owned(), |window| format!("every {window}"));
    format!("“{}” allows {whom} {caps} {window}.", budget.name)
}
