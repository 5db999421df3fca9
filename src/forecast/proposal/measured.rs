//! Measured workers with more tokens in every prompt, as the text of a samples file.

use crate::scenario::{SampledRequest, Samples};
use crate::units::{Nanos, Tokens, Usd, write_decimal};

const COLUMNS: [&str; 12] = [
    "worker",
    "model",
    "requests",
    "input_tokens",
    "output_tokens",
    "cost_usd",
    "fee_usd",
    "duration_s",
    "gap_s",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_1h_tokens",
];
/// The columns before those of the cache. A file that has none leaves the cache to the simulation.
const WITHOUT_CACHE: usize = 9;

/// Whether a request is only a cost, with no tokens to add to.
pub fn is_bare_cost(request: &SampledRequest) -> bool {
    request.prompt + request.output == Tokens::ZERO
}

/// The samples with `added` more tokens in each request's prompt.
pub fn with_longer_prompts(samples: &Samples, added: Tokens) -> String {
    let states_cache = samples.requests().iter().any(|request| request.states_cache);
    let width = if states_cache { COLUMNS.len() } else { WITHOUT_CACHE };
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record(COLUMNS.into_iter().take(width)).expect("it writes to memory");
    for worker in 0..samples.workers() {
        let requests: Vec<SampledRequest> = (samples.requests()[samples.span(worker)].iter().enumerate())
            .map(|(turn, &request)| lengthened(request, added, turn == 0))
            .collect();
        // The parts of a total go back into one row, since their prompts are not those of real requests.
        let is_one_row = |a: &SampledRequest, b: &SampledRequest| {
            a.is_part_of_total && b.is_part_of_total && a.model == b.model && a.pause == Nanos::ZERO
        };
        let mut gap = Nanos::ZERO;
        for parts in requests.chunk_by(is_one_row) {
            let model = &samples.models()[usize::from(parts[0].model)];
            file.write_record(row(worker, model, parts, gap).into_iter().take(width))
                .expect("it writes to memory");
            gap = parts[parts.len() - 1].pause;
        }
    }
    String::from_utf8(file.into_inner().expect("it writes to memory")).expect("every cell is text")
}

/// The new tokens go the way of the rest of the prompt: where it is cached, written once and then read.
fn lengthened(mut request: SampledRequest, added: Tokens, is_first: bool) -> SampledRequest {
    if is_bare_cost(&request) {
        return request;
    }
    request.prompt += added;
    if request.read > Tokens::ZERO && !is_first {
        request.read += added;
    } else if request.read + request.written > Tokens::ZERO {
        request.written += added;
        if request.written_for_an_hour > Tokens::ZERO {
            request.written_for_an_hour += added;
        }
    }
    request
}

fn row(worker: usize, model: &str, parts: &[SampledRequest], gap: Nanos) -> [Vec<u8>; COLUMNS.len()] {
    let decimal = |steps: i64, places: u32| {
        let mut text = Vec::new();
        write_decimal(&mut text, steps, places);
        text
    };
    let total = |of: fn(&SampledRequest) -> i64| parts.iter().map(of).sum::<i64>();
    let (first, is_bare) = (&parts[0], parts.iter().all(is_bare_cost));
    let tokens = |of| if is_bare { Vec::new() } else { decimal(total(of), 0) };
    let usd = |applies| if applies { decimal(total(|part| part.usd.0), Usd::PLACES) } else { Vec::new() };
    let duration = first.duration.map(|_| total(|part| part.duration.unwrap_or_default().0));
    [
        decimal(worker as i64, 0),
        model.into(),
        if first.is_part_of_total { "unknown" } else { "1" }.into(),
        tokens(|part| (part.prompt - part.read - part.written).0),
        tokens(|part| part.output.0),
        usd(is_bare),
        usd(!is_bare),
        duration.map(|nanos| decimal(nanos, Nanos::PLACES)).unwrap_or_default(),
        decimal(gap.0, Nanos::PLACES),
        tokens(|part| part.read.0),
        tokens(|part| (part.written - part.written_for_an_hour).0),
        tokens(|part| part.written_for_an_hour.0),
    ]
}
