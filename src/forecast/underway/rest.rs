//! One way that the rest of a job can go, and what a cap would cut from it.

use crate::units::Nanos;

/// The time of a cut is found to within one part in 2 to this power of the time left.
const HALVINGS: usize = 40;

/// What one worker has yet to do. It spends evenly over its time.
pub struct Stint {
    pub start: Nanos,
    pub end: Nanos,
    /// The dollars that it has spent already, if it is running.
    pub spent: Option<f64>,
    /// Those that it has yet to spend.
    pub cost: f64,
}

/// The workers that have not finished, in order of their start.
pub struct Rest(pub Vec<Stint>);

/// The work that a cap loses.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    pub stopped: usize,
    pub unstarted: usize,
    /// The dollars that the stopped workers have spent.
    pub wasted: f64,
}

impl Stint {
    fn cost_by(&self, time: Nanos) -> f64 {
        match time {
            _ if time >= self.end => self.cost,
            _ if time <= self.start => 0.0,
            _ => self.cost * (time - self.start).0 as f64 / (self.end - self.start).0 as f64,
        }
    }
}

impl Rest {
    pub fn cost(&self) -> f64 {
        self.0.iter().map(|stint| stint.cost).sum()
    }

    pub fn time(&self) -> Nanos {
        self.0.iter().map(|stint| stint.end).max().unwrap_or_default()
    }

    /// What is lost if all work stops when so many more dollars have been spent.
    pub fn cut_off(&self, dollars: f64) -> Loss {
        // The money lasts until `lasts` and not until `fails`. The stints before `ended` end by `lasts`.
        let (mut lasts, mut fails, mut ended, mut paid) = (Nanos(-1), self.time(), 0, 0.0);
        for _ in 0..HALVINGS {
            let time = Nanos(lasts.0.midpoint(fails.0));
            let begun = self.0[ended..].iter().take_while(|stint| stint.start <= time);
            if paid + begun.map(|stint| stint.cost_by(time)).sum::<f64>() < dollars {
                lasts = time;
                while let Some(stint) = self.0.get(ended).filter(|stint| stint.end <= lasts) {
                    (ended, paid) = (ended + 1, paid + stint.cost);
                }
            } else {
                fails = time;
            }
        }
        let mut loss = Loss::default();
        for stint in self.0[ended..].iter().filter(|stint| stint.end > lasts) {
            if stint.spent.is_some() || stint.start < lasts {
                loss.stopped += 1;
                loss.wasted += stint.spent.unwrap_or(0.0) + stint.cost_by(lasts);
            } else {
                loss.unstarted += 1;
            }
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_stops_those_at_work_and_keeps_the_others_from_starting() {
        let stint = |start, end, spent| Stint {
            start: Nanos::seconds(start),
            end: Nanos::seconds(end),
            spent,
            cost: 10.0,
        };
        let rest = Rest(vec![
            stint(0, 10, Some(3.0)),
            stint(0, 20, Some(4.0)),
            stint(10, 20, None),
            stint(20, 30, None),
        ]);
        for (dollars, stopped, unstarted, wasted) in
            [(-1.0, 2, 2, 7.0), (7.5, 2, 2, 14.5), (18.0, 2, 1, 12.0), (39.0, 1, 0, 9.0)]
        {
            let loss = rest.cut_off(dollars);
            assert_eq!((loss.stopped, loss.unstarted), (stopped, unstarted), "{dollars}");
            assert!((loss.wasted - wasted).abs() < 1e-6, "{dollars}: {}", loss.wasted);
        }
    }
}
