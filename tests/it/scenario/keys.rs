//! The keys of trees, batches, traffic, budgets and presets.

use super::{flags, refused};
use crate::support::{JOB, Sandbox, grid, try_grid};
use fansim::budget::Policy;
use fansim::scenario::{Arrivals, Scenario, Scope, Until, Width};
use fansim::units::{Nanos, Usd};

const AGENT: &str = "model = 'small'\nagent = { turns = 2, prompt = 9, output = 9 }\n";

fn scenario(more: &str, set: &[&str]) -> Scenario {
    try_grid(&format!("{JOB}{more}"), &flags(set, &[])).unwrap().scenario(0).unwrap()
}

/// A lead that spawns `kid`, whose table comes last.
fn tree() -> String {
    format!(
        "[[phases]]\nname = 'lead'\nworkers = 1\n{AGENT}spawn = {{ phase = 'kid', count = 2 }}\n\
         [[phases]]\nname = 'kid'\n{AGENT}"
    )
}

#[test]
fn a_spawned_phase_keeps_its_place_and_stands_outside_the_order() {
    let last = format!("[[phases]]\nname = 'last'\nfan_in = 2\n{AGENT}");
    let scenario = scenario(&(tree() + &last), &["lead.spawn.count=0.5"]);
    assert_eq!(scenario.order().collect::<Vec<_>>(), [0, 1, 3]);
    let spawn = scenario.phases[1].spawn.as_ref().unwrap();
    assert_eq!((&scenario.phases[spawn.phase].width, spawn.count.mean()), (&Width::Spawned, 0.5));
}

#[test]
fn keys_that_cannot_go_together_are_refused_at_their_line() {
    let own = |keys: &str| format!("[[phases]]\nname = 'own'\n{AGENT}{keys}");
    for (more, words) in [
        (tree().replace("phase = 'kid'", "phase = 'kids'"), &["job.toml:18:", "`kid`?"][..]),
        (tree() + "workers = 3", &["job.toml:23:1", "`lead` calls for"]),
        (tree() + "set_aside = 1", &["job.toml:23:1", "spawned"]),
        (tree() + "batch = { turnaround = '1h' }", &["job.toml:23:1", "`agent`"]),
        (
            tree().replace("workers = 1", "workers = 1\nset_aside = true"),
            &["job.toml:16:1", "number of dollars"],
        ),
        (tree().replace("workers = 1", "workers = 1\nescalate = { share = 1, to = 'small' }"), &["`spawn`"]),
        (own("spawn = { phase = 'own', count = 1 }"), &["phases.own", "never starts"]),
        (format!("spawn = {{ phase = 'own', count = 1 }}\n{}", own("")), &["job.toml:13:1", "needs `agent`"]),
        ("escalate = { share = '5%', to = 'smal' }".into(), &["escalate.to", "`small`"]),
        (
            "[limits]\nwhen_full = 'refuse'\n[platform]\npreset = 'langgraph'".into(),
            &["job.toml:14:1", "per_parent"],
        ),
        ("failure_rate = { choice = [0, 1], weights = [1] }".into(), &["2 values, but 1 weights"]),
        ("failure_rate = { choice = [0, 1], weights = [0, 0] }".into(), &["above 0"]),
        ("failure_rate = { cycle = [0, 1], weights = [1, 2] }".into(), &["go with `choice`"]),
        ("[traffic]\nevery = '0s'\nfor = '1h'".into(), &["job.toml:14:1", "without end"]),
        ("[traffic]\nevery = '1ms'\nfor = '30d'".into(), &["2,592,000,000 jobs"]),
        ("[traffic]\nevery = '1s'".into(), &["`jobs` and `for`"]),
        ("[traffic]\nevery = '1s'\njobs = 2\nby_hour = [1, 2]".into(), &["job.toml:16:1", "24 weights"]),
        (
            "[traffic]\nevery = '1s'\njobs = 2\ntenants = { a = -1 }".into(),
            &["traffic.tenants.a", "negative"],
        ),
        ("[traffic]\narrivals = [\n{ at = '2s' },\n{ at = '1s' }]".into(), &["job.toml:16:1", "in order"]),
        ("[traffic]\narrivals = [{ at = '2s' }]\njobs = 1".into(), &["job.toml:15:1", "beside `arrivals`"]),
        ("[budgets.day]\npolicy = 'reserve'".into(), &["job.toml:14:1", "nothing wait"]),
        ("[budgets.day]\nwindow = '0s'".into(), &["budgets.day.window"]),
        ("[platform]\noutages = { every = '0s', lasts = '0s' }".into(), &["outages.every"]),
        ("[platform]\noutages = { from = '0s', to = '1s' }".into(), &["are a list"]),
    ] {
        refused(&more, words);
    }
}

