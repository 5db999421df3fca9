//! What a scenario can name without defining it: models and presets.

use super::file::{ModelTable, Preset};
use super::{Model, Platform, RateLimited, resolve};
use crate::budget::UNLIMITED;
use crate::units::{Nanos, Usd};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Deserialize)]
pub struct PriceList {
    date: String,
    pub models: BTreeMap<String, ModelTable>,
}

pub static PRICES: LazyLock<PriceList> =
    LazyLock::new(|| toml::from_str(include_str!("models.toml")).expect("the built-in models are valid"));

/// The day on which the built-in prices held, as `YYYY-MM-DD`.
pub fn prices_date() -> &'static str {
    &PRICES.date
}

/// The models that need no `[models.NAME]` table.
pub fn builtin_models() -> Vec<Model> {
    let model = |name: &String| resolve::model(name, &ModelTable::default()).ok();
    PRICES.models.keys().filter_map(model).collect()
}

/// What a scenario gets for the keys that it leaves out and a preset can set.
pub struct Defaults {
    pub platform: Platform,
    pub retries: u16,
    pub stagger: bool,
    pub timeout: Nanos,
}

impl Defaults {
    pub fn of(preset: Option<Preset>) -> Self {
        let mut platform = Platform {
            usd_per_hour: Usd::ZERO,
            max_threads: UNLIMITED,
            max_agents: UNLIMITED,
            lifetime: Nanos::UNLIMITED,
            poll_interval: Nanos::ZERO,
            rate_limited: RateLimited::Retry,
            request_retries: 2,
            outages: Vec::new(),
        };
        let (mut retries, mut stagger, mut timeout) = (0, false, Nanos::UNLIMITED);
        match preset {
            None => {}
            Some(Preset::ManagedAgents) => {
                platform.max_threads = 64;
                platform.max_agents = 1000;
                platform.lifetime = Nanos::seconds(24 * 3600);
                platform.usd_per_hour = Usd::cents(8);
                retries = 1;
            }
            Some(Preset::ClaudeCode) => {
                platform.max_threads = 16;
                platform.max_agents = 1000;
                platform.request_retries = 10;
                stagger = true;
            }
            Some(Preset::Tmux) => {
                platform.poll_interval = Nanos::SECOND;
                timeout = Nanos::seconds(600);
            }
        }
        Self { platform, retries, stagger, timeout }
    }
}
