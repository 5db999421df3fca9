//! The built-in models against the genai-prices list.

use crate::support::results;
use fansim::scenario::{builtin_models, prices_date};
use genai_prices::{PriceRequest, Usage, UsageKey};

#[test]
fn built_in_models_bill_what_genai_prices_does() {
    let day = humantime::parse_rfc3339(&format!("{}T00:00:00Z", prices_date())).unwrap();
    assert_eq!(builtin_models().len(), 3);
    for model in builtin_models() {
        for prompt in [2_000, 99_000, 100_001, 900_000] {
            // Two workers in a row: the first writes the prefix and the second reads it.
            let job = format!(
                "runs = 1\nlimits.max_concurrent = 1\n[[phases]]\nname = 'p'\nworkers = 2\nmodel = '{}'\n\
                 shared_prefix = 1500\nestimate = {{ input = {prompt}, output = 700 }}",
                model.name
            );
            let listed = |cached: UsageKey| {
                let usage = Usage::from([
                    (UsageKey::INPUT_TOKENS, prompt.into()),
                    (cached, 1500.0),
                    (UsageKey::OUTPUT_TOKENS, 700.0),
                ]);
                let request =
                    PriceRequest::new(&model.name, &usage).with_provider_id("anthropic").with_timestamp(day);
                genai_prices::calculate(&request).unwrap().total_price
            };
            let (ours, theirs) = (
                results(&job).rows[0].spent.mean,
                listed(UsageKey::CACHE_WRITE_TOKENS) + listed(UsageKey::CACHE_READ_TOKENS),
            );
            assert!(
                (ours.as_f64() - theirs).abs() < 1e-12,
                "{} at {prompt}: {ours:?}, not {theirs}",
                model.name
            );
        }
    }
}