#[test]
fn budgets_keep_their_order_and_go_by_their_names() {
    let budgets =
        scenario("[budgets.month]\nmax_usd = 9\n[budgets.day]\nwindow = '24h'", &["day.max_usd=2"]).budgets;
    let read: Vec<_> =
        budgets.iter().map(|budget| (&budget.name[..], budget.max_usd, budget.policy)).collect();
    assert_eq!(read, [("month", Usd::cents(900), Policy::Trim), ("day", Usd::cents(200), Policy::Trim)]);
}

#[test]
fn a_setting_takes_away_what_cannot_stand_beside_it() {
    let text = "failure_rate = { choice = [0, 1], weights = [3, 1] }\n[traffic]\nevery = '1m'\nfor = '1h'";
    assert_eq!(scenario(text, &[]).phases[0].failure_rate.mean(), 0.25);
    let set = scenario(text, &["traffic.jobs=5", "read.failure_rate.cycle=[1]"]);
    assert!(matches!(set.traffic.unwrap().arrivals, Arrivals::Drawn { until: Until::Jobs(5), .. }));
    let listed = scenario(text, &["traffic.arrivals=[{ at = '1s' }]"]).traffic.unwrap();
    assert!(matches!(listed.arrivals, Arrivals::Listed(_)));
}

#[test]
fn much_traffic_has_fewer_runs_by_default_and_the_same_in_every_cell() {
    let grid = grid(&(JOB.replace("runs = 20", "") + "[traffic]\nevery = '1m'\n[sweep]\njobs = [10, 2000]"));
    assert_eq!([0, 1].map(|cell| grid.scenario(cell).unwrap().runs), [100, 100]);
}

#[test]
fn a_file_of_arrivals_is_found_beside_the_scenario() {
    let sandbox = Sandbox::empty();
    sandbox.write("plan/job.toml", format!("{JOB}[traffic]\narrivals = 'jobs.csv'"));
    sandbox.write("plan/jobs.csv", "at,tenant\n0,a\n9,b\n7,a\n");
    let done = sandbox.fansim(&["run", "plan/job.toml"]);
    assert!(done.code == 2 && done.err.contains("jobs.csv: line 4: arrives before"), "{}", done.err);
}

#[test]
fn a_preset_fills_in_only_what_the_file_leaves_out() {
    let code = scenario("[limits]\nscope = 'worker'", &["preset=claude-code"]);
    assert_eq!(
        (code.policy, code.scope, code.platform.max_backoff),
        (Policy::Spent, Scope::Worker, Nanos::seconds(32))
    );
    for name in ["managed-agents", "claude-code", "tmux", "pydantic-ai", "litellm", "codex", "langgraph"] {
        assert_eq!(scenario("", &[&format!("preset={name}")]).preset.unwrap().name(), name);
    }
    let timeout = |keys| scenario(keys, &["preset=tmux"]).phases[0].timeout;
    assert_eq!([timeout(""), timeout("batch.turnaround = '1h'")], [Nanos::seconds(600), Nanos::UNLIMITED]);
}
