//! Cells that are played together, run by run, on the same draws.

use super::fork::{Forks, Lattice, Point};
use super::tally::{Sample, Sums};
use super::{Played, RowFormat, Sweep, SweepError, Tally, plan};
use crate::engine::{Context, Draws, Plan, share_draws};
use crate::scenario::{Caps, Grid};
use std::collections::BTreeMap;
use std::ops::Range;

/// With several threads, each takes this many shares on average, so that a slow one holds up little.
const SHARES_A_JOB: u64 = 16;
/// Progress is reported after about this many workers.
const WORKERS_A_REPORT: u64 = 100_000;

/// A cell in the batch's own order: by plan, then by caps.
struct Member {
    cell: usize,
    /// Its place among the cells as the caller gave them.
    place: usize,
    caps: Caps,
}

pub struct Batch {
    families: Vec<(Plan, Vec<Lattice>)>,
    members: Vec<Member>,
}

/// Some of the runs of every member: one thread's work at a time.
struct Share<'a> {
    runs: Range<u64>,
    /// For each member, where these runs' samples go.
    samples: Vec<&'a mut [Sample]>,
}

/// For each cell, its rows.
type Texts = Vec<Vec<u8>>;

impl Batch {
    pub fn new(grid: &Grid, cells: &[usize]) -> Result<Self, SweepError> {
        let mut places: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (place, &cell) in cells.iter().enumerate() {
            places.entry(grid.family(cell)).or_default().push(place);
        }
        let mut plans = places.keys().map(|&family| plan(grid, family)).collect::<Result<Vec<_>, _>>()?;
        share_draws(&mut plans);
        let mut families: Vec<_> = plans.into_iter().zip(places.into_values()).collect();
        families.sort_by_cached_key(|(plan, _)| plan.sharing_order());
        let mut batch = Self { families: Vec::new(), members: Vec::new() };
        for (plan, places) in families {
            let member = |place: usize| Member {
                cell: cells[place],
                place,
                caps: grid.caps(cells[place], plan.scenario().caps),
            };
            let mut members: Vec<Member> = places.into_iter().map(member).collect();
            members.sort_by_key(|member| plan.binding(&member.caps));
            let points: Vec<Point> = members.iter().map(|member| plan.binding(&member.caps)).collect();
            batch.families.push((plan, Lattice::cover(&points, batch.members.len())));
            batch.members.extend(members);
        }
        Ok(batch)
    }

    fn phases(&self) -> usize {
        self.families.first().map_or(0, |(plan, _)| plan.scenario().phases.len())
    }

    /// A tally for each cell, in the caller's order, with room for this many runs.
    pub fn tallies(&self, runs: u64) -> Vec<Tally> {
        let mut members: Vec<&Member> = self.members.iter().collect();
        members.sort_by_key(|member| member.place);
        members.into_iter().map(|member| Tally::with_room(member.caps, runs, self.phases())).collect()
    }

    /// Plays these runs into the tallies, from their sample `offset` on. Returns each share's rows.
    pub fn play(
        &self,
        sweep: &Sweep,
        runs: Range<u64>,
        offset: usize,
        tallies: &mut [Tally],
        format: Option<RowFormat>,
    ) -> Result<Vec<Texts>, SweepError> {
        let count = runs.end - runs.start;
        let size =
            count.div_ceil(if sweep.jobs() == 1 { 1 } else { SHARES_A_JOB * sweep.jobs() as u64 }).max(1);
        let mut pieces: Vec<_> =
            tallies.iter_mut().map(|tally| tally.samples[offset..].chunks_mut(size as usize)).collect();
        let share = |first: u64| {
            let samples = self.members.iter().filter_map(|member| pieces[member.place].next()).collect();
            Share { runs: first..runs.end.min(first + size), samples }
        };
        let shares = runs.clone().step_by(size as usize).map(share).collect();
        let mut all_texts = Vec::new();
        for played in sweep.map(shares, |share| self.play_share(sweep, share, format)) {
            let (sums, texts) = played?;
            self.members.iter().zip(&sums).for_each(|(member, sums)| tallies[member.place].sums.add(sums));
            all_texts.push(texts);
        }
        Ok(all_texts)
    }

    fn play_share(
        &self,
        sweep: &Sweep,
        mut share: Share,
        format: Option<RowFormat>,
    ) -> Result<(Vec<Sums>, Texts), SweepError> {
        let mut sums = vec![Sums::new(self.phases()); self.members.len()];
        let mut texts = vec![Vec::new(); if format.is_some() { self.members.len() } else { 0 }];
        let (mut draws, mut forks, mut single) =
            (Draws::default(), Forks::default(), Sums::new(self.phases()));
        let (mut unreported_runs, mut unreported_workers) = (0, 0);
        for (index, run) in share.runs.enumerate() {
            for (plan, lattices) in &self.families {
                draws.begin(plan, run);
                let mut context = Context { plan, draws: &mut draws, observer: None };
                for lattice in lattices {
                    let played = forks.play(lattice, &mut context, |result, members| {
                        let sample = Sample { spent: result.spent + sweep.prepaid, ..Sample::of(result) };
                        single.set_to(result);
                        unreported_runs += members.len() as u64;
                        unreported_workers += result.started + 1;
                        for number in members {
                            let member = &self.members[number];
                            share.samples[number][index] = sample;
                            sums[number].add_run(&single, result.duration <= member.caps.deadline);
                            if let Some(format) = format {
                                format(
                                    Played { cell: member.cell, run, caps: &member.caps, result },
                                    &mut texts[member.place],
                                );
                            }
                        }
                    });
                    played.map_err(|(number, limit)| {
                        SweepError::too_large(sweep.grid, self.members[number].cell, run, limit)
                    })?;
                }
                if unreported_workers >= WORKERS_A_REPORT {
                    (sweep.progress)(unreported_runs);
                    (unreported_runs, unreported_workers) = (0, 0);
                }
            }
        }
        (sweep.progress)(unreported_runs);
        Ok((sums, texts))
    }
}
