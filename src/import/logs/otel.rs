//! OpenTelemetry traces with GenAI or OpenInference attributes: a trace is a worker, and each innermost
//! span with usage is a request.

use super::collect::{Collector, Origin, Place};
use super::object::{Object, Text};
use super::{Counts, Dropped, Fault, Format, Kind, Output, Record, time};
use crate::units::{Tokens, Usd, grouped};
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
const REASONING: &[&str] = &[
    "gen_ai.usage.reasoning.output_tokens",
    "gen_ai.usage.reasoning_tokens",
    "gen_ai.usage.output_tokens.reasoning",
    "gen_ai.usage.details.thoughts_tokens",
    "llm.token_count.completion_details.reasoning",
];
const TOTAL: &[&str] = &["gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total"];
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
    /// Calls to a model that did not fail, and have no usage.
    unmetered: Vec<SpanKey>,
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
            let is_call = is_one_of(&attributes, &["chat", "text_completion", "generate_content"], &["LLM"]);
            self.unmetered.extend(key.filter(|_| is_call && !is_repeated && !has_failed(span, &attributes)));
            return Ok(());
        }
        if is_repeated {
            collector.drop(Dropped::Repeated);
            return Ok(());
        }
        let start = span.time(&["startTimeUnixNano", "start_time_unix_nano", "start_time"])?;
        let is_sum = is_one_of(&attributes, &["invoke_agent", "invoke_workflow"], &["AGENT", "CHAIN"]);
        let model = MODEL.iter().find_map(|key| attributes.text(key));
        let total = attributes.count(TOTAL)?;
        // Against the convention, some libraries copy Anthropic's count, which leaves cached tokens out.
        let counts = whole.less_cached().filter(|_| total != Some(whole.prompt() + whole.output));
        let mut counts = counts.unwrap_or(whole).with_reasoning(attributes.tokens(REASONING)?, total);
        let mut output = Output::Measured;
        if attributes.count(OUTPUT)?.is_none() {
            let has_no_output = is_one_of(&attributes, &["embeddings"], &["EMBEDDING", "RERANKER"])
                || model.as_ref().is_some_and(|model| model.contains("embed"));
            match total.map(|total| total - counts.prompt()).filter(|&rest| rest > Tokens::ZERO) {
                Some(rest) => counts.output = rest,
                None if has_no_output || has_failed(span, &attributes) => {}
                None => output = Output::Placeholder,
            }
        }
        let record = Record {
            kind: if is_sum { Kind::Total } else { Kind::Request },
            counts,
            output,
            stated: attributes.usd(COST, Usd::DOLLAR)?,
            start,
            duration: time::between(
                start,
                span.time(&["endTimeUnixNano", "end_time_unix_nano", "end_time"])?,
            ),
            ..Record::default()
        };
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
        self.report_unmetered(&outer, collector);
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

    /// Warns of the calls whose usage is neither on a span inside them nor on one around them that counts.
    fn report_unmetered(&self, outer: &HashSet<SpanKey>, collector: &mut Collector) {
        let parent = |key: &SpanKey| self.parents.get(key).copied().flatten();
        let with_usage =
            self.with_usage.iter().filter_map(|&(key, ..)| key).chain(self.filtered.iter().copied());
        let counted: HashSet<SpanKey> = with_usage.filter(|key| !outer.contains(key)).collect();
        let is_covered = |key: SpanKey| {
            outer.contains(&key)
                || std::iter::successors(Some(key), parent).take(32).any(|key| counted.contains(&key))
        };
        let missing = self.unmetered.iter().filter(|&&key| !is_covered(key)).count();
        if missing > 0 {
            (0..missing).for_each(|_| collector.drop(Dropped::NoUsage));
            collector.reading.warnings.push(format!(
                "spans that call a model and have no usage ({}) are left out, so their traces cost more than \
                 shown; a streamed reply often has usage only if the request asks for it",
                grouped(missing)
            ));
        }
    }
}

/// Whether a span is one of these GenAI operations, or of these OpenInference kinds.
fn is_one_of(attributes: &Object, operations: &[&str], kinds: &[&str]) -> bool {
    operations.iter().any(|name| attributes.is("gen_ai.operation.name", name))
        || kinds.iter().any(|kind| attributes.is("openinference.span.kind", kind))
}

fn has_failed(span: &Object, attributes: &Object) -> bool {
    let code = ["status.code", "status.status_code", "status_code"].iter().find_map(|path| span.field(path));
    attributes.has("error.type") || code.is_some_and(|code| code == "2" || code.ends_with("ERROR"))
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
