//! Records in the order they were read, to a log of workers.

use super::log::{Bounds, Log, has_clock};
use super::model::ModelId;
use super::reading::Jobs;
use super::record::Record;
use super::records::{Packed, Records};
use super::roster::{Member, Roster};

/// Orders the records by worker, and both by time where all have one. `owners` has each record's worker.
pub fn into_log(mut records: Records, owners: Vec<u32>, roster: Roster) -> (Log, Jobs) {
    let ends = by_worker(&mut records.packed, owners, roster.workers.len());
    // Where each worker's records begin and end, and its number.
    let (mut spans, mut from) = (Vec::new(), 0);
    for (worker, to) in (0..).zip(ends) {
        let own = &mut records.packed[from as usize..to as usize];
        if own.len() > 1 && own.iter().all(|packed| packed.start().is_some()) {
            own.sort_by_key(Packed::start);
        }
        if !own.is_empty() && !roster.set_aside.contains_key(&worker) {
            spans.push((from, to, worker));
        }
        // A logged gap may count from another moment than the previous request's end.
        if own.len() > 1 && has_clock(own) {
            records.forget_gaps(from as usize..to as usize);
        }
        from = to;
    }
    let first_start = |&(from, ..): &(u32, u32, u32)| records.packed[from as usize].start();
    let must_sort =
        spans.iter().all(|span| first_start(span).is_some()) && !spans.is_sorted_by_key(first_start);
    if must_sort {
        spans.sort_by_cached_key(first_start);
    }
    if must_sort || !roster.set_aside.is_empty() {
        let kept = spans.iter().flat_map(|&(from, to, _)| &records.packed[from as usize..to as usize]);
        records.packed = kept.copied().collect();
    }
    let of_workers =
        spans.iter().filter_map(|&(.., worker)| roster.jobs.of_workers.get(worker as usize).copied());
    let jobs = Jobs { of_workers: of_workers.collect(), ..roster.jobs };
    let mut end = 0;
    let bounds = spans.into_iter().map(|(from, to, worker)| {
        let Member { phase, running } = roster.workers[worker as usize];
        end += to - from;
        Bounds { end, phase, running }
    });
    let mut log = Log { models: roster.models, phases: roster.phases, records, workers: bounds.collect() };
    keep_used(&mut log);
    (log, jobs)
}

/// Brings each worker's records together, and returns where they end.
fn by_worker(records: &mut [Packed], owners: Vec<u32>, workers: usize) -> Vec<u32> {
    let mut ends = vec![0_u32; workers];
    owners.iter().for_each(|&owner| ends[owner as usize] += 1);
    let mut next = 0;
    ends.iter_mut().for_each(|size| (*size, next) = (next, next + *size));
    let scattered = (!owners.is_sorted()).then(|| records.to_vec());
    for (at, &owner) in owners.iter().enumerate() {
        if let Some(scattered) = &scattered {
            records[ends[owner as usize] as usize] = scattered[at];
        }
        ends[owner as usize] += 1;
    }
    ends
}

/// Forgets the models and phases that only dropped records had, and puts the rest in order of first use.
fn keep_used(log: &mut Log) {
    let (models, phases) = (std::mem::take(&mut log.models), std::mem::take(&mut log.phases));
    let mut renumbered = vec![None; models.len()];
    log.records.update(|record| {
        let old = record.model?;
        let new = *renumbered[usize::from(old.0)].get_or_insert_with(|| {
            log.models.push(models[usize::from(old.0)].clone());
            ModelId(log.models.len() as u16 - 1)
        });
        (new != old).then_some(Record { model: Some(new), ..record })
    });
    let mut renumbered = vec![None; phases.len()];
    for Bounds { phase, .. } in &mut log.workers {
        let old = usize::from(*phase);
        *phase = *renumbered[old].get_or_insert_with(|| {
            log.phases.push(phases[old].clone());
            log.phases.len() as u16 - 1
        });
    }
}
