//! Sizes that are each within their limit, and together too much.

use super::flags;
use crate::support::try_grid;
use fansim::sweep::{Sweep, Watch};
use std::ops::ControlFlow;
use std::sync::Mutex;

const AGENTS: &str = "runs = 1\nlimits.max_concurrent = 16\n[models.m]\ninput = 1\noutput = 1\n[[phases]]\nname = 'w'\n\
    workers = 1_000_000\nmodel = 'm'\nestimate = { input = 1_000_000, output = 0 }\n\
    agent = { turns = 10_000, prompt = 1, output = 1 }\n";

fn refusal(set: &[&str], vary: &[&str]) -> String {
    let grid = try_grid(AGENTS, &flags(set, vary)).unwrap();
    Sweep::new(&grid).err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn too_much_work_or_memory_is_refused_with_its_estimate_and_the_way_on() {
    for (set, vary, estimate) in [
        (&[][..], &[][..], "about 10,000,000,000 requests"),
        (&["runs=1000"], &[], "may take 5d"),
        (&["m.input=10000"], &[], "about 10,000,000,000 requests"),
        (&["runs=1000", "w.agent.turns=10"], &["max_concurrent=1..11"], "about 110,000,000,000 requests"),
        (&["w.agent.turns=2", "w.workers=10000000", "max_concurrent=inf"], &[], "about 6.4 GB"),
    ] {
        let message = refusal(set, vary);
        assert!(message.contains(estimate) && message.contains("--allow-long"), "{set:?}: {message}");
        assert_eq!(refusal(&[set, &["allow_long=true"]].concat(), vary), "");
    }
}

#[test]
fn work_that_a_cap_ends_or_that_budgets_share_does_not_count() {
    for cap in ["max_usd=50", "max_workers=50", "max_agents=50", "w.max_turns=50"] {
        assert_eq!(refusal(&[cap], &[]), "", "{cap}");
    }
    assert_eq!(refusal(&["runs=1000", "w.agent.turns=10"], &["max_usd=2000000..2000100"]), "");
}

#[test]
fn a_long_run_tells_its_progress_on_the_way() {
    #[derive(Default)]
    struct Log(Mutex<Vec<f64>>);

    impl Watch for Log {
        fn played(&self, runs: u64) -> ControlFlow<()> {
            self.partly_played(runs as f64);
            ControlFlow::Continue(())
        }

        fn partly_played(&self, runs: f64) {
            let mut log = self.0.lock().unwrap();
            let so_far = log.last().unwrap_or(&0.0) + runs;
            log.push(so_far);
        }
    }

    let (grid, log) = (try_grid(AGENTS, &flags(&["w.workers=60"], &[])).unwrap(), Log::default());
    Sweep::new(&grid).unwrap().with_progress(&log).run().unwrap();
    let log = log.0.into_inner().unwrap();
    assert!(log.iter().any(|done| (0.3..0.6).contains(done)), "{log:?}");
    assert!((log.last().unwrap() - 1.0).abs() < 1e-9, "{log:?}");
}
