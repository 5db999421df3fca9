//! What gateways and users' own loggers add to a record. 100,000 tokens in and 10,000 out cost $0.30.

use super::bills::{SONNET, assert_bill, assert_refused};
use serde_json::{Value, json};

fn record(model: &str, mut more: Value) -> String {
    more["model"] = model.into();
    more["prompt_tokens"] = 100_000.into();
    more["completion_tokens"] = 10_000.into();
    more.to_string()
}

fn table(columns: &str, cells: &str) -> String {
    format!("model,input_tokens,output_tokens,{columns}\n{SONNET},100000,10000,{cells}\n")
}

#[test]
fn the_upstream_cost_is_added_only_on_the_users_own_key() {
    let usage = |cost: f64, is_byok: Option<bool>| json!({"usage": {"cost": cost, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.4}}});
    for (more, expected) in [
        (usage(0.02, Some(true)), 0.42),
        (usage(0.0, Some(true)), 0.4),
        (usage(0.02, None), 0.42),
        (usage(0.4, Some(false)), 0.4),
        (usage(0.4, None), 0.4),
        (json!({"usage": 0.5, "byok_usage_inference": 0.4}), 0.9),
    ] {
        assert_bill(&[&record(SONNET, more.clone())], "", expected);
        assert_bill(&[&record("house-model", more)], "", expected);
    }
    assert_bill(&[&table("cost_total,byok_usage_inference", "0.02,0.4")], "", 0.42);
    assert_bill(&[&table("usage,byok_usage_inference", "0.5,0.4")], "", 0.9);
}

#[test]
fn a_gateways_fee_alone_is_not_the_price() {
    assert_bill(&[&table("cost,is_byok", "0.015,1")], "", 0.315);
    assert_refused(&["cost,is_byok\n0.5,false\n0.015,true\n"], "", "upstream_cost=NAME");
    assert_bill(&["cost,is_byok\n0.5,false\n0.015,true\n"], "--column byok=", 0.515);
}

#[test]
fn a_bare_region_is_priced_or_asked_about() {
    for log in [table("region", "us"), record(SONNET, json!({"region": "US"}))] {
        assert_refused(&[&log], "", "--column 'region=region'");
        assert_bill(&[&log], "--column region=region", 0.33);
        assert_bill(&[&log], "--column ignore=region", 0.3);
    }
    assert_refused(&[&table("region", "eu-west-1")], "--column region=region", "--price");
    assert_bill(&[&table("region", "global")], "", 0.3);
    assert_bill(&[&table("region,inference_geo", "emea,us")], "", 0.33);
    assert_bill(&[&table("region,cost", "eu-west-1,0.33")], "", 0.33);
    assert_bill(&[&table("cloud.region", "eu-west-1")], "", 0.3);
}

#[test]
fn a_batch_id_is_priced_or_asked_about() {
    for id in ["msgbatch_01abc", "batch_0123456789abcdef0123456789abcdef"] {
        assert_bill(&[&record(SONNET, json!({"batch_id": id}))], "", 0.15);
    }
    let own = table("batch_id", &format!("batch_7\n{SONNET},100000,10000,"));
    assert_refused(&[&own], "", "--column 'batch=batch_id'");
    assert_bill(&[&own], "--column batch=batch_id", 0.45);
    assert_bill(&[&own], "--column ignore=batch_id", 0.6);
    assert_bill(&[&table("batch_id,service_tier", "7,standard")], "", 0.3);
}
