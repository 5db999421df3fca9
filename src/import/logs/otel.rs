//! OpenTelemetry traces with GenAI or OpenInference attributes: a trace is a worker, and each innermost
//! span with usage is a request.

use super::collect::{Collector, Origin, Place};
use super::object::{Object, Text};
use super::{Counts, Dropped, Fault, Format, Kind, Record, time};
use crate::units::Usd;
use serde_json::value::RawValue;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const INPUT: &[&str] = &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"];
const OUTPUT: &[&str] =
    &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"];
const CACHE_READ: &[&str] = &[
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.cache_read_tokens",
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.details.cache_read_tokens",
    "llm.token_count.prompt_details.cache_read",
];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.cache_write_tokens",
    "gen_ai.usage.details.cache_write_tokens",
    "llm.token_count.prompt_details.cache_write",
];
const COST: &[&str] = &["gen_ai.usage.cost", "llm.cost.total"];
const MODEL: &[&str] =
    &["gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "embedding.model_name"];

pub fn recognise(entry: &Object) -> Option<Format> {
    let has_id = entry.has("spanId") || entry.has("span_id") || entry.child("context").has("span_id");
    (has_id || entry.has("traceId") && entry.has("attributes")).then_some(Format::Traces)
}

/// A digest of a span's trace and id. Spans far outnumber requests, so their ids are not kept.
type SpanKey = u64;

#[derive(Default)]
pub struct Traces {
    parents: HashMap<SpanKey, Option<SpanKey>>,
    with_usage: Vec<(Option<SpanKey>, Place, Record)>,
    filtered: Vec<SpanKey>,
}

impl Traces {
    pub fn read(&mut self, span: &Object, collector: &mut Collector) -> Result<(), Fault> {
        let context = span.child("context");
        let id = |keys: &[&str]| keys.iter().find_map(|key| span.text(key).or_else(|| context.text(key)));
        let trace = id(&["traceId", "trace_id"]);
        let key_of = |id| BuildHasherDefault::<DefaultHasher>::new().hash_one((&trace, id));
        let key = id(&["spanId", "span_id"]).map(key_of);
        let parent = id(&["parentSpanId", "parent_span_id", "parent_id"]).map(key_of);
        let is_repeated = key.is_some_and(|key| self.parents.insert(key, parent).is_some());

        let attributes = attributes(span)?;
        let whole = Counts {
            input: attributes.tokens(INPUT)?,
            output: attributes.tokens(OUTPUT)?,
            cache_read: attributes.tokens(CACHE_READ)?,
            cache_write_5m: attributes.tokens(CACHE_WRITE)?,
            ..Counts::default()
        };
        if whole == Counts::default() {
            return Ok(());
        }
        if is_repeated {
            collector.drop(Dropped::Repeated);
            return Ok(());
        }
        let start = span.time(&["startTimeUnixNano", "start_time_unix_nano", "start_time"])?;
        let is_sum = ["invoke_agent", "invoke_workflow"]
            .iter()
            .any(|name| attributes.is("gen_ai.operation.name", name))
            || ["AGENT", "CHAIN"].iter().any(|kind| attributes.is("openinference.span.kind", kind));
        let record = Record {
            kind: if is_sum { Kind::Total } else { Kind::Request },
            // Against the convention, some libraries copy Anthropic's count, which leaves cached tokens out.
            counts: whole.less_cached().unwrap_or(whole),
            stated: attributes.usd(COST, Usd::DOLLAR)?,
            start,
            duration: time::between(
                start,
                span.time(&["endTimeUnixNano", "end_time_unix_nano", "end_time"])?,
            ),
            ..Record::default()
        };
        let model = MODEL.iter().find_map(|key| attributes.text(key));
        let origin = Origin { worker: trace.as_deref(), model: model.as_deref(), batch: false };
        let fields = |name: &str| attributes.text(name).or_else(|| span.field(name));
        // A span that a filter drops still shows that those around it are not innermost.
        match collector.place(origin, &fields)? {
            Some(place) => self.with_usage.push((key, place, record)),
            None => self.filtered.extend(key),
        }
        Ok(())
    }

    pub fn finish(self, collector: &mut Collector) {
        let parent = |key: &SpanKey| self.parents.get(key).copied().flatten();
        let mut outer = HashSet::new();
        for key in self.with_usage.iter().filter_map(|(key, ..)| key.as_ref()).chain(&self.filtered) {
            let mut next = parent(key);
            while let Some(key) = next.filter(|&key| outer.insert(key)) {
                next = parent(&key);
            }
        }
        let outer_models: HashMap<_, _> = (self.with_usage.iter())
            .filter_map(|&(key, place, _)| Some((key.filter(|key| outer.contains(key))?, place.model?)))
            .collect();
        for &(key, place, record) in &self.with_usage {
            if key.is_some_and(|key| outer.contains(&key)) {
                collector.drop(Dropped::OuterSpan);
            } else {
                let around = || {
                    std::iter::successors(key, parent).take(8).find_map(|key| outer_models.get(&key).copied())
                };
                collector.push(Place { model: place.model.or_else(around), ..place }, record);
            }
        }
    }
}

/// A span's attributes, from OTLP's list of typed values or from a plain object.
fn attributes<'a>(span: &Object<'a>) -> Result<Object<'a>, Fault> {
    #[derive(serde::Deserialize)]
    struct Attribute<'a> {
        #[serde(borrow)]
        key: Text<'a>,
        #[serde(borrow)]
        value: Option<Typed<'a>>,
    }
    #[derive(serde::Deserialize)]
    struct Typed<'a> {
        #[serde(
            borrow,
            rename = "stringValue",
            alias = "intValue",
            alias = "doubleValue",
            alias = "boolValue"
        )]
        #[serde(alias = "string_value", alias = "int_value", alias = "double_value", alias = "bool_value")]
        scalar: Option<&'a RawValue>,
    }
    let Some(list) = span.raw("attributes").filter(|list| list.get().starts_with('[')) else {
        return span.object("attributes");
    };
    let list: Vec<Attribute> =
        serde_json::from_str(list.get()).or(Err("`attributes` is not a list of keys and values"))?;
    Ok(Object(
        list.into_iter().filter_map(|attribute| Some((attribute.key, attribute.value?.scalar?))).collect(),
    ))
}
