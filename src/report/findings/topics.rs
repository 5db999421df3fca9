//! What is told only of some scenarios: a tree of workers, traffic, and a gateway's budgets.

use super::reading::Findings;
use crate::budget::UNLIMITED;
use crate::report::figures::amount;
use crate::report::words::{budget_terms, count, listed};
use crate::scenario::{Nesting, Scenario};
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
        setup: |scenario| {
            scenario.budgets.iter().map(|one| format!("“{}” {}.", one.name, budget_terms(one))).collect()
        },
        columns: &[
            (".refusals_mean", "requests refused in a run"),
            (".overshoot_prob", "runs over max_usd"),
            (".overshoot_usd_max", "most over"),
        ],
    },
];

impl Topic {
    /// Those that a sweep has, each with its setup in the configuration nearest the focus that has one.
    pub fn of(findings: &Findings) -> impl Iterator<Item = (&'static Self, Vec<String>)> {
        ALL.iter().filter_map(|topic| {
            let setups = || findings.scenarios.iter().map(topic.setup);
            let mut setup = setups().find(|setup| !setup.is_empty())?;
            if setups().any(|other| other != setup) {
                setup.push("This differs among the configurations.".to_owned());
            }
            Some((topic, setup))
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
    let phases = &scenario.phases;
    let pairs = || phases.iter().filter_map(|phase| Some((phase, &phases[phase.spawn.as_ref()?.phase])));
    let spawns = pairs().map(|(parent, child)| match parent.name == child.name {
        true => format!("“{}” spawns more of its own", parent.name),
        false => format!("“{}” spawns “{}”", parent.name, child.name),
    });
    let spawns: Vec<String> = spawns.collect();
    if spawns.is_empty() {
        return spawns;
    }
    let depth = match scenario.max_depth {
        UNLIMITED if pairs().all(|(_, child)| child.spawn.is_none()) => String::new(),
        UNLIMITED => ", with no max_depth".to_owned(),
        depth => format!(", to a depth of {} at most", grouped(depth)),
    };
    let waiting = match scenario.nesting {
        Nesting::Hold => "A parent keeps its slot while it waits for its children.",
        Nesting::Release => "A parent gives up its slot while it waits for its children.",
        Nesting::PerParent => "Each parent has slots of its own for its children.",
    };
    vec![format!("{}{depth}.", listed(&spawns)), waiting.to_owned()]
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
